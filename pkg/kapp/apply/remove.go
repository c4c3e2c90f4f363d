package apply

import (
	"context"
	"fmt"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/schedule"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func (r *run) removals() (tasks []schedule.Task) {
	for _, c := range r.Removals {
		st := &step{Change: c, run: r}
		tasks = append(tasks, r.task(st, func(ctx context.Context, _ func()) error { return r.remove(ctx, st) }))
	}
	return tasks
}

// remove takes an object out of the app, for a prune or a destroy.
func (r *run) remove(ctx context.Context, st *step) error {
	if st.Op == plan.Release {
		return r.release(ctx, st)
	}
	st.begin("deleting")
	held, err := r.holdings(ctx, st)
	if err != nil {
		return err
	}
	if reason := r.Spare(st.Change, held); reason != "" {
		r.report.Warn("Left in place", plan.Change{}, st.Key+", because "+reason+".")
		return r.release(ctx, st)
	}
	var lingering object.Object
	err = r.writing(ctx, func(ctx context.Context) (err error) {
		lingering, err = r.delete(ctx, st)
		return err
	})
	if err == nil && r.waits(st.Live) {
		err = r.awaitGone(ctx, st, lingering)
	}
	if err == nil {
		st.begin("deleted")
	}
	return err
}

// holdings observes what the plan has to see just before a step's object is deleted.
func (r *run) holdings(ctx context.Context, st *step) (plan.Holdings, error) {
	if !r.Guarded(st.Change) {
		return plan.Holdings{}, nil
	}
	return r.cluster.Holdings(ctx, st.Ref, r.IsOwn)
}

func (r *run) delete(ctx context.Context, st *step) (lingering object.Object, err error) {
	if lingering, err = r.conn.Delete(ctx, st.Ref, cluster.DeleteOptions{UID: st.Live.UID()}); err == nil {
		r.journal.add(st.Change, plan.Delete)
	}
	return lingering, err
}

// release leaves an object as kapp's orphan strategy does, and notes who may take it back.
func (r *run) release(ctx context.Context, st *step) error {
	return r.writing(ctx, func(ctx context.Context) error {
		st.begin("leaving it in place")
		_, err := r.conn.EditMetadata(ctx, st.Ref, cluster.MetadataEdit{
			UID:         st.Live.UID(),
			Labels:      map[string]any{r.Label().Key: nil, object.OrphanedLabel: ""},
			Annotations: map[string]any{object.LeftBy: r.App.String()},
		})
		if err != nil && !cluster.IsNotFound(err) && !cluster.IsNotServed(err) {
			return fmt.Errorf("removing the app's label: %w", err)
		}
		r.journal.add(st.Change, plan.Release)
		return nil
	})
}
