package kapp

import (
	"context"
	"fmt"
	"slices"

	ctlapp "carvel.dev/kapp/pkg/kapp/app"
	ctlres "carvel.dev/kapp/pkg/kapp/resources"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/preview"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// definedTypes returns the types that the app's own CRDs define.
func (d *deployment) definedTypes() map[schema.GroupVersionKind]object.Type {
	defined := map[schema.GroupVersionKind]object.Type{}
	for _, item := range d.req.Bundle.Items {
		if item.ID.GroupKind == object.CRD {
			for _, t := range object.DefinedBy(item.Manifest) {
				defined[t.GVK()] = t
			}
		}
	}
	return defined
}

func (d *deployment) servesBundle(catalog *cluster.Catalog) bool {
	defined := d.definedTypes()
	return !slices.ContainsFunc(d.req.Bundle.Items, func(item *bundle.Item) bool {
		_, served := catalog.Exact(item.Manifest.GVK())
		_, ours := defined[item.Manifest.GVK()]
		return !served && !ours
	})
}

// prepare makes a step of each item, with its manifest as kapp would prepare it.
func (d *deployment) prepare(ctx context.Context, catalog *cluster.Catalog) error {
	b := d.req.Bundle
	plan, err := preview.New(ctx, b, d.prior, preview.Options{
		ShowValues: d.ShowValues && !d.req.WriteOnly, RestartTriggers: d.req.RestartTriggers, Deploying: true,
	})
	if err != nil {
		return err
	}
	d.next, d.upserts = plan.Ledger, make([]*step, len(b.Items))
	defined := d.definedTypes()
	return parallel.Compute(ctx, len(b.Items), func(i int) error {
		st := &step{item: b.Items[i], entry: plan.Ledger.Entries[i], before: plan.Before[i]}
		st.key, d.upserts[i] = st.entry.Key, st

		gvk := st.item.Manifest.GVK()
		t, known := defined[gvk]
		if !known {
			t, known = catalog.Exact(gvk)
		}
		if !known && object.BuiltIn(gvk.GroupKind()) {
			return refusef("%s: %s: the cluster does not serve the kind %s in %s%s",
				st.item.Place, st.key, gvk.Kind, gvk.GroupVersion(), servedInstead(catalog, gvk))
		}
		if st.late = !known; st.late {
			other, served := catalog.Preferred(gvk.GroupKind())
			t = object.Type{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind, Namespaced: st.item.ID.Namespace != "" && (!served || other.Namespaced)}
		}
		if err := d.place(st, t); err != nil && !st.late {
			return refusef("%s: %s: %v", st.item.Place, st.key, err)
		}
		return nil
	})
}

func servedInstead(catalog *cluster.Catalog, gvk schema.GroupVersionKind) string {
	if t, served := catalog.Preferred(gvk.GroupKind()); served {
		return ", but does in " + t.APIVersion()
	}
	return ""
}

// place gives a step its address and its labelled manifest.
func (d *deployment) place(st *step, t object.Type) error {
	manifest, unplaced := st.item.Placed(t.Namespaced)
	st.manifest = preview.WithRestarts(manifest, d.next.Restarts)
	st.ref = t.Ref(manifest.Namespace(), manifest.Name())
	if unplaced != nil {
		return unplaced
	}
	options := d.req.Bundle.Flags.DeployFlags
	options.DefaultNamespace = d.App.Namespace
	res := st.manifest.Resource()
	res.SetOrigin(st.item.Place)
	if err := ctlapp.NewPreparation(nil, options.PrepareResourcesOpts).ValidateResources([]ctlres.Resource{res}); err != nil {
		return err
	}
	if st.manifest.Annotations().Has(object.Nonce) {
		st.manifest.Annotations()[object.Nonce] = d.nonce
	}
	if err := d.rules.Label(st.manifest, d.label.Key, d.label.Value); err != nil {
		return fmt.Errorf("adding kapp's labels: %w", err)
	}
	return d.rules.Scope(st.manifest, d.label.Key, d.label.Value, options.DefaultLabelScopingRules)
}
