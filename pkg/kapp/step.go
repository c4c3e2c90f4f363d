package kapp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	ctldiff "carvel.dev/kapp/pkg/kapp/diff"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/schedule"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// step is what happens to one object. Only its own goroutine touches it while the graph runs.
type step struct {
	key string
	ref object.Ref
	op  ctldiff.ChangeOp
	// live is the object as last seen, or nil.
	live object.Object

	// The rest is unset for a delete.
	item *bundle.Item
	// entry is the object's place in the new ledger, and before that in the old one, if it had any.
	entry, before *ledger.Entry
	// manifest has kapp's labels and names, and is what the object's history records.
	manifest object.Object
	drifted  []fieldpath.Path
	// late means that the cluster does not serve the kind yet.
	late bool

	written, deleted bool
	mu               sync.Mutex
	// awaiting says what a step that has begun and not ended is waiting for.
	awaiting string
}

func (st *step) await(what string) (changed bool) {
	st.mu.Lock()
	defer st.mu.Unlock()
	changed, st.awaiting = st.awaiting != what, what
	return changed
}

// subject is the fullest form of the object that there is, for the masker.
func (st *step) subject() object.Object {
	if st.manifest != nil {
		return st.manifest
	}
	return st.live
}

// observer turns what happens to a step's requests into log lines and warnings.
type observer struct {
	*session
	step *step
}

func (o observer) Retrying(err error) { o.waiting(o.step, "retrying: "+err.Error()) }

func (o observer) ServerWarning(text string) {
	o.warn("Warnings from the API server", "%s: %s", o.step.key, o.masker.About(o.step.subject(), text))
}

// waiting notes, for a timeout to report, and logs what a step is waiting for.
func (s *session) waiting(st *step, what string) {
	if st.await(what) && s.Progress != nil {
		s.logf("%s: %s", st.key, s.masker.About(st.subject(), what))
	}
}

// waitError is a failure to become ready, as opposed to a failure to write.
type waitError struct{ error }

func (e waitError) Unwrap() error { return e.error }

// task wraps a step's work so that its errors are led by its key, masked, and explained.
func (s *session) task(st *step, stage int, work func(ctx context.Context, unblock func()) error) schedule.Task {
	s.steps = append(s.steps, st)
	return schedule.Task{
		Object: st.subject(), Delete: st.op == ctldiff.ChangeOpDelete, Stage: stage,
		Run: func(ctx context.Context, unblock func()) error {
			err := work(cluster.Observe(ctx, observer{s, st}), unblock)
			if ctx.Err() != nil && err != nil {
				return err
			}
			if errors.Is(err, context.DeadlineExceeded) {
				err = fmt.Errorf("%w, by a timeout flag in raw_options, while %s", err, st.awaiting)
			}
			if st.await(""); err == nil {
				return nil
			}
			failure := fmt.Errorf("%s: %s%s", st.key, s.masker.About(st.subject(), err.Error()), hint(st, err))
			if _, unready := errors.AsType[waitError](err); unready {
				return waitError{fmt.Errorf("%w%s", failure, s.reasons(ctx, st))}
			}
			return failure
		},
	}
}

// execute runs a graph. Its error lists what was left waiting, and why.
func (s *session) execute(ctx context.Context, graph *schedule.Graph) error {
	err := graph.Run(ctx, func(err error) bool {
		if _, unready := errors.AsType[waitError](err); unready {
			return !s.flags.ApplyFlags.ExitEarlyOnWaitError
		}
		return !s.flags.ApplyFlags.ExitEarlyOnApplyError
	})
	for _, st := range s.steps {
		if st.written {
			s.report.Written = append(s.report.Written, st.key)
		}
	}
	slices.Sort(s.report.Written)
	s.report.Written = firstFew(s.report.Written)
	return s.withUnready(ctx, err)
}

// limit applies a timeout flag of kapp's, if the user gave it. The resource's own timeout always holds.
func (s *session) limit(ctx context.Context, flag string, timeout time.Duration) (context.Context, func()) {
	if !s.flags.Given(flag) || timeout <= 0 {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, timeout)
}

// writing takes one of the slots that bound how many objects are being prepared and written at a time.
func (s *session) writing(ctx context.Context, write func(context.Context) error) error {
	if err := s.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.slots.Release(1)
	ctx, cancel := s.limit(ctx, "apply-timeout", s.flags.ApplyFlags.ApplyingChangesOpts.Timeout)
	defer cancel()
	return write(ctx)
}
