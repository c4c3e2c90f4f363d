package plan

import (
	"context"
	"errors"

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
		cs.chooseRecord, cs.prepare, cs.numberVersions, cs.decideAll, cs.chooseHooks, cs.checkCRDUpgrades, cs.warnOfPatches, cs.warnOfAdoptions,
	} {
		if err := step(ctx); err != nil {
			return cs, err
		}
	}
	return cs, nil
}

// decideAll settles what happens to each object, and refuses to take what is not the app's.
func (cs *ChangeSet) decideAll(ctx context.Context) error {
	for i := range cs.Upserts {
		c := &cs.Upserts[i]
		if !c.Unserved && c.Item.Hook == nil && !c.Manifest.Annotations().Has(object.Noop) {
			c.Live = cs.snapshot.At(c.Ref)
		}
		cs.fitWorkload(c)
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
	cs.stageCRDs()
	cs.prune()
	if err := cs.mayContinue(); err != nil || len(refusals) == 0 {
		return err
	}
	return &RefusalError{Reason: notOurs, Objects: refusals}
}

const notOurs = "Nothing was changed, because these objects already exist and are not this app's"

// ObjectError is a failure of one change. Its text may quote the object.
type ObjectError struct {
	Change Change
	Err    error
	// Reasons are what the object's conditions, pods and events say of it.
	Reasons []string
}

func (e *ObjectError) Error() string { return e.Change.Key + ": " + e.Err.Error() }
func (e *ObjectError) Unwrap() error { return e.Err }
