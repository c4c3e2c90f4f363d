package schedule

import (
	"context"
	"errors"
	"sync"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// Run runs every task whose dependencies succeed, and returns when none is running any more.
// A failure cancels the other tasks unless keepGoing says that it should not.
func (g *Graph) Run(ctx context.Context, keepGoing func(error) bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := &run{
		cancel: cancel, keepGoing: keepGoing,
		unfinished: map[*node]int{}, blockers: map[*node]int{}, dependants: map[*node][]*node{},
	}
	for _, n := range g.nodes {
		r.unfinished[n], r.blockers[n] = len(n.tasks), len(n.waitsOn)
		for _, earlier := range n.waitsOn {
			r.dependants[earlier] = append(r.dependants[earlier], n)
		}
	}
	for _, n := range g.nodes {
		if len(n.waitsOn) == 0 {
			r.start(ctx, n)
		}
	}
	r.running.Wait()
	if len(r.failures) == 0 && r.stopped {
		return ctx.Err()
	}
	if len(r.failures) == 0 {
		return nil
	}
	return r.failures
}

// Failures are the errors of the tasks that failed.
type Failures []error //nolint:errname // It is a list.

func (f Failures) Error() string   { return errors.Join(f...).Error() }
func (f Failures) Unwrap() []error { return f }

type run struct {
	cancel    func()
	keepGoing func(error) bool
	running   sync.WaitGroup

	mu         sync.Mutex
	unfinished map[*node]int
	blockers   map[*node]int
	dependants map[*node][]*node
	failures   Failures
	// stopped says that a task ended only because the run did.
	stopped bool
}

func (r *run) start(ctx context.Context, n *node) {
	if len(n.tasks) == 0 {
		r.release(ctx, n)
	}
	for _, task := range n.tasks {
		r.running.Go(func() {
			unblock := sync.OnceFunc(func() { r.finish(ctx, n) })
			err := ctx.Err()
			if err == nil {
				err = parallel.Safely(func() error { return task.Run(ctx, Position{Unblock: unblock, BeforeWrite: n.beforeWrite}) })
			}
			if err != nil {
				r.fail(ctx, err)
				return
			}
			unblock()
		})
	}
}

func (r *run) finish(ctx context.Context, n *node) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unfinished[n]--; r.unfinished[n] == 0 {
		r.release(ctx, n)
	}
}

// release starts what waited last for a node. The caller holds the lock.
func (r *run) release(ctx context.Context, n *node) {
	for _, dependant := range r.dependants[n] {
		if r.blockers[dependant]--; r.blockers[dependant] == 0 {
			r.start(ctx, dependant)
		}
	}
}

func (r *run) fail(ctx context.Context, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() != nil {
		r.stopped = true
		return
	}
	r.failures = append(r.failures, err)
	if !r.keepGoing(err) {
		r.cancel()
	}
}
