package kapp

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// survey finds the app's objects, and whatever else already has the name of one of its manifests.
func (d *deployment) survey(ctx context.Context, listed *listing, catalog *cluster.Catalog) error {
	if !d.brandNew() {
		sc := d.knownScope()
		for _, st := range d.upserts {
			if _, served := catalog.Exact(st.ref.GVK()); served {
				sc.add(st.ref)
			}
		}
		sc, err := d.widen(ctx, sc, d.req.Bundle.Flags.DeployFlags.DisableGKScoping)
		if err != nil {
			return err
		}
		if err := listed.cover(ctx, sc); err != nil {
			return err
		}
		if err := listed.completeBlind(ctx); err != nil {
			return err
		}
	}
	if err := d.numberVersions(ctx, listed.objects); err != nil {
		return err
	}

	// A kind that the app defines can have objects only if its CRD exists, so CRDs are looked for first.
	var first, second []*step
	for _, st := range d.upserts {
		f, found := listed.objects[st.ref.ID()]
		_, served := catalog.Exact(st.ref.GVK())
		early, seen := d.seen[st.ref]
		switch {
		case st.late, st.manifest.Annotations().Has(object.Noop):
		case found && f.ref.Version == st.ref.Version:
			st.live = f.obj
		case !found && !d.req.Bundle.Flags.DeployFlags.ExistingNonLabeledResourcesCheck:
		case seen && !found:
			st.live = early
		case served:
			first = append(first, st)
		default:
			second = append(second, st)
		}
	}
	if err := d.findExisting(ctx, first); err != nil {
		return err
	}
	established := map[schema.GroupVersionKind]bool{}
	for _, st := range d.upserts {
		if st.ref.GroupKind() == object.CRD && st.live.Condition("Established").Text("status") == "True" {
			for _, t := range object.DefinedBy(st.live) {
				established[t.GVK()] = true
			}
		}
	}
	return d.findExisting(ctx, slices.DeleteFunc(second, func(st *step) bool { return !established[st.ref.GVK()] }))
}

// lookAhead looks for a new app's objects of Kubernetes' own kinds while discovery is under way.
// It guesses their addresses, so it leaves any failure for the survey to meet.
func (d *deployment) lookAhead(ctx context.Context) error {
	if d.Prior != nil || !d.req.Bundle.Flags.DeployFlags.ExistingNonLabeledResourcesCheck {
		return nil
	}
	var steps []*step
	for _, item := range d.req.Bundle.Items {
		t, usual := cluster.Usual(item.ID.GroupKind)
		if usual && t.GVK() == item.Manifest.GVK() && !item.Versioned() && !item.Manifest.Annotations().Has(object.Noop) {
			steps = append(steps, &step{ref: t.Ref(item.ID.Namespace, item.ID.Name)})
		}
	}
	if d.findExisting(ctx, steps) == nil {
		d.seen = make(map[object.Ref]object.Object, len(steps))
		for _, st := range steps {
			d.seen[st.ref] = st.live
		}
	}
	return nil
}

// listFrom is the number of objects of one type and namespace from which one list beats a request for each.
const listFrom = 8

func (d *deployment) findExisting(ctx context.Context, steps []*step) error {
	groups := map[object.Ref][]*step{}
	for _, st := range steps {
		collection := st.ref.Ref(st.ref.Namespace, "")
		groups[collection] = append(groups[collection], st)
	}
	return parallel.Each(ctx, slices.Collect(maps.Values(groups)), func(ctx context.Context, group []*step) error {
		refs := d.mayExist(ctx, group)
		existing, err := d.lookUp(ctx, refs, cluster.Whole)
		for _, st := range group {
			st.live = existing[st.ref.ID()].obj
		}
		return err
	})
}

// mayExist narrows a group down by one list, unless that is refused or the collection is crowded.
func (d *deployment) mayExist(ctx context.Context, group []*step) []object.Ref {
	var names map[string]bool
	if len(group) >= listFrom {
		list, err := d.conn.List(ctx, cluster.Query{
			Type: group[0].ref.Type, Namespace: group[0].ref.Namespace, Detail: cluster.MetadataOnly, Limit: 200 + 4*len(group),
		})
		if err == nil && !list.Partial {
			names = map[string]bool{}
			for _, item := range list.Items {
				names[item.Name()] = true
			}
		}
	}
	var refs []object.Ref
	for _, st := range group {
		if names == nil || names[st.ref.Name] {
			refs = append(refs, st.ref)
		}
	}
	return refs
}
