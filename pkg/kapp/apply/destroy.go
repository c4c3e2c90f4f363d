package apply

import (
	"cmp"
	"context"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ready"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// Destroy deletes an app's objects in order, waits for what they made to go too, and deletes the record last.
// swept are the lists that the ChangeSet was planned from.
func Destroy(ctx context.Context, env Env, cs *plan.ChangeSet, swept []cluster.Result) (*Journal, error) {
	r := newRun(env, cs)
	var first, last []plan.Change
	hooked := len(cs.Hooks(bundle.PreDelete, bundle.PostDelete)) > 0
	for _, c := range cs.Removals {
		if hooked && plan.FollowsHooks(c) {
			last = append(last, c)
		} else {
			first = append(first, c)
		}
	}
	removeFirst, err := newRollout(r, first).order(nothing)
	removeLast, lastErr := newRollout(r, last).order(nothing)
	if err = cmp.Or(err, lastErr); err == nil {
		err = inTurn(r.runPreDelete, r.unpatchAll, removeFirst, func(ctx context.Context) error { return r.runHooks(ctx, bundle.PostDelete) }, removeLast)(ctx)
	}
	if err == nil {
		err = parallel.Do(ctx,
			r.deleteObsolete,
			func(ctx context.Context) error { return r.deleteHistory(ctx, cs.Record) },
			func(ctx context.Context) error { return r.awaitGarbage(ctx, swept) })
	}
	if err == nil && cs.Record != nil && cs.Record.Stored() {
		err = r.deleteRecord(ctx, cs.Record)
	}
	return r.journal, r.failure(ctx, err)
}

// awaitGarbage waits for the garbage collector to delete what the deleted objects had made, such as pods.
func (r *run) awaitGarbage(ctx context.Context, swept []cluster.Result) error {
	var deleted []plan.Change
	for _, w := range r.journal.Writes(plan.Delete) {
		deleted = append(deleted, w.Change)
	}
	isGarbage, left := r.Garbage(deleted)
	for _, obj := range left {
		r.report.Warn("Objects that the app's controllers made were left in place", plan.Change{Key: r.Key(obj.ID())}, "")
	}
	if r.Options.NoWaitForGarbage {
		return nil
	}
	ctx, cancel := limit(ctx, r.Options.WaitTimeout)
	defer cancel()
	lingering, err := parallel.Collect(ctx, swept, func(ctx context.Context, result cluster.Result) ([]object.Object, error) {
		return r.conn.UntilNone(ctx, result.Query, result.List, func(obj object.Object) bool { return isGarbage(obj) && r.Awaits(obj) })
	})
	for _, obj := range lingering {
		r.steps = append(r.steps, &step{Change: plan.Change{Key: r.Key(obj.ID())}, awaiting: ready.Deletion(obj)})
	}
	return err
}
