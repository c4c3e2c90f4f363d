package plan

import (
	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Write is one request of an apply that changed the cluster, or may have.
type Write struct {
	// Change has what was done as its Op, and what was there before as its Live.
	Change
	// Stored is the server's answer to a create or an update.
	Stored object.Object
	// Confirmed is false if no answer came.
	Confirmed bool
}

// Undo is how to put one object back.
type Undo struct {
	// Change has the object as it was before the deploy as its Manifest.
	Change
	// Written is the object as the deploy left it, if that is known.
	Written object.Object
	// Replaced says that the deploy deleted the object and made another.
	Replaced bool
}

// scalesClaimsAway reports whether putting a StatefulSet back would have its controller delete claims.
func (u Undo) scalesClaimsAway() bool {
	before, _ := u.Manifest.Int("spec", "replicas")
	after, _ := u.Written.Int("spec", "replicas")
	return u.Ref.GroupKind() == object.StatefulSet && u.Manifest.Text("spec", retentionPolicy, "whenScaled") == "Delete" && after > before
}

// Reverse returns what undoes a failed deploy's writes: objects to put back, and a change set that removes those that
// were made. It deletes no data and no CRD. notRestored says, by key, what it leaves as it is, and why.
func (cs *ChangeSet) Reverse(writes []Write) (undos []Undo, removals *ChangeSet, notRestored map[string]string) {
	removals = &ChangeSet{app: new(*cs.app), Record: cs.Record, next: cs.next}
	removals.ForceDestroy, notRestored = false, map[string]string{}
	var made []Live
	for _, u := range cs.undos(writes) {
		kind, deleted := u.Ref.GroupKind(), u.Manifest != nil && (u.Replaced || u.Op == Delete)
		switch {
		case deleted && (kind == object.Job || kind == object.Pod):
			notRestored[u.Key] = "it would run again"
		case deleted && HoldsData(kind):
			notRestored[u.Key] = "it was deleted, and a new one would not have its data"
		case u.scalesClaimsAway():
			u.Manifest = u.Manifest.Copy()
			u.Manifest.Map("spec", retentionPolicy)["whenScaled"] = "Retain"
			undos, notRestored[u.Key] = append(undos, u), "its whenScaled is now Retain, or the claims of its new replicas would be deleted"
		case u.Manifest != nil:
			undos = append(undos, u)
		case HoldsData(kind) || kind == object.CRD || u.Entry.Role == ledger.Guest || isKept(u.Written):
			notRestored[u.Key] = "it is new, and a rollback does not delete it"
		case u.Written != nil:
			made = append(made, Live{Ref: u.Ref, Object: u.Written})
		}
	}
	removals.remove(made)
	return undos, removals, notRestored
}

// undos folds the writes into one for each object. Workloads that were not written are there too, to be waited for.
func (cs *ChangeSet) undos(writes []Write) (undos []Undo) {
	position := map[object.ID]int{}
	for _, w := range writes {
		if w.Event != "" {
			// What a hook has done cannot be undone by deleting it.
			continue
		}
		i, seen := position[w.Ref.ID()]
		if !seen {
			i, position[w.Ref.ID()] = len(undos), len(undos)
			undos = append(undos, Undo{Change: w.Change})
			undos[i].Manifest, undos[i].Live = w.Live, nil
		}
		undos[i].Replaced = undos[i].Replaced || w.Op == Create && undos[i].Manifest != nil
		undos[i].Written, undos[i].Op = w.Stored, w.Op
	}
	for _, c := range cs.Upserts {
		if _, written := position[c.Ref.ID()]; !written && c.Live != nil && object.Rolls(c.Ref.GroupKind()) {
			undos = append(undos, Undo{Change: Change{Key: c.Key, Ref: c.Ref, Op: Keep, Manifest: c.Live}})
		}
	}
	return undos
}

// MayRestore refuses to write over an object that someone else has made under the name since.
func (cs *ChangeSet) MayRestore(u Undo, live object.Object) error {
	if live == nil || u.Op == Keep || live.UID() == u.Manifest.UID() || cs.isOurs(live) {
		return nil
	}
	return refusef("its name now belongs to %s", describeOwner(live))
}

// Restored returns what to write in order to put an object back, given how it is now, or nil if nothing is needed.
// What others have changed since the deploy wrote it is kept.
func (cs *ChangeSet) Restored(u Undo, live object.Object) object.Object {
	if u.Op == Keep {
		return nil
	}
	restored := u.Manifest.Copy()
	if cs.holdsSecrets(restored) {
		delete(restored.Annotations(), object.Original)
	}
	metadata := restored.Map("metadata")
	for _, key := range []string{"uid", "resourceVersion", "creationTimestamp", "generation", "managedFields"} {
		delete(metadata, key)
	}
	delete(restored, "status")
	if live == nil {
		return restored
	}
	now := live.Content()
	if u.Written != nil && u.Written.UID() == live.UID() {
		for _, path := range fieldpath.Changed(map[string]any(u.Written.Content()), map[string]any(now)) {
			path.CopyFrom(restored, now)
		}
	}
	if fieldpath.Equal(map[string]any(restored.Content()), map[string]any(now)) {
		return nil
	}
	if live.Has("status") {
		restored["status"] = live["status"]
	}
	restored.Map("metadata")["resourceVersion"] = live.ResourceVersion()
	return restored
}
