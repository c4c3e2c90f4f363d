package plan

import (
	"slices"
	"sync"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/preview"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Op is what happens to an object.
type Op int

// The operations.
const (
	// Skip is for an object that is neither written nor awaited.
	Skip Op = iota
	// Keep writes nothing, and waits if the object is not ready.
	Keep
	// Await waits for someone else to make the object.
	Await
	Create
	Update
	Delete
	// Release takes the object out of the app, and leaves it in the cluster.
	Release
)

// Change is what happens to one object.
type Change struct {
	Key string
	Ref object.Ref
	Op  Op
	// Live is the object as last seen, or nil.
	Live object.Object
	// Reason says why an object that has left the app is left in place, if the user did not ask for that.
	Reason string
	// Stage orders upserts, or removals, beyond kapp's rules. Stage 0 is outside that order.
	Stage int

	// The rest is unset for a removal.
	Item *bundle.Item
	// Manifest has kapp's labels and names, and is what the object's history records.
	Manifest object.Object
	// Entry is the object's place in the new ledger, and Before that in the old one, if it had any.
	Entry  ledger.Entry
	Before *ledger.Entry
	// Event is set for the run of a hook.
	Event bundle.Event
	// Unserved means that the cluster does not serve the kind yet.
	Unserved bool
	// Vouched adds to the snapshot's, for an object that was read again.
	Vouched Vouched

	// extra is what state is to remember of an object that stays without an entry.
	extra ledger.Extra
	// patched holds a record.FieldDigest for each field of a patch.
	patched []string
}

// Subject is the fullest form of the object that there is.
func (c Change) Subject() object.Object {
	if c.Manifest != nil {
		return c.Manifest
	}
	return c.Live
}

// sameRevision reports whether the plan showed no change to the object's manifest.
func (c Change) sameRevision() bool { return c.Before != nil && c.Before.Revision == c.Entry.Revision }

// sameObject reports whether state has this very object.
func (c Change) sameObject() bool { return c.Before != nil && c.Before.UID == c.Live.UID() }

// remembered reports whether state has this very object, deployed from this very manifest.
func (c Change) remembered() bool {
	return c.sameObject() && c.Before.Role == c.Entry.Role && c.Before.Applied == c.Entry.Applied
}

// ChangeSet is all that a deploy or a destroy does. It does not change, and its methods can be called
// concurrently: they answer what an apply asks as it goes.
type ChangeSet struct {
	*app
	// Upserts follow the order of the bundle's items.
	Upserts, Removals []Change
	// Record is the record to store, or to delete. It is nil for an app that is named by a label.
	Record *record.Record
	// Moves says that the app has a new name, which the record gets once the deploy has succeeded.
	Moves bool

	next *ledger.Ledger
	// hooks holds a change for each run of a hook. Among the upserts, hooks are skipped.
	hooks []Change
	// staying are the app's objects that outlive the change, and are not among the upserts.
	staying []Change
	// doomed holds the UIDs of the objects that are to be deleted, and own those of all the app's.
	doomed, own map[string]bool
	// outlasting holds the keys of the app's objects that stay, by the Namespace or the CRD that holds them.
	outlasting map[object.ID][]string
	// ordinary holds the objects of the upserts that are no hooks.
	ordinary map[object.ID]bool
	// stateful says that a destroyed app has volumes, claims or a StatefulSet.
	stateful bool
	// generated holds the labelled objects that the app's controllers made, in a destroy.
	generated []object.Object
	pods      podIndex
	// checksums holds a guess at kapp's checksum for each kind of new object.
	checksums sync.Map
}

// LabelOn returns the label that makes a live object the app's.
func (cs *ChangeSet) LabelOn(live object.Object) object.Label {
	if cs.label.On(live.Labels()) {
		return cs.label
	}
	return cs.prior.FormerLabel
}

// Refs returns where the app has objects, given how the upserts stand.
func (cs *ChangeSet) Refs(changes []Change) []object.Ref {
	var refs []object.Ref
	for _, c := range slices.DeleteFunc(slices.Concat(changes, cs.staying), Change.IsPatch) {
		refs = append(refs, c.Ref)
	}
	return refs
}

// Written returns a change as it stands once the server has stored its object.
func (cs *ChangeSet) Written(c Change, stored object.Object) Change {
	c.Live, c.Entry.Expires = stored, false
	c.Entry.Observed = cs.next.Fingerprint(cs.prior.LiveView(stored), c.Entry.Observed)
	return c
}

// Outcome returns what state is to hold after a deploy, given how its upserts ended and the record as stored.
func (cs *ChangeSet) Outcome(upserts []Change, r *record.Record) (_ *ledger.Ledger, objects map[string]string) {
	next := cs.next.Clone()
	for i, c := range upserts {
		c.Entry.Ref, c.Entry.UID = c.Ref, c.Live.UID()
		next.Entries[i] = &c.Entry
	}
	next.Extras = map[string]ledger.Extra{}
	for _, c := range cs.staying {
		if c.extra != "" {
			next.Extras[c.Live.UID()] = c.extra
		}
	}
	// Another app may come to have the former label. Its key is still needed, for the pods that keep it.
	next.FormerLabel.Value = ""
	cs.remember(next, r)
	next.Input = next.DigestBytes(cs.Input...)
	objects = preview.Objects(next, cs.WriteOnly)
	if cs.WriteOnly {
		next.Seal(r.SealKey)
	}
	return next, objects
}
