package observe

import (
	"context"
	"maps"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// Deploy observes an app, and whatever else already has the name of one of its manifests. refreshed may be nil.
func (c *Cluster) Deploy(ctx context.Context, spec plan.Spec, refreshed *Reading) (*plan.Snapshot, error) {
	o := c.begin(spec, cluster.Whole)
	resumed := o.resume(refreshed)
	discover := func(ctx context.Context) (err error) {
		if o.snapshot.Catalog == nil {
			o.snapshot.Catalog, err = c.catalogWith(ctx, o.servesBundle)
		}
		return err
	}
	var seen map[object.Ref]bool
	lookAhead := func(ctx context.Context) error {
		seen, o.snapshot.Addressed = o.lookAhead(ctx)
		return nil
	}
	var err error
	if resumed {
		err = parallel.Do(ctx, rules.Preload, discover, lookAhead)
	} else {
		err = o.locate(ctx, rules.Preload, o.listKnown, discover, lookAhead)
	}
	if err != nil {
		return nil, err
	}

	catalog := o.snapshot.Catalog
	types, sc := plan.NewTypes(spec.Bundle, catalog), o.knownScope()
	for _, item := range spec.Bundle.Items {
		if t, served := catalog.Exact(item.Manifest.GVK()); served && !item.Manifest.IsPatch() {
			sc.add(t.Ref(item.ID.Namespace, item.ID.Name))
		}
	}
	if err := o.listWider(ctx, sc); err != nil {
		return nil, err
	}
	if err := o.findUnlisted(ctx); err != nil {
		return nil, err
	}
	refs := slices.DeleteFunc(o.wanted(types), func(ref object.Ref) bool { return seen[ref] })
	if err := o.findWanted(ctx, catalog, refs); err != nil {
		return nil, err
	}
	if err := o.findOthersVersions(ctx, catalog); err != nil {
		return nil, err
	}
	return &o.snapshot, parallel.Do(ctx, o.readLeavingCRDs, o.readPatched, o.findOwners)
}

func (o *observation) servesBundle(catalog *cluster.Catalog) bool {
	types := plan.NewTypes(o.Bundle, catalog)
	return !slices.ContainsFunc(o.Bundle.Items, func(item *bundle.Item) bool {
		_, known := types.Of(item)
		return !known
	})
}

// lookAhead looks for the objects that state lacks, of Kubernetes' own kinds, while discovery and the lists are
// under way. It guesses their addresses, so it leaves any failure for the later reads to meet.
// It saves over 10% of creating the guestbook.
func (o *observation) lookAhead(ctx context.Context) (tried map[object.Ref]bool, found plan.Objects) {
	known := map[object.ID]bool{}
	for _, entry := range o.Known().InCluster() {
		known[entry.Ref.ID()] = true
	}
	tried = map[object.Ref]bool{}
	for _, item := range o.Bundle.Items {
		t, usual := cluster.Usual(item.ID.GroupKind)
		addressable := usual && t.GVK() == item.Manifest.GVK() && !item.Versioned() && !item.Manifest.Annotations().Has(object.Noop)
		if ref := t.Ref(item.ID.Namespace, item.ID.Name); addressable && !known[ref.ID()] && !o.Options.NoExistenceCheck {
			tried[ref] = true
		}
	}
	// It has a snapshot of its own, as the lists are filling the other.
	ahead := o.begin(o.Spec, o.detail)
	if ahead.address(ctx, slices.Collect(maps.Keys(tried))) != nil {
		return nil, plan.Objects{}
	}
	return tried, ahead.snapshot.Addressed
}

// wanted returns the addresses that the bundle may be written to.
func (o *observation) wanted(types plan.Types) (refs []object.Ref) {
	nextVersion := plan.NextVersions(o.snapshot.Labelled)
	for _, item := range o.Bundle.Items {
		t, known := types.Of(item)
		if !known || item.Manifest.Annotations().Has(object.Noop) {
			continue
		}
		ref := t.Ref(item.ID.Namespace, item.ID.Name)
		if item.Versioned() {
			ref.Name = nextVersion(ref.ID())
		}
		if _, listed := o.snapshot.Labelled[ref.ID()]; listed || !o.Options.NoExistenceCheck {
			refs = append(refs, ref)
		}
	}
	for _, entry := range o.Known().InCluster() {
		if entry.BaseName != "" {
			refs = append(refs, entry.Ref)
		}
	}
	return refs
}

// findWanted reads the addresses. A kind that the app defines can have objects only if its CRD exists,
// so CRDs are looked for first.
func (o *observation) findWanted(ctx context.Context, catalog plan.Catalog, refs []object.Ref) error {
	var served, defined []object.Ref
	for _, ref := range refs {
		if _, is := catalog.Exact(ref.GVK()); is {
			served = append(served, ref)
		} else {
			defined = append(defined, ref)
		}
	}
	if err := o.address(ctx, served); err != nil {
		return err
	}
	return o.address(ctx, slices.DeleteFunc(defined, func(ref object.Ref) bool {
		crd := o.snapshot.At(object.CRDs.Ref("", ref.CRDName()))
		return crd.Condition("Established").Text("status") != "True" || !slices.Contains(object.DefinedBy(crd), ref.Type)
	}))
}
