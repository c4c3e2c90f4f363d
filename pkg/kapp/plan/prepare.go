package plan

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/preview"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// Types tells the type of each of a bundle's items.
type Types struct {
	catalog Catalog
	defined map[schema.GroupVersionKind]object.Type
}

// NewTypes adds what the bundle's own CRDs define to what the cluster serves.
func NewTypes(b *bundle.Bundle, catalog Catalog) Types {
	types := Types{catalog: catalog, defined: map[schema.GroupVersionKind]object.Type{}}
	for _, item := range b.Items {
		if item.ID.GroupKind == object.CRD {
			for _, t := range object.DefinedBy(item.Manifest) {
				types.defined[t.GVK()] = t
			}
		}
	}
	return types
}

// Of returns an item's type. One that is not known has a guess at its scope, and no resource.
func (types Types) Of(item *bundle.Item) (_ object.Type, known bool) {
	gvk := item.Manifest.GVK()
	if t, defined := types.defined[gvk]; defined {
		return t, true
	}
	if t, served := types.catalog.Exact(gvk); served {
		return t, true
	}
	other, served := types.catalog.Preferred(gvk.GroupKind())
	return object.Type{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind, Namespaced: item.ID.Namespace != "" && (!served || other.Namespaced)}, false
}

// prepare makes a change of each item, with its manifest as kapp would prepare it.
func (cs *ChangeSet) prepare(ctx context.Context) error {
	items := cs.Bundle.Items
	shown, err := preview.New(ctx, cs.Bundle, cs.prior, preview.Options{
		ShowValues: cs.ShowValues, RestartTriggers: cs.RestartTriggers, Deploying: true,
	})
	if err != nil {
		return err
	}
	if err := cs.validateWriteOnly(ctx, shown); err != nil {
		return err
	}
	cs.next, cs.Upserts = shown.Ledger, make([]Change, len(items))
	types := NewTypes(cs.Bundle, cs.snapshot.Catalog)
	return parallel.Compute(ctx, len(items), func(i int) error {
		t, known := types.Of(items[i])
		c := &cs.Upserts[i]
		*c = Change{Key: cs.next.Entries[i].Key, Item: items[i], Entry: *cs.next.Entries[i], Before: shown.Before[i], Unserved: !known}
		if !known && object.BuiltIn(t.GroupKind()) {
			return refusef("%s: %s: the cluster does not serve the kind %s in %s%s", c.Item.Place, c.Key, t.Kind, t.APIVersion(), cs.servedInstead(t))
		}
		if err := cs.place(c, t); err != nil && known {
			return refusef("%s: %s: %v", c.Item.Place, c.Key, err)
		}
		return nil
	})
}

func (cs *ChangeSet) servedInstead(t object.Type) string {
	if other, served := cs.snapshot.Catalog.Preferred(t.GroupKind()); served {
		return ", but does in " + other.APIVersion()
	}
	return ""
}

// place gives a change its address and its labelled manifest.
func (cs *ChangeSet) place(c *Change, t object.Type) error {
	manifest, unplaced := c.Item.Placed(t.Namespaced)
	c.Manifest = preview.WithRestarts(manifest, cs.next.Restart())
	c.Ref = t.Ref(manifest.Namespace(), manifest.Name())
	if err := cmp.Or(unplaced, cs.Bundle.CheckPlace(c.Item, c.Manifest)); err != nil {
		return err
	}
	if c.Manifest.IsPatch() {
		return nil
	}
	if c.Manifest.Annotations().Has(object.Nonce) {
		c.Manifest.Annotations()[object.Nonce] = cs.Fresh.Nonce
	}
	if err := cs.Rules.Label(c.Manifest, cs.label.Key, cs.label.Value); err != nil {
		return fmt.Errorf("adding kapp's labels: %w", err)
	}
	return cs.Rules.Scope(c.Manifest, cs.label.Key, cs.label.Value, !cs.Options.NoSelectorScoping && !c.Item.Origin.KeepsSelectors())
}

// Served returns a change whose kind the cluster has come to serve, as this type.
func (cs *ChangeSet) Served(c Change, t object.Type) (_ Change, err error) {
	// The manifest was prepared on a guess at the kind's scope, and not labelled if it found no namespace.
	if t.Namespaced != c.Ref.Namespaced || !cs.label.On(c.Manifest.Labels()) && !c.IsPatch() {
		err = cs.place(&c, t)
	}
	c.Ref.Type, c.Unserved = t, false
	return c, err
}
