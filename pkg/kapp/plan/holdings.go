package plan

import (
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Holdings is what deleting an object would take with it, or would wait for, as observed just before.
type Holdings struct {
	// Objects are a Namespace's contents, a CRD's objects, the claim that a volume is bound to,
	// or else the claims beside the object.
	Objects []object.Object
	// Owners holds the owners of those, and theirs, by UID. One that is gone is nil, and one that cannot be read is missing.
	Owners map[string]object.Object
	// Unknown, if set, says why not all could be seen.
	Unknown string
	// ClaimsHidden says that the user may not list the claims beside the object.
	ClaimsHidden bool
	// WantedBy names another app of the same run that is about to deploy the object.
	WantedBy string
}

// IsOwn reports whether the object with this UID is one of the app's.
func (cs *ChangeSet) IsOwn(uid string) bool { return cs.own[uid] }

// Guarded reports whether a change's object may be deleted only after a look at its Holdings.
func (cs *ChangeSet) Guarded(c Change) bool {
	switch kind := c.Ref.GroupKind(); {
	case kind == object.PersistentVolume:
		return true
	case cs.ForceDestroy || c.Live.Terminating():
		return false
	default:
		return kind == object.Namespace || kind == object.CRD || cs.Bundle != nil || cs.Replacing
	}
}

// Spare says why a removal has to leave its object in place after all, or returns "".
func (cs *ChangeSet) Spare(c Change, held Holdings) string {
	switch {
	case held.WantedBy != "":
		return WantedBy(held.WantedBy)
	case !cs.Guarded(c):
		return ""
	case c.Ref.GroupKind() == object.PersistentVolume:
		return cs.boundClaim(held)
	}
	if reason := cs.holdsOthers(c, held); reason != "" {
		return reason + ". With force_destroy = true it would be deleted, with all that it holds"
	}
	return ""
}

// WantedBy says why an object is left for another app.
func WantedBy(app string) string { return "the app " + app + " has it in its manifests" }

// isDoomed reports whether this change set deletes an object, given its latest state.
func (cs *ChangeSet) isDoomed(obj object.Object) bool { return cs.doomed[obj.UID()] && cs.isOurs(obj) }

// holdsOthers names what an object holds that must survive it. What cannot be checked counts as a reason.
func (cs *ChangeSet) holdsOthers(c Change, held Holdings) string {
	var names []string
	switch kind := c.Ref.GroupKind(); {
	case held.Unknown != "":
		return held.Unknown
	case kind == object.Namespace || kind == object.CRD:
		names = cs.survivorsIn(c.Ref, held)
	case held.ClaimsHidden && !object.BuiltIn(kind):
		// Operators make claims. Of Kubernetes' own kinds only a StatefulSet does, and its policy says what becomes of them.
		return "this user may not list the PersistentVolumeClaims that it could own"
	case kind != object.StatefulSet:
		for _, claim := range DependentClaims(c, held) {
			names = append(names, cs.Key(claim.ID()))
		}
	}
	if len(names) == 0 {
		return ""
	}
	const enough = 5
	slices.Sort(names)
	if names = slices.Compact(names); len(names) > enough {
		names = append(names[:enough], "more")
	}
	return "it holds " + strings.Join(names, ", ")
}

// outlastingByContainer returns the keys of the app's objects that are not deleted, by their Namespace and by their CRD.
func (cs *ChangeSet) outlastingByContainer() map[object.ID][]string {
	keys := map[object.ID][]string{}
	for _, c := range slices.Concat(cs.Upserts, cs.staying, cs.Removals) {
		if c.Op != Delete && c.Entry.Role == ledger.Owned {
			for _, container := range []object.ID{object.Namespaces.Ref("", c.Ref.Namespace).ID(), crdOf(c)} {
				keys[container] = append(keys[container], c.Key)
			}
		}
	}
	return keys
}

// survivorsIn names what is in a Namespace or under a CRD, and is not going anyway.
func (cs *ChangeSet) survivorsIn(container object.Ref, held Holdings) (names []string) {
	names = slices.Clone(cs.outlasting[container.ID()])
	if cs.Bundle != nil && cs.Record != nil && container.GroupKind() == object.Namespace && container.Name == cs.RecordNamespace() {
		names = append(names, "the app's record")
	}
	for _, obj := range held.Objects {
		// A claim's owner or deletion mark is no consent to lose what is in it.
		isClaim := obj.GroupKind() == object.PersistentVolumeClaim && !isEphemeral(obj)
		garbage := !isClaim && (obj.Terminating() || descends(obj, cs.own, held.Owners, nil))
		if !cs.isDoomed(obj) && !garbage && (container.GroupKind() == object.CRD || !cs.isDispensable(obj)) {
			names = append(names, cs.Key(obj.ID()))
		}
	}
	return names
}

// descends reports whether all of an object's owners are among the roots, or descend from them. An owner that is
// gone counts, as the garbage collector is about to delete the object anyway. trail ends a cycle.
func descends(obj object.Object, roots map[string]bool, owners map[string]object.Object, trail []string) bool {
	for _, reference := range obj.Owners() {
		uid := reference.Text("uid")
		owner, readable := owners[uid]
		if roots[uid] || readable && owner == nil {
			continue
		}
		if !readable || slices.Contains(trail, uid) || !descends(owner, roots, owners, append(trail, uid)) {
			return false
		}
	}
	return len(obj.Owners()) > 0
}
