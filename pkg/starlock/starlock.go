// Package starlock runs the process's Starlark, one run at a time and within limits.
//
// The provider links two copies of ytt: its own, and the older one that kapp runs for rebase and
// wait rules. Both write the same unguarded Starlark globals on every compile, and their interpreter
// has no limit of its own on time, memory or depth.
package starlock

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// BaseMemory is far more than the templates of any published add-on need.
const BaseMemory = 2 << 30

const (
	// stackLimit is tens of thousands of Starlark calls. Go ends the process at 1 GB.
	stackLimit   = 48 << 20
	pollInterval = 10 * time.Millisecond
)

var (
	lock parallel.Mutex
	// lockLimit is how long one run may keep others waiting. After that they overlap, which is the lesser
	// harm: the writes that the lock orders only set flags that are already set, and count templates.
	lockLimit = 30 * time.Second
)

// Job describes a run.
type Job struct {
	// Name leads the errors, as in "ytt did not finish".
	Name string
	Time time.Duration
	// Memory is the number of bytes by which the heap may grow.
	Memory uint64
	// Patience, if set, is a shorter time after which the caller has its error, though the run goes on.
	Patience time.Duration
}

// RunawayError says that a run passed a limit. It quotes nothing of the run's input.
type RunawayError struct{ name, problem string }

func (e *RunawayError) Error() string { return e.name + " " + e.problem }

func (j Job) overdue(limit time.Duration) error {
	return &RunawayError{j.Name, fmt.Sprintf("did not finish in %s: look for a loop that never ends", limit.Round(time.Second))}
}

// Run calls fn, and returns as soon as it ends, passes a limit or ctx is done. As fn may go on after
// that, it must share nothing with the caller that either of them changes.
func Run[T any](ctx context.Context, job Job, fn func() (T, error)) (none T, _ error) {
	release, err := lock.Lock(ctx)
	if err != nil {
		return none, err
	}
	var (
		result T
		done   = make(chan struct{})
		run    = supervised{Job: job, done: done, runaway: make(chan error, 1), start: measure()}
	)
	go run.supervise(release, time.AfterFunc(lockLimit, release))
	go func() {
		defer close(done)
		err = parallel.Safely(func() (err error) {
			result, err = fn()
			return err
		})
	}()

	var impatient <-chan time.Time
	if job.Patience > 0 {
		impatient = time.After(job.Patience)
	}
	select {
	case <-done:
		// A run that was interrupted ends with an error that explains nothing.
		if len(run.runaway) > 0 {
			return none, <-run.runaway
		}
		return result, err
	case runaway := <-run.runaway:
		return none, runaway
	case <-impatient:
		return none, job.overdue(job.Patience)
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// supervised is a run in progress. Its limits hold whether or not its caller still waits.
type supervised struct {
	Job
	start   usage
	done    <-chan struct{}
	runaway chan error
}

func (s supervised) supervise(release func(), overlap *time.Timer) {
	interruptible, err := s.watch()
	if err != nil {
		s.runaway <- err
	}
	if held := overlap.Stop(); interruptible {
		// An interrupt reaches every run, so no other may start meanwhile.
		if !held {
			release, _ = lock.Lock(context.Background()) // Only the context could fail it.
		}
		interrupt(s.done)
	}
	release()
	if err != nil {
		s.contain(err)
	}
}

// watch returns when the run ends or passes a limit.
func (s supervised) watch() (interruptible bool, _ error) {
	deadline, poll := time.After(s.Time), time.Tick(pollInterval)
	// forbiddenAt is the size of the stacks from which no Starlark call could add to them.
	var forbiddenAt uint64
	for {
		select {
		case <-s.done:
			return false, nil
		case <-deadline:
			return true, s.overdue(s.Time)
		case <-poll:
		}
		switch now := measure(); {
		case now.heap > s.start.heap+s.Memory:
			return true, &RunawayError{s.Name, fmt.Sprintf("needs more than %d MiB of memory: look for a list or a text that grows without end", s.Memory>>20)}
		case forbiddenAt > 0 && now.stacks > forbiddenAt+stackLimit/2:
			// This is ytt's own code, following the value round and round.
			return false, &RunawayError{s.Name, "met a value that nests without end: look for a list or a dict that holds itself"}
		case forbiddenAt == 0 && now.stacks > s.start.stacks+stackLimit:
			forbidRecursion()
			forbiddenAt = measure().stacks
		}
	}
}

// contain ends the process before a run that could not be stopped takes all of the machine's memory.
// Terraform has had the error by then.
func (s supervised) contain(cause error) {
	for poll := time.Tick(pollInterval); ; {
		select {
		case <-s.done:
			debug.FreeOSMemory()
			return
		case <-poll:
			if measure().heap > s.start.heap+3*s.Memory {
				panic(fmt.Sprintf("%v. It could not be stopped, so the provider has to end.", cause))
			}
		}
	}
}
