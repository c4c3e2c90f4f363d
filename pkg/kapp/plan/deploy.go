package plan

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// Deploy decides how to make the app like its bundle. A RefusalError says that it must not be tried.
func Deploy(ctx context.Context, spec Spec, snapshot *Snapshot) (*ChangeSet, error) {
	a, err := newApp(spec, snapshot)
	if err != nil {
		return nil, err
	}
	cs := &ChangeSet{app: a}
	for _, step := range []func(context.Context) error{
		cs.chooseRecord, cs.prepare, cs.numberVersions, cs.decideAll, cs.checkCRDUpgrades,
	} {
		if err := step(ctx); err != nil {
			return cs, err
		}
	}
	cs.stageHooks()
	return cs, nil
}

// chooseRecord decides which app in the cluster is deployed to, and with which label.
func (cs *ChangeSet) chooseRecord(context.Context) error {
	found, namespace := cs.snapshot.Record, cs.RecordNamespace()
	if cs.foreign != "" && (found.Label() != cs.label || !cs.Adopt) {
		return refusef("Nothing was changed, because %s. Point the provider at the right cluster, or give the app another name, "+
			"or remove this resource from state and import the app", cs.foreign)
	}
	if !cs.App.HasRecord() {
		return nil
	}
	nameTaken := cs.snapshot.NameTaken || slices.ContainsFunc(cs.Bundle.Items, func(item *bundle.Item) bool {
		return item.ID == object.ConfigMaps.Ref(namespace, cs.App.Name).ID()
	})
	switch {
	case found == nil:
		cs.Record = record.New(namespace, cs.App.Name, cmp.Or(cs.label, cs.Fresh.Label), nameTaken)
		cs.Record.Owner, cs.Record.Pending = cs.prior.Owner, cs.Prior == nil
	case found.Ref.Namespace != namespace || !slices.Contains(record.Names(cs.App.Name), found.Ref.Name):
		cs.Record, cs.Superseded = found.Moved(namespace, cs.App.Name, nameTaken), found
	default:
		cs.Record = found.Clone()
	}
	cs.label, cs.prior.Label = cs.Record.Label(), cs.Record.Label()
	cs.Record.AddLabels(cs.Options.RecordLabels)
	if cs.WriteOnly {
		cs.Record.SealKey = cmp.Or(cs.Record.SealKey, cs.Fresh.SealKey)
	}
	return nil
}

// Owner returns the token that the record has once the deploy has succeeded.
func (cs *ChangeSet) Owner() string {
	if cs.New || cs.foreign != "" {
		return cs.prior.Digest("owner")
	}
	return cs.Record.Owner
}

// RecordIsCurrent reports whether a deploy that changes no object can leave the record as it is.
func (cs *ChangeSet) RecordIsCurrent() bool {
	return cs.Record.UpToDate() && cs.Owner() == cs.Record.Owner && cs.Record.SealKey == cs.snapshot.Record.SealKey
}

// decideAll settles what happens to each object, and refuses to take what is not the app's.
func (cs *ChangeSet) decideAll(ctx context.Context) error {
	for i := range cs.Upserts {
		c := &cs.Upserts[i]
		if !c.Unserved && !c.Manifest.Annotations().Has(object.Noop) {
			c.Live = cs.snapshot.At(c.Ref)
		}
		cs.fitImmutable(c)
	}
	cs.pods = indexPods(cs.Upserts, cs.label)
	errs := make([]error, len(cs.Upserts))
	err := parallel.Compute(ctx, len(cs.Upserts), func(i int) error {
		errs[i] = cs.decide(ctx, &cs.Upserts[i])
		return nil
	})
	if err != nil {
		return err
	}
	refusals := map[string]string{}
	for i, err := range errs {
		if _, refused := errors.AsType[*RefusalError](err); refused {
			refusals[cs.Upserts[i].Key] = err.Error()
		} else if err != nil {
			return &ObjectError{Change: cs.Upserts[i], Err: err}
		}
	}
	cs.prune()
	if err := cs.mayContinue(); err != nil || len(refusals) == 0 {
		return err
	}
	return &RefusalError{Reason: "Nothing was changed, because these objects already exist and are not this app's", Objects: refusals}
}

// ObjectError is a failure of one change. Its text may quote the object.
type ObjectError struct {
	Change Change
	Err    error
	// Reasons are what the object's conditions, pods and events say of it.
	Reasons []string
}

func (e *ObjectError) Error() string { return e.Change.Key + ": " + e.Err.Error() }
func (e *ObjectError) Unwrap() error { return e.Err }
