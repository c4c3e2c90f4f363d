package apply

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ready"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// Shortfall is what keeps a rollback that has ended from leaving the old release whole and ready.
type Shortfall struct {
	NotRestored []*plan.ObjectError
	// Unready holds the keys of the objects that were not ready before the deploy either.
	Unready []string
}

// Rollback undoes what a failed deploy wrote, and waits for the old release to be ready. It carries on past an
// object that it cannot put back.
func Rollback(ctx context.Context, env Env, failed *plan.ChangeSet, journal *Journal) (short Shortfall, _ error) {
	writes, err := resolve(ctx, env.Cluster.Conn, failed, journal.Writes(plan.Create, plan.Update, plan.Delete, plan.Release))
	if err != nil {
		return short, err
	}
	short.NotRestored = rollBackPatches(ctx, env, failed, journal)
	undos, removals, left := failed.Reverse(slices.DeleteFunc(writes, plan.Write.IsPatch))
	for _, key := range slices.Sorted(maps.Keys(left)) {
		short.NotRestored = append(short.NotRestored, &plan.ObjectError{Change: plan.Change{Key: key}, Err: errors.New(left[key])})
	}
	env.WantedBy, removals.Options.OutlastFailedWait = nil, true
	o := newRollout(newRun(env, removals), removals.Removals)
	o.rollingBack = true
	refusals := make([]*plan.ObjectError, len(undos))
	for i, u := range undos {
		st := &step{Change: u.Change, run: o.run}
		// It is ordered as a write, whatever the deploy did to it.
		st.Op, st.Stage = plan.Update, 0
		verdict, _ := ready.Judge(ctx, o.Rules, ready.Subject{Live: u.Manifest, IgnoreFailingAPIs: o.Options.IgnoreFailingAPIs})
		wasReady := verdict.State == ready.Ready
		if !wasReady && o.Awaits(u.Manifest) {
			short.Unready = append(short.Unready, u.Key)
		}
		o.add(st, func(ctx context.Context) error {
			err := o.restore(ctx, st, u)
			if err != nil && ctx.Err() == nil {
				refusals[i], st.Live = &plan.ObjectError{Change: st.Change, Err: err}, nil
				return nil
			}
			return err
		}, func(ctx context.Context, unblock func()) error {
			// What was not ready before will not be now.
			if !wasReady {
				return nil
			}
			return o.awaitReady(ctx, st, unblock)
		})
	}
	work, err := o.order(nothing)
	if err == nil {
		err = work(ctx)
	}
	short.NotRestored = append(short.NotRestored, slices.DeleteFunc(refusals, func(e *plan.ObjectError) bool { return e == nil })...)
	deleted := map[object.Ref]bool{}
	for _, w := range o.journal.Writes(plan.Delete) {
		deleted[w.Ref] = deleted[w.Ref] || w.Confirmed
	}
	for _, p := range o.prunes {
		if !deleted[p.Ref] && p.Op != plan.Skip {
			short.NotRestored = append(short.NotRestored, &plan.ObjectError{Change: p.planned, Err: errors.New("it is new, and was not deleted")})
		}
	}
	return short, o.failure(ctx, err)
}

// resolve finds out what became of the creates to which no answer came.
func resolve(ctx context.Context, conn *cluster.Conn, failed *plan.ChangeSet, writes []plan.Write) ([]plan.Write, error) {
	return parallel.Collect(ctx, writes, func(ctx context.Context, w plan.Write) ([]plan.Write, error) {
		if w.Confirmed || w.Op != plan.Create {
			return []plan.Write{w}, nil
		}
		live, err := conn.Find(ctx, w.Ref, cluster.Whole)
		if !failed.LabelOn(live).On(live.Labels()) {
			return nil, err
		}
		w.Stored = live
		return []plan.Write{w}, nil
	})
}

// unstick deletes the pods that the failed template made and that never became ready, as their StatefulSet would
// wait for them for ever. It reports whether it did. Otherwise the error says which to delete.
func (r *run) unstick(ctx context.Context, st *step, unready []object.Object) bool {
	stuck := ready.Stuck(st.Live, unready)
	err := parallel.Each(ctx, stuck, func(ctx context.Context, pod object.Object) error {
		r.report.Doing(st.Change, "deleting its pod "+pod.Name())
		_, err := r.conn.Delete(ctx, object.Pods.Ref(pod.Namespace(), pod.Name()), cluster.DeleteOptions{UID: pod.UID()})
		return err
	})
	return len(stuck) > 0 && err == nil
}

func (r *run) restore(ctx context.Context, st *step, u plan.Undo) error {
	lookAgain := func(ctx context.Context, st *step) (err error) {
		if st.Live, err = r.conn.Get(ctx, st.Ref, cluster.Whole); err == nil && st.Live.Terminating() {
			err, st.Live = r.awaitGone(ctx, st, st.Live), nil
		}
		st.earlier = st.Live
		return err
	}
	if err := lookAgain(ctx, st); err != nil {
		return err
	}
	return r.persist(ctx, st, func(ctx context.Context, st *step) error {
		if err := r.MayRestore(u, st.Live); err != nil {
			return err
		}
		body := r.Restored(u, st.Live)
		switch {
		case body == nil:
			return nil
		case st.Live == nil:
			return r.send(ctx, st, plan.Create, body)
		}
		err := r.send(ctx, st, plan.Update, body)
		if !u.Replaced || AnswerOf(err).Objection != plan.Immutable {
			return err
		}
		held, err := r.holdings(ctx, st.Change)
		if err = cmp.Or(err, r.MayReplace(st.Change, held)); err != nil {
			return err
		}
		return r.remake(ctx, st, held, r.Restored(u, nil))
	}, lookAgain)
}
