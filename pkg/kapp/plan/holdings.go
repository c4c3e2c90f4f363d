package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Holdings is what deleting an object would take with it, or would wait for, as observed just before.
type Holdings struct {
	// Objects are a Namespace's contents, a CRD's objects, or the claim that a volume is bound to.
	Objects []object.Object
	// Owners holds the owners of those, and theirs, by UID. One that is gone is nil, and one that cannot be read is missing.
	Owners map[string]object.Object
	// Unknown, if set, says why not all could be seen.
	Unknown string
}

// IsOwn reports whether the object with this UID is one of the app's.
func (cs *ChangeSet) IsOwn(uid string) bool { return cs.own[uid] }

// Guarded reports whether a change's object may be deleted only after a look at its Holdings.
func (cs *ChangeSet) Guarded(c Change) bool {
	kind := c.Ref.GroupKind()
	return kind == object.PersistentVolume || (kind == object.Namespace || kind == object.CRD) && !cs.ForceDestroy && !c.Live.Terminating()
}

// Spare says why a removal has to leave its object in place, or returns "".
func (cs *ChangeSet) Spare(c Change, held Holdings) string {
	if !cs.Guarded(c) {
		return ""
	}
	if c.Ref.GroupKind() != object.PersistentVolume {
		if reason := cs.holdsOthers(c, held); reason != "" {
			return reason + ". Set force_destroy = true to delete it with all that it holds"
		}
		return ""
	}
	// Kubernetes would hold the volume's deletion for as long as its claim is there.
	for _, claim := range held.Objects {
		if !cs.doomed[claim.UID()] && !claim.Terminating() && !claim.OwnedOnlyBy(cs.doomed) {
			return "it is bound to " + cs.Key(claim.ID()) + ", which stays"
		}
	}
	return ""
}

// MayReplace refuses to delete an object in order to make it anew, if that would take others with it.
func (cs *ChangeSet) MayReplace(c Change, held Holdings) error {
	reason := ""
	switch kind := c.Ref.GroupKind(); {
	case cs.ForceDestroy:
	case kind == object.Namespace:
		reason = "all that is in it would go too"
	case kind == object.CRD:
		reason = (&ChangeSet{app: cs.app}).holdsOthers(c, held)
	}
	if reason == "" {
		return nil
	}
	return refusef("its update strategy would replace it, but %s; set force_destroy = true to allow that", reason)
}

// holdsOthers names what a Namespace or a CRD holds that must survive: the app's objects that stay, and those
// that matter and are not the app's. What cannot be checked counts as a reason.
func (cs *ChangeSet) holdsOthers(c Change, held Holdings) string {
	if held.Unknown != "" {
		return held.Unknown
	}
	names := map[string]bool{}
	for _, other := range slices.Concat(cs.Upserts, cs.staying, cs.Removals) {
		if other.Op != Delete && other.Entry.Role == ledger.Owned && contains(c.Ref, other.Ref) {
			names[other.Key] = true
		}
	}
	if cs.Bundle != nil && cs.Record != nil && contains(c.Ref, cs.Record.Ref) {
		names["the app's record"] = true
	}
	for _, obj := range held.Objects {
		isClaim := obj.GroupKind() == object.PersistentVolumeClaim
		going := cs.doomed[obj.UID()] || !isClaim && (obj.Terminating() || descends(obj, cs.own, held.Owners, nil))
		if !going && (c.Ref.GroupKind() == object.CRD || cs.matters(obj)) {
			names[cs.Key(obj.ID())] = true
		}
	}
	if len(names) == 0 {
		return ""
	}
	const enough = 5
	listed := slices.Sorted(maps.Keys(names))
	if len(listed) > enough {
		listed = append(listed[:enough], "more")
	}
	return "it holds " + strings.Join(listed, ", ")
}

func contains(container, ref object.Ref) bool {
	if container.GroupKind() == object.CRD {
		return ref.CRDName() == container.Name
	}
	return ref.Namespace == container.Name
}

// matters reports whether an object in a Namespace is a reason to keep that.
func (cs *ChangeSet) matters(obj object.Object) bool {
	labels := obj.Labels()
	return object.IsWorkload(obj.GroupKind()) || obj.GroupKind() == object.PersistentVolumeClaim ||
		labels.Has(object.IsAppLabel) && (cs.Record == nil || obj.UID() != cs.Record.UID) && obj.UID() != cmp.Or(cs.Superseded, &record.Record{}).UID ||
		labels.Has(object.OrphanedLabel) || obj.Deployed() && !cs.label.On(labels) ||
		labels.Text("owner") == "helm" || obj.Annotations().Has("meta.helm.sh/release-name")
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
