package plan

import (
	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ready"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// MayReplace refuses to delete an object in order to make it anew, if that would lose anything.
func (cs *ChangeSet) MayReplace(c Change, held Holdings) error {
	reason := ""
	switch kind := c.Ref.GroupKind(); {
	case c.Before == nil && !cs.isOurs(c.Live) && !c.Item.Runs() && c.Event == "":
		return refusef("its update strategy would replace it, which taking an object over never does; take it over as it is, then change it")
	case cs.ForceDestroy:
	case HoldsData(kind):
		reason = "its data would be lost"
	case (isKept(c.Live) || isKept(c.Manifest)) && !ready.HasFailed(c.Live) && (c.Event == "" || !c.Item.Runs()):
		reason = "it is marked to be kept"
	case kind == object.Namespace:
		reason = "all that is in it would go too"
	default:
		// Even the app's own objects would not come back.
		reason = (&ChangeSet{app: cs.app}).holdsOthers(c, held)
	}
	if reason == "" {
		return nil
	}
	return refusef("its update strategy would replace it, but %s. Keep it as it is, or give the new object another name", reason)
}

// KeepsDependents reports whether a replacement leaves an object's pods and claims for its successor to pick up.
func KeepsDependents(c Change) bool {
	return c.Ref.GroupKind() == object.StatefulSet && len(fieldpath.Changed(c.Live.Get("spec", "selector"), c.Manifest.Get("spec", "selector"))) == 0
}

// Replaceable reports whether replacing a change's object is safe to advise, without a look at what it holds.
func Replaceable(c Change) bool {
	kind := c.Ref.GroupKind()
	return object.BuiltIn(kind) && !HoldsData(kind) && kind != object.Namespace && kind != object.CRD && !isKept(c.Live) && !isKept(c.Manifest)
}
