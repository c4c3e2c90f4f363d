package apply

import (
	"context"
	"fmt"
	"maps"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// remove takes an object out of the app, for a prune or a destroy. Each write holds only for the object as
// it was judged, which another app may have taken since.
func (r *run) remove(ctx context.Context, st *step) error {
	for st.Op != plan.Skip {
		err := r.tryRemoval(ctx, st)
		if !cluster.IsConflict(err) {
			return err
		}
		live, err := r.conn.Find(ctx, st.Ref, cluster.Whole)
		if err != nil {
			return err
		}
		r.report.Saw(live)
		st.Change = r.ReconsiderRemoval(st.Change, live)
	}
	return nil
}

func (r *run) tryRemoval(ctx context.Context, st *step) error {
	if st.Op == plan.Release {
		// Any other reason may advise deleting what is about to be in use again.
		if taker := r.taker(ctx, st.Change); taker != "" && st.Reason != "" {
			st.Reason = plan.WantedBy(taker)
		}
		return r.release(ctx, st)
	}
	st.begin("deleting")
	held, err := r.holdings(ctx, st.Change)
	if err != nil {
		return err
	}
	if st.Reason = r.Spare(st.Change, held); st.Reason != "" {
		return r.release(ctx, st)
	}
	if err := r.disownClaims(ctx, st, held); err != nil {
		return err
	}
	var lingering object.Object
	err = r.writing(ctx, func(ctx context.Context) (err error) {
		lingering, err = r.delete(ctx, st, false)
		return err
	})
	if err == nil && r.Awaits(st.Live) {
		err = r.awaitGone(ctx, st, lingering)
	}
	if err == nil {
		st.begin("deleted")
	}
	return err
}

// holdings observes what the plan has to see just before a change's object is deleted.
func (r *run) holdings(ctx context.Context, c plan.Change) (held plan.Holdings, err error) {
	if r.Guarded(c) {
		held, err = r.holder.Holdings(ctx, c.Ref)
	}
	held.WantedBy = r.taker(ctx, c)
	return held, err
}

// taker names another app of the run that is about to deploy a change's object, or returns "".
func (r *run) taker(ctx context.Context, c plan.Change) string {
	if r.wantedBy == nil {
		return ""
	}
	return r.wantedBy(ctx, r.WantedAs(c))
}

func (r *run) delete(ctx context.Context, st *step, keepDependents bool) (lingering object.Object, err error) {
	options := cluster.DeleteOptions{UID: st.Live.UID(), ResourceVersion: st.Live.ResourceVersion(), Orphan: keepDependents}
	lingering, err = r.conn.Delete(ctx, st.Ref, options)
	r.journal.note(st.Change, plan.Delete, nil, err, false)
	return lingering, err
}

// release leaves an object as kapp's orphan strategy does, and notes who may take it back.
func (r *run) release(ctx context.Context, st *step) error {
	corrections, err := r.Corrections(ctx, st.Change)
	if err != nil {
		return err
	}
	edit := cluster.MetadataEdit{
		UID: st.Live.UID(), ResourceVersion: st.Live.ResourceVersion(),
		Labels:      map[string]any{r.LabelOn(st.Live).Key: nil, object.OrphanedLabel: ""},
		Annotations: map[string]any{object.LeftBy: r.App.String()},
	}
	maps.Copy(edit.Annotations, corrections)
	return r.writing(ctx, func(ctx context.Context) error {
		st.begin("leaving it in place")
		stored, err := r.conn.EditMetadata(ctx, st.Ref, edit)
		r.journal.note(st.Change, plan.Release, stored, err, st.retried.Load())
		switch {
		case cluster.IsNotFound(err), cluster.IsNotServed(err):
			return nil
		case err != nil:
			return fmt.Errorf("removing the app's label: %w", err)
		}
		r.warnLeft("Left in place", st.Change)
		return nil
	})
}

func (r *run) warnLeft(summary string, c plan.Change) {
	if c.Reason != "" {
		r.report.Warn(summary, plan.Change{}, c.Key+", because "+c.Reason+".")
	}
}
