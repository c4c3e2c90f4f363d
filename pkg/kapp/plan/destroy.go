package plan

import (
	"cmp"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Destroy decides how to delete an app. It decides on nothing if the app is gone, or is not this resource's.
func Destroy(spec Spec, snapshot *Snapshot) (*ChangeSet, error) {
	a, err := newApp(spec, snapshot)
	if err != nil {
		return nil, err
	}
	cs := &ChangeSet{app: a}
	if a.moved {
		return cs, refusef("Nothing was deleted, because the app was deployed to %s, and its connection now points at %s. "+
			"Point it back, or run terraform state rm if that cluster is gone", a.prior.Cluster, snapshot.Cluster)
	}
	if a.foreign != "" {
		a.warn("The app was not deleted", "The resource is removed from state and the app stays, because %s.", a.foreign)
		a.Charts.Obsolete = nil
		return cs, nil
	}
	snapshot = a.snapshot
	cs.Record = snapshot.Record
	if cs.Record == nil && a.App.HasRecord() && a.Prior != nil {
		// Its history may have outlived it.
		cs.Record = record.New(cmp.Or(a.prior.Record.Namespace, a.RecordNamespace()), a.App.Name, a.label, false)
	}
	forOthers := a.generatedForOthers()
	for id, live := range snapshot.Labelled {
		cs.stateful = cs.stateful || IsStateful(id.GroupKind)
		if live.Annotations().Has(object.OwnedForDeletion) && !live.Restored() && !forOthers(live.Object) {
			a.owned[live.UID()] = true
		}
	}
	cs.remove(a.strays(func(Live) bool { return false }))
	for _, live := range snapshot.Labelled.Sorted() {
		if !a.deployed(live.Object) && !cs.doomed[live.UID()] {
			cs.generated = append(cs.generated, live.Object)
		}
	}
	return cs, cs.chooseDeleteHooks()
}

// unlisted says why a destroy leaves an object that joined the app after the plan, or returns "".
func (cs *ChangeSet) unlisted(live object.Object) string {
	if cs.Bundle != nil || cs.Prior == nil || !live.Deployed() || cs.listed(live) || cs.prior.Extras[live.UID()] != "" {
		return ""
	}
	return "it was added to the app after the last refresh"
}

// Garbage tells, given the removals that did delete their object, what the garbage collector will now delete,
// such as pods. It also returns the labelled objects that nothing will.
func (cs *ChangeSet) Garbage(deleted []Change) (pending func(object.Object) bool, left []object.Object) {
	gone, goneByID := map[string]bool{}, map[object.ID]bool{}
	for _, c := range deleted {
		gone[c.Live.UID()], goneByID[c.Ref.ID()] = true, true
	}
	isGarbage := func(obj object.Object) bool {
		// The endpoints controller sets no owner.
		return obj.OwnedOnlyBy(gone) ||
			obj.GroupKind() == object.Endpoints && goneByID[object.ID{GroupKind: object.Service, Namespace: obj.Namespace(), Name: obj.Name()}]
	}
	for more := true; more; {
		more = false
		for _, obj := range cs.generated {
			if !gone[obj.UID()] && isGarbage(obj) {
				gone[obj.UID()], more = true, true
			}
		}
	}
	for _, obj := range cs.generated {
		going := gone[obj.UID()] || obj.Terminating() || goneByID[object.Namespaces.Ref("", obj.Namespace()).ID()]
		if !going && len(obj.Owners()) == 0 && obj.GroupKind() != object.Endpoints {
			left = append(left, obj)
		}
	}
	return func(obj object.Object) bool { return isGarbage(obj) && !cs.doomed[obj.UID()] }, left
}
