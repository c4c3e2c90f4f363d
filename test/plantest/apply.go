package plantest

import (
	"context"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// CarryOut applies a deploy's ChangeSet, and takes the outcome as state unless it fails.
func (a *App) CarryOut(cs *plan.ChangeSet) (err error) {
	var r *record.Record
	if cs.Record != nil {
		r = cs.Record.Clone()
		r.Cover(cs.Refs(slices.Concat(cs.Upserts, cs.Removals)), true)
		r.Begin(plan.Summary(cs.Upserts), false)
		if err := a.store(r); err != nil {
			return err
		}
	}
	upserts := slices.Clone(cs.Upserts)
	for i, c := range upserts {
		if upserts[i], err = a.upsert(cs, c); err != nil {
			return err
		}
	}
	if err := a.removeAll(cs); err != nil {
		return err
	}
	if r != nil {
		r.Cover(cs.Refs(upserts), cs.Options.NoPrune)
		if r, err = a.finish(cs, r); err != nil {
			return err
		}
	}
	a.Prior, a.Objects = cs.Outcome(upserts, r)
	return nil
}

// finish records a success, under the app's new name if it has one.
func (a *App) finish(cs *plan.ChangeSet, r *record.Record) (*record.Record, error) {
	r.Pending, r.Owner = false, cs.Owner()
	r.End(true)
	if !cs.Moves {
		return r, a.store(r)
	}
	moved := cs.Moved(r)
	if moved != nil {
		if err := a.store(moved); err != nil {
			return nil, err
		}
	}
	return moved, a.delete(r.ConfigMap())
}

func (a *App) store(r *record.Record) error {
	stored, err := a.put(r.ConfigMap())
	if err != nil {
		return err
	}
	return r.Rebase(stored)
}

func (a *App) upsert(cs *plan.ChangeSet, c plan.Change) (_ plan.Change, err error) {
	ctx := context.Background()
	if t, served := a.Cluster.Exact(c.Ref.GVK()); c.Unserved && served {
		if c, err = cs.Served(c, t); err != nil {
			return c, err
		}
	}
	var body object.Object
	switch strategy := cs.Strategy(c); {
	case c.Op != plan.Create && c.Op != plan.Update:
		return c, nil
	case c.Op == plan.Update && strategy == bundle.Skip:
		return cs.Written(c, c.Live), nil
	case c.Op == plan.Update && strategy == bundle.AlwaysReplace:
		if err := cs.MayReplace(c, a.Cluster.Holdings(c.Live)); err != nil {
			return c, err
		}
		if body, err = cs.Replacement(ctx, c); err == nil {
			err = a.delete(c.Live)
		}
	default:
		body, err = cs.Body(ctx, c)
	}
	if err != nil {
		return c, err
	}
	stored, err := a.put(body)
	if err != nil {
		return c, err
	}
	return cs.Written(c, stored), nil
}

func (a *App) removeAll(cs *plan.ChangeSet) error {
	a.Left = map[string]string{}
	removals := slices.Clone(cs.Removals)
	slices.SortStableFunc(removals, func(x, y plan.Change) int { return x.Stage - y.Stage })
	for _, c := range removals {
		if err := a.remove(cs, cs.ReconsiderRemoval(c, a.Cluster.objects[c.Ref.ID()].Object)); err != nil {
			return err
		}
	}
	return nil
}

func (a *App) remove(cs *plan.ChangeSet, c plan.Change) error {
	if c.Op == plan.Skip {
		return nil
	}
	if c.Op == plan.Delete {
		held := a.Cluster.Holdings(c.Live)
		if a.WantedBy != nil {
			held.WantedBy = a.WantedBy(cs.WantedAs(c))
		}
		if c.Reason = cs.Spare(c, held); c.Reason == "" {
			return a.delete(c.Live)
		}
	}
	released := c.Live.Copy()
	delete(released.Labels(), cs.LabelOn(c.Live).Key)
	released.Labels()[object.OrphanedLabel] = ""
	released.Ensure("metadata", "annotations")[object.LeftBy] = cs.App.String()
	a.Left[c.Key] = c.Reason
	_, err := a.put(released)
	return err
}

func (a *App) put(obj object.Object) (object.Object, error) {
	if err := a.Cluster.admit(); err != nil {
		return nil, err
	}
	return a.Cluster.Put(object.FieldManager, obj), nil
}

func (a *App) delete(obj object.Object) error {
	err := a.Cluster.admit()
	if err == nil {
		a.Cluster.Delete(obj)
	}
	return err
}
