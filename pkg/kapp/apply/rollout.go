package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/schedule"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// rollout runs writes and prunes in one graph, and holds each prune back until it can do no harm.
type rollout struct {
	*run
	// written opens when the server has accepted every write, and settled when all are ready.
	// complete opens after what follows that.
	written, settled, complete *gate
	writes                     []schedule.Task
	prunes                     []*prune
}

// prune is a removal, which its own task begins, or else a write that needs its place.
type prune struct {
	*step
	// planned is the change before any goroutine has touched it.
	planned plan.Change
	once    sync.Once
	err     error
}

func (p *prune) do(ctx context.Context) error {
	p.once.Do(func() {
		p.err = p.run.remove(cluster.Observe(ctx, p.step), p.step)
		if p.err == nil {
			p.awaiting = ""
		}
	})
	return p.err
}

func newRollout(r *run, removals []plan.Change) *rollout {
	o := &rollout{run: r}
	for _, c := range removals {
		o.prunes = append(o.prunes, &prune{step: &step{Change: c, run: r}, planned: c})
	}
	if r.makeRoom == nil {
		r.makeRoom = o.makeRoom
	}
	return o
}

// add schedules a write, and then a wait for its object.
func (o *rollout) add(st *step, write func(context.Context) error, await func(context.Context, func()) error) {
	o.writes = append(o.writes, o.task(st, func(ctx context.Context, at schedule.Position) error {
		err := write(ctx)
		o.written.pass(err == nil)
		if err == nil {
			err = await(ctx, at.Unblock)
		}
		if err != nil {
			// The writes that follow this one will never be made.
			o.written.pass(false)
		}
		o.settled.pass(err == nil)
		return err
	}))
}

// order returns the whole work. finally runs once all is ready, and before what pods use is pruned.
func (o *rollout) order(finally func(context.Context) error) (func(context.Context) error, error) {
	o.written, o.settled, o.complete = newGate(len(o.writes)), newGate(len(o.writes)), newGate(1)
	tasks := slices.Clone(o.writes)
	for _, p := range o.prunes {
		tasks = append(tasks, o.task(p.step, func(ctx context.Context, at schedule.Position) error {
			wave := o.written
			if plan.WaveOf(p.planned) == plan.OnceReady {
				wave = o.complete
			}
			if !at.BeforeWrite && !wave.await(ctx) {
				// A write may be removing it at this moment.
				p.once.Do(func() {})
				return cmp.Or(ctx.Err(), errHeldBack)
			}
			err := p.do(ctx)
			if err != nil && at.BeforeWrite {
				o.written.pass(false)
				o.settled.pass(false)
			}
			return err
		}))
	}
	graph, err := schedule.Order(tasks, o.Rules)
	return func(ctx context.Context) error {
		var last error
		var finishing sync.WaitGroup
		waiting, stop := context.WithCancel(ctx)
		defer stop()
		finishing.Go(func() {
			opened := o.settled.await(waiting)
			if opened {
				last = parallel.Safely(func() error { return finally(waiting) })
			} else {
				// The graph reports nothing if its last task ended just before the time did.
				last = ctx.Err()
			}
			o.complete.pass(opened && last == nil)
		})
		err := o.execute(ctx, graph)
		if err != nil {
			stop()
		}
		finishing.Wait()
		return cmp.Or(err, last)
	}, err
}

func nothing(context.Context) error { return nil }

// errHeldBack ends a prune whose turn never came. The failure that is to blame is reported, and not this.
var errHeldBack = errors.New("held back")

// makeRoom prunes at once what is in a write's way, and reports whether there was any such thing.
func (o *rollout) makeRoom(ctx context.Context, st *step, answer plan.Answer) (freed bool, _ error) {
	for _, p := range o.prunes {
		if !plan.InTheWay(p.planned, st.Change, answer) || slices.Contains(st.displaced, p) {
			continue
		}
		st.displaced = append(st.displaced, p)
		st.begin("making room by pruning " + p.planned.Key)
		if err := p.do(ctx); err != nil {
			return false, fmt.Errorf("pruning %s, which is in its way: %w", p.planned.Key, err)
		}
		return true, nil
	}
	return false, nil
}
