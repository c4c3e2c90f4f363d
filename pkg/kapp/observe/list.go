package observe

import (
	"context"
	"fmt"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// listWider lists the app's objects in a scope, and wherever else its record says that it has some.
func (o *observation) listWider(ctx context.Context, sc scope) error {
	if o.label.Key == "" {
		return nil
	}
	sc, err := o.widen(ctx, sc)
	if err != nil {
		return err
	}
	return o.list(ctx, sc)
}

// list runs the queries of a scope that have not run yet.
func (o *observation) list(ctx context.Context, sc scope) error {
	queries := slices.DeleteFunc(o.queries(sc), func(q cluster.Query) bool {
		everywhere := q
		everywhere.Namespace = ""
		return o.asked[q] || o.asked[everywhere]
	})
	results, err := parallel.Collect(ctx, queries, func(ctx context.Context, q cluster.Query) ([]cluster.Result, error) {
		q.Optional = o.Options.IgnoreFailingAPIs
		results, err := o.Conn.Search(ctx, q, o.fallbackNamespaces(sc))
		if err != nil && (!q.Optional || !cluster.IsBroken(err)) {
			return nil, fmt.Errorf("listing the app's %s: %w", q.Type.Resource, err)
		}
		return results, nil
	})
	o.take(results)
	return err
}

func (o *observation) take(results []cluster.Result) {
	for _, result := range results {
		q := result.Query
		q.Optional = false
		o.asked[q] = true
		if result.Forbidden && !o.onlyHoldsRecord(q.Namespace) {
			o.unlistable[q.Type.GroupKind()] = true
		}
		for _, obj := range result.List.Items {
			// Some aggregated APIs ignore selectors.
			if o.label.On(obj.Labels()) {
				o.snapshot.Labelled.Add(q.Type, obj)
			}
		}
	}
}

func (o *observation) onlyHoldsRecord(namespace string) bool {
	// With a ledger, the lists start while the record is still being read.
	if o.Prior != nil {
		return false
	}
	found := o.snapshot.Record
	return found != nil && namespace == found.Ref.Namespace && !slices.Contains(found.Namespaces(), namespace)
}

// requireListable is for when no ledger can stand in for a list: a kind of the record's that may not be
// listed would otherwise read as having no objects.
func (o *observation) requireListable() error {
	if o.snapshot.Record == nil || o.snapshot.Record.Meta.UsedGKs == nil {
		return nil
	}
	for _, kind := range *o.snapshot.Record.Meta.UsedGKs {
		if o.unlistable[kind] {
			return fmt.Errorf("the app has objects of the kind %s, which this user may not list", kind)
		}
	}
	return nil
}

// findUnlisted looks up the objects in state that no list could give: those of a kind that the user may not list,
// and those that may still have the app's former label.
func (o *observation) findUnlisted(ctx context.Context) error {
	var refs []object.Ref
	for _, entry := range o.Known().InCluster() {
		hidden := o.unlistable[entry.Ref.GroupKind()] || o.Known().FormerLabel.Key != ""
		if _, listed := o.snapshot.Labelled[entry.Ref.ID()]; !listed && hidden && entry.Role == ledger.Owned {
			refs = append(refs, entry.Ref)
		}
	}
	found, err := o.read(ctx, refs)
	for _, live := range found {
		o.file(live)
	}
	return err
}

// file counts an object that was read by its address among the labelled ones, if it is.
func (o *observation) file(live plan.Live) {
	known := o.Known()
	former := known.FormerLabel.On(live.Labels()) && slices.ContainsFunc(known.Entries, func(e *ledger.Entry) bool { return e.UID == live.UID() })
	if former || o.label.On(live.Labels()) {
		o.snapshot.Labelled[live.Ref.ID()] = live
	}
}
