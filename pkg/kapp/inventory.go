package kapp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// found is a live object and its address.
type found struct {
	ref object.Ref
	obj object.Object
}

// inventory holds objects that carry the app's label.
type inventory map[object.ID]found

func (inv inventory) add(t object.Type, objects ...object.Object) {
	for _, obj := range objects {
		ref := t.Ref(obj.Namespace(), obj.Name())
		inv[ref.ID()] = found{ref: ref, obj: obj}
	}
}

// sorted returns the objects in a stable order.
func (inv inventory) sorted() []found {
	type keyed struct {
		key string
		found
	}
	all := make([]keyed, 0, len(inv))
	for id, f := range inv {
		all = append(all, keyed{id.String() + " " + id.Group, f})
	}
	slices.SortFunc(all, func(a, b keyed) int { return strings.Compare(a.key, b.key) })
	ordered := make([]found, len(all))
	for i, each := range all {
		ordered[i] = each.found
	}
	return ordered
}

// listing lists an app's objects, in as many rounds as it takes to learn where they are.
type listing struct {
	*session
	detail  cluster.Detail
	asked   map[cluster.Query]bool
	objects inventory
	// blind holds the kinds that the user may not list everywhere that they could be.
	blind map[schema.GroupKind]bool
}

func (s *session) newListing(detail cluster.Detail) *listing {
	return &listing{session: s, detail: detail, asked: map[cluster.Query]bool{}, objects: inventory{}, blind: map[schema.GroupKind]bool{}}
}

// cover runs the queries of a scope that have not run yet.
func (l *listing) cover(ctx context.Context, sc scope) error {
	queries := slices.DeleteFunc(l.queries(sc, l.detail), func(q cluster.Query) bool {
		everywhere := q
		everywhere.Namespace = ""
		return l.asked[q] || l.asked[everywhere]
	})
	results, err := parallel.Collect(ctx, queries, func(ctx context.Context, q cluster.Query) ([]cluster.Result, error) {
		q.Optional = l.flags.ResourceTypesFlags.IgnoreFailingAPIServices
		results, err := l.conn.Search(ctx, q, l.fallbackNamespaces(sc))
		if err != nil && (!q.Optional || !cluster.IsBroken(err)) {
			return nil, fmt.Errorf("listing the app's %s: %w", q.Type.Resource, err)
		}
		return results, nil
	})
	l.take(results)
	return err
}

func (l *listing) take(results []cluster.Result) {
	for _, result := range results {
		q := result.Query
		q.Optional = false
		l.asked[q] = true
		if result.Forbidden {
			l.blind[q.Type.GroupKind()] = true
		}
		for _, obj := range result.List.Items {
			// Some aggregated APIs ignore selectors.
			if l.label.On(obj.Labels()) {
				l.objects.add(q.Type, obj)
			}
		}
		l.masker.Learn(result.List.Items...)
	}
}

// lookUp reads objects one by one. Being forbidden to is an error, never absence.
func (s *session) lookUp(ctx context.Context, refs []object.Ref, detail cluster.Detail) (inventory, error) {
	results, err := parallel.Collect(ctx, refs, func(ctx context.Context, ref object.Ref) ([]found, error) {
		obj, err := s.conn.Find(ctx, ref, detail)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", s.key(ref.ID()), err)
		}
		if obj == nil {
			return nil, nil
		}
		ref.Version = obj.GVK().Version
		return []found{{ref: ref, obj: obj}}, nil
	})
	inv := inventory{}
	for _, f := range results {
		inv[f.ref.ID()] = f
		s.masker.Learn(f.obj)
	}
	return inv, err
}

// requireSight is for when no ledger can stand in for a list: a kind of the record's that may not be
// listed would otherwise read as having no objects.
func (l *listing) requireSight() error {
	if l.record == nil || l.record.Meta.UsedGKs == nil {
		return nil
	}
	for _, kind := range *l.record.Meta.UsedGKs {
		if l.blind[kind] {
			return fmt.Errorf("the app has objects of the kind %s, which this user may not list", kind)
		}
	}
	return nil
}

// completeBlind looks up the objects in state whose kinds could not be listed.
func (l *listing) completeBlind(ctx context.Context) error {
	var refs []object.Ref
	for _, entry := range l.prior.InCluster() {
		if _, listed := l.objects[entry.Ref.ID()]; !listed && entry.Role == ledger.Owned && l.blind[entry.Ref.GroupKind()] {
			refs = append(refs, entry.Ref)
		}
	}
	extra, err := l.lookUp(ctx, refs, l.detail)
	for id, f := range extra {
		if l.label.On(f.obj.Labels()) {
			l.objects[id] = f
		}
	}
	return err
}

// deployedBy returns a test for whether a labelled object was deployed as part of the app, and not
// made by a controller that copied the label.
func deployedBy(l *ledger.Ledger) func(object.Object) bool {
	uids := map[string]bool{}
	for _, entry := range l.Entries {
		uids[entry.UID] = entry.Role == ledger.Owned && entry.UID != ""
	}
	return func(obj object.Object) bool { return uids[obj.UID()] || obj.Deployed() }
}
