package observe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/patch"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// readPatched reads the objects that the record, state or the manifests have a patch for.
func (o *observation) readPatched(ctx context.Context) error {
	known, err := o.recordedPatches(ctx)
	if err != nil {
		return err
	}
	for _, entry := range o.Known().InCluster() {
		if entry.Role == ledger.Patch {
			known[entry.Ref.ID()] = entry.Ref
		}
	}
	wanted := map[object.ID]bool{}
	for _, item := range cmp.Or(o.Bundle, &bundle.Bundle{}).Items {
		if o.snapshot.Catalog == nil || !item.Manifest.IsPatch() {
			continue
		}
		if t, served := o.snapshot.Catalog.Exact(item.Manifest.GVK()); served {
			ref := t.Ref(item.ID.Namespace, item.ID.Name)
			known[ref.ID()], wanted[ref.ID()] = ref, true
		}
	}
	found, err := parallel.Collect(ctx, slices.Collect(maps.Values(known)), func(ctx context.Context, ref object.Ref) ([]plan.Patched, error) {
		patched, err := o.Patched(ctx, ref, wanted[ref.ID()])
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", o.Key(ref.ID()), err)
		}
		return []plan.Patched{patched}, nil
	})
	o.snapshot.Patched = map[object.ID]plan.Patched{}
	for _, patched := range found {
		o.snapshot.Patched[patched.Ref.ID()] = patched
	}
	if err != nil || o.detail == cluster.MetadataOnly {
		return err
	}
	var own []object.Object
	for _, objects := range []plan.Objects{o.snapshot.Labelled, o.snapshot.Addressed} {
		for id, live := range objects {
			if _, isPatch := known[id]; !isPatch {
				own = append(own, live.Object)
			}
		}
	}
	o.snapshot.Vouched, err = o.Vouched(ctx, own...)
	return err
}

// Vouched reads the records of the apps that the objects' notes name. One that the user may not read vouches for nothing.
func (c *Cluster) Vouched(ctx context.Context, objects ...object.Object) (plan.Vouched, error) {
	refs := map[object.Ref]bool{}
	for _, live := range objects {
		for _, claim := range patch.Claims(live, patch.Claimant{}) {
			if app, err := record.ParseID(claim.App); err == nil && app.HasRecord() {
				for _, name := range record.Names(app.Name) {
					refs[object.ConfigMaps.Ref(app.Namespace, name)] = true
				}
			}
		}
	}
	stored, err := parallel.Collect(ctx, slices.Collect(maps.Keys(refs)), func(ctx context.Context, ref object.Ref) ([]object.Object, error) {
		found, err := c.Conn.Get(ctx, ref, cluster.Whole)
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("reading %s, the record of an app that patches this one: %w", ref, err)
		}
		return []object.Object{found}, nil
	})
	return plan.VouchedBy(stored), err
}

// recordedPatches finds the types that were not served yet when the record was written.
func (o *observation) recordedPatches(ctx context.Context) (map[object.ID]object.Ref, error) {
	refs := map[object.ID]object.Ref{}
	if o.snapshot.Record == nil {
		return refs, nil
	}
	for _, ref := range o.snapshot.Record.Patches {
		if ref.Resource == "" {
			t, served, err := o.Conn.Relocate(ctx, ref.Type)
			if err != nil {
				return nil, err
			}
			if !served {
				continue
			}
			ref = t.Ref(ref.Namespace, ref.Name)
		}
		refs[ref.ID()] = ref
	}
	return refs, nil
}

// Patched reads an object with its note, and if asked, its CRD. Live is nil if there is no such object.
func (c *Cluster) Patched(ctx context.Context, ref object.Ref, withCRD bool) (plan.Patched, error) {
	target, err := c.noted(ctx, ref)
	if err != nil || target.Live == nil {
		return plan.Patched{Ref: ref}, err
	}
	ref.Version = target.Live.GVK().Version
	if withCRD && !object.BuiltIn(ref.GroupKind()) {
		if target.CRD, err = c.Conn.Get(ctx, object.CRDs.Ref("", ref.CRDName()), cluster.Whole); apierrors.IsForbidden(err) {
			err = nil
		}
	}
	return plan.Patched{Ref: ref, Target: target}, err
}

func (c *Cluster) noted(ctx context.Context, ref object.Ref) (target patch.Target, err error) {
	// A note's Secret is gone if another app has just written the next one. Only a second look tells that from its loss.
	for missing := ""; ; missing = target.Note.Secret {
		if target.Live, err = c.Conn.Find(ctx, ref, cluster.Whole); err != nil {
			return target, err
		}
		if target.Note, err = patch.Read(target.Live); err != nil || target.Note.Secret == "" {
			return target, err
		}
		var secret object.Object
		if secretRef, found := target.Note.SecretRef(); found {
			if secret, err = c.Conn.Get(ctx, secretRef, cluster.Whole); err != nil {
				return target, err
			}
		}
		if secret != nil || missing == target.Note.Secret {
			target.Note, target.SecretUID = patch.Open(secret, target.Live), secret.UID()
			return target, nil
		}
	}
}
