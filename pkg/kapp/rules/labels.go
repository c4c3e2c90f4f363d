package rules

import (
	"maps"
	"slices"
	"sync"

	ctlres "carvel.dev/kapp/pkg/kapp/resources"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// AddOwnership puts labels on an object and its templates, in place.
func (r *Rules) AddOwnership(obj object.Object, labels map[string]string) error {
	return appendAll(obj, labels, slices.Concat(defaultOwnership(), r.own.OwnershipLabelMods()(nil)))
}

// Label marks an object as an app's, in place, as kapp does.
func (r *Rules) Label(obj object.Object, key, value string) error {
	association := ctlres.NewAssociationLabel(obj.Resource())
	labels := map[string]string{key: value, association.Key(): association.Value()}
	maps.Copy(labels, r.own.AdditionalLabels())
	return r.AddOwnership(obj, labels)
}

// Scope narrows an object's selectors to an app's pods, in place.
func (r *Rules) Scope(obj object.Object, key, value string, withDefaults bool) error {
	mods := r.own.LabelScopingMods(withDefaults)(nil)
	if withDefaults {
		mods = slices.Concat(defaultScoping(), mods)
	}
	return appendAll(obj, map[string]string{key: value}, mods)
}

// kapp builds these matchers anew for each object, which costs more than applying them.
var (
	defaultOwnership = sync.OnceValue(func() []ctlres.StringMapAppendMod { return defaults().OwnershipLabelMods()(nil) })
	defaultScoping   = sync.OnceValue(func() []ctlres.StringMapAppendMod { return defaults().LabelScopingMods(true)(nil) })
)

func appendAll(obj object.Object, labels map[string]string, mods []ctlres.StringMapAppendMod) error {
	res := obj.Resource()
	for _, mod := range mods {
		mod.KVs = labels
		if err := mod.Apply(res); err != nil {
			return err
		}
	}
	return nil
}
