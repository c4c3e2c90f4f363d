package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// chooseRecord decides which app in the cluster is deployed to, and with which label.
func (cs *ChangeSet) chooseRecord(context.Context) error {
	found, occupant := cs.snapshot.Record, cs.snapshot.Occupant
	switch {
	case cs.foreign != "" && (!cs.isLabelled(found) || !cs.Adopt):
		return refusef("Nothing was changed, because %s. Point the provider at the right cluster, "+
			"or remove this resource from state and then import the app or give it another name", cs.foreign)
	case occupant != nil && occupant.Label() != cs.label:
		return refusef("Nothing was changed, because the app cannot be renamed to %s: another app has that name. "+
			"To merge the two, use adopt_from", occupant.Name())
	case found != nil:
		cs.Record = found.Clone()
		cs.Moves = !cs.App.HasRecord() || found.Ref.Namespace != cs.RecordNamespace() || !slices.Contains(record.Names(cs.App.Name), found.Ref.Name)
	case cs.App.HasRecord():
		cs.label = cmp.Or(cs.label, cs.Fresh.Label)
		cs.Record = record.New(cs.RecordNamespace(), cs.App.Name, cs.label, cs.nameTaken())
		cs.Record.Owner, cs.Record.Pending, cs.prior.Label = cs.prior.Owner, cs.Prior == nil, cs.label
	default:
		return nil
	}
	if cs.App.HasRecord() {
		cs.Record.Relabel(cs.label)
	}
	cs.Record.AddLabels(cs.Options.RecordLabels)
	if cs.WriteOnly {
		cs.Record.SealKey = cmp.Or(cs.Record.SealKey, cs.Fresh.SealKey)
	}
	return nil
}

// nameTaken reports whether an ordinary ConfigMap has the app's name, or is about to.
func (cs *ChangeSet) nameTaken() bool {
	id := object.ConfigMaps.Ref(cs.RecordNamespace(), cs.App.Name).ID()
	return cs.snapshot.NameTaken || slices.ContainsFunc(cs.Bundle.Items, func(item *bundle.Item) bool { return item.ID == id })
}

// Moved returns the record under the app's new name, or nil if that is a label.
func (cs *ChangeSet) Moved(r *record.Record) *record.Record {
	if !cs.App.HasRecord() {
		return nil
	}
	return r.Moved(cs.RecordNamespace(), cs.App.Name, cs.nameTaken())
}

// Owner returns the token that the record has once the deploy has succeeded. The first deploy from a state,
// be it a new or an imported one, takes the app from any other.
func (cs *ChangeSet) Owner() string {
	if cs.prior.Input == "" || cs.foreign != "" {
		return tokenOf(cs.prior)
	}
	return cs.Record.Owner
}

// RecordIsCurrent reports whether a deploy that changes no object can leave the record as it is.
func (cs *ChangeSet) RecordIsCurrent() bool {
	found := cs.snapshot.Record
	return cs.Record.UpToDate() && !cs.Moves && cs.Owner() == found.Owner && cs.Record.SealKey == found.SealKey && !cs.Relabels()
}

// mayContinue gives an app one owner. It refuses to create a resource over an app that exists, unless that is
// a first apply that never finished.
func (cs *ChangeSet) mayContinue() error {
	found, labelled := cs.snapshot.Record, cs.snapshot.Labelled
	strays := cs.strays(func(Live) bool { return false })
	shared := slices.ContainsFunc(cs.Upserts, func(c Change) bool { return labelled[c.Ref.ID()].Object != nil })
	switch {
	case cs.Adopt:
		return nil
	case cs.relabelled && !cs.App.HasRecord() && slices.ContainsFunc(strays, cs.isUnknown):
		return refusef("Nothing was changed, because the app cannot be renamed to %s: other objects already carry that label. "+
			"Set adopt = true if they are this resource's", cs.App.Name)
	case cs.Record == nil && len(labelled) > 0 && cs.moved, cs.Record == nil && len(strays) > 0 && cs.New:
		return refusef("Nothing was changed, because objects in this cluster already carry the label %s. "+
			"Set adopt = true, or import the app, if they are this resource's", cs.label.Selector())
	case !cs.New, found == nil:
		return nil
	case !cs.restored && (found.Pending && (shared || len(strays) == 0) || cs.Moves && found.Owner == ""):
		return nil
	}
	owner, advice := "the kapp program or a v0.11 provider", "Set"
	if found.Owner != "" || found.Pending {
		owner = "another carvel_kapp resource"
		// Terraform destroys the resource at its old address, whatever the new one adopts.
		advice = "If that is this one at an earlier address, add a moved block, or Terraform destroys the app with its data. Otherwise set"
	}
	return refusef("Nothing was changed, because the app %s already exists: it was deployed by %s. "+
		"%s adopt = true to take it over, or import it, or give this app another name", found.Name(), owner, advice)
}

// isUnknown reports whether neither state nor the manifests have an object.
func (cs *ChangeSet) isUnknown(live Live) bool {
	return !cs.owned[live.UID()] && !slices.ContainsFunc(cs.Upserts, func(c Change) bool { return c.Ref.ID() == live.Ref.ID() })
}

// Relabels reports whether the record in the cluster still has another label than the objects will get.
func (cs *ChangeSet) Relabels() bool {
	return cs.snapshot.Record != nil && cs.snapshot.Record.Label() != cs.Record.Label()
}
