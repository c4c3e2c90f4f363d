package apply

import (
	"context"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/schedule"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// runHooks runs the hooks of an event as Helm does: each to its end before the next, and then their delete policies.
// Only those that run nothing go together.
func (r *run) runHooks(ctx context.Context, events ...bundle.Event) error {
	var succeeded []*step
	for pending := r.Hooks(events...); len(pending) > 0; {
		size := 1
		for size < len(pending) && isInert(pending[0]) && isInert(pending[size]) {
			size++
		}
		steps, err := r.runTogether(ctx, pending[:size])
		if err != nil {
			// The failure is what the user has to hear of.
			_ = r.discard(ctx, steps, false)
			_ = r.discard(ctx, succeeded, true)
			return err
		}
		succeeded, pending = append(succeeded, steps...), pending[size:]
	}
	return r.discard(ctx, succeeded, true)
}

// isInert reports whether a hook is only something that others use. A custom resource may set a controller to work.
func isInert(c plan.Change) bool {
	return object.BuiltIn(c.Ref.GroupKind()) && !object.IsWorkload(c.Ref.GroupKind())
}

func (r *run) runTogether(ctx context.Context, hooks []plan.Change) (steps []*step, _ error) {
	var tasks []schedule.Task
	for _, c := range hooks {
		st := &step{Change: c, run: r}
		steps = append(steps, st)
		tasks = append(tasks, r.task(st, func(ctx context.Context, at schedule.Position) error {
			if err := r.upsert(ctx, st); err != nil || !st.Item.Runs() && st.Ref.GroupKind() != object.CRD {
				return err
			}
			return r.awaitReady(ctx, st, at.Unblock)
		}))
	}
	graph, err := schedule.Order(tasks, r.Rules)
	if err != nil {
		return nil, err
	}
	return steps, r.execute(ctx, graph)
}

func (r *run) discard(ctx context.Context, steps []*step, succeeded bool) error {
	return parallel.Each(ctx, steps, func(ctx context.Context, st *step) error {
		if !r.Discards(st.Change, succeeded) {
			return nil
		}
		if !isInert(st.Change) && !st.Item.Runs() {
			held, err := r.holdings(ctx, st.Change)
			if err != nil || len(plan.DependentClaims(st.Change, held)) > 0 {
				r.warnLeft("Left in place", plan.Change{Key: st.Key, Reason: "deleting it could delete claims"})
				return err
			}
		}
		r.report.Doing(st.Change, "deleting, by its policy")
		_, err := r.conn.Delete(ctx, st.Ref, cluster.DeleteOptions{UID: st.Live.UID()})
		r.journal.note(st.Change, plan.Delete, nil, err, false)
		if err != nil {
			return &plan.ObjectError{Change: st.Change, Err: err}
		}
		return nil
	})
}

// runPreDelete notes in the stored hooks that they have run.
func (r *run) runPreDelete(ctx context.Context) error {
	if len(r.Hooks(bundle.PreDelete)) == 0 {
		return nil
	}
	if err := r.runHooks(ctx, bundle.PreDelete); err != nil {
		return err
	}
	return parallel.Each(ctx, r.Removals, func(ctx context.Context, c plan.Change) (err error) {
		if c.Live.Annotations().Has(object.DeleteHooks) {
			_, err = r.conn.EditMetadata(ctx, c.Ref, cluster.MetadataEdit{UID: c.Live.UID(), Annotations: map[string]any{object.DeleteHooks: plan.PreDeleteDone}})
		}
		return err
	})
}
