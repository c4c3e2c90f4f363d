package plan

import (
	"cmp"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Dropped returns the fields of a custom object's manifest that the server did not store.
func Dropped(entry *ledger.Entry) []fieldpath.Path {
	if entry.Whole || entry.Role != ledger.Owned || object.BuiltIn(entry.Ref.GroupKind()) || entry.Observed.IsZero() {
		return nil
	}
	written, stored := map[string]any(entry.Manifest.Tree()), map[string]any(entry.Observed.Tree())
	return slices.DeleteFunc(fieldpath.Changed(written, stored), func(path fieldpath.Path) bool {
		wanted := path.Get(written)
		return len(wanted) == 0 || object.IsEmpty(wanted[0]) || len(path.Get(stored)) > 0 || slices.ContainsFunc(entry.IgnoredPaths(), path.Overlaps)
	})
}

// learnable returns the dropped fields that the kind's CRD has since come to know, or does in this deploy.
func (a *app) learnable(entry *ledger.Entry) []fieldpath.Path {
	dropped := Dropped(entry)
	if len(dropped) == 0 {
		return nil
	}
	crd := a.snapshot.CRDs[entry.Ref.GroupKind()]
	for _, item := range cmp.Or(a.Bundle, &bundle.Bundle{}).Items {
		if item.ID == object.CRDs.Ref("", entry.Ref.CRDName()).ID() {
			crd = item.Manifest
		}
	}
	for _, version := range crd.Maps("spec", "versions") {
		if version.Text("name") == entry.Ref.Version {
			return slices.DeleteFunc(dropped, func(path fieldpath.Path) bool { return !knows(version.Map("schema", "openAPIV3Schema"), path) })
		}
	}
	return nil
}

// knows reports whether a schema keeps the field at a path.
func knows(schema object.Object, path fieldpath.Path) bool {
	if schema == nil || len(path) == 0 {
		return schema != nil
	}
	key, inMap := path[0].AsKey()
	switch {
	case !inMap && schema.Has("items"):
		return knows(schema.Map("items"), path[1:])
	case schema.Map("properties").Has(key):
		return knows(schema.Map("properties", key), path[1:])
	case schema["x-kubernetes-preserve-unknown-fields"] == true:
		return true
	}
	return knows(schema.Map("additionalProperties"), path[1:])
}
