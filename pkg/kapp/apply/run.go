// Package apply carries out a ChangeSet: in order, waiting for each object, and asking the plan again where the
// cluster turns out to differ. When it returns, nothing is writing any more.
package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/observe"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/schedule"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// Reporter hears what happens during an apply. What it is told may quote the object that it is about.
type Reporter interface {
	// Doing is told what is done, in words that quote nothing, and Progress what is awaited.
	Doing(c plan.Change, verb string)
	Progress(c plan.Change, what string)
	Warn(summary string, c plan.Change, what string)
	// Saw is told of objects that messages may come to quote.
	Saw(obj object.Object)
}

// Env is what an apply works in.
type Env struct {
	Cluster  *observe.Cluster
	Reporter Reporter
	Accepted *Accepted
	// WantedBy, if set, names another app of the same run that is about to deploy an object, or returns "".
	WantedBy func(context.Context, object.ID) string
}

// run is one apply of one ChangeSet.
type run struct {
	*plan.ChangeSet
	cluster  *observe.Cluster
	conn     *cluster.Conn
	holder   *observe.Holder
	wantedBy func(context.Context, object.ID) string
	report   Reporter
	journal  *Journal
	// steps are those that do or await something.
	steps []*step
	// makeRoom is nil unless there are prunes to bring forward.
	makeRoom func(context.Context, *step, plan.Answer) (freed bool, _ error)
	// prunesWebhook says that a write may have to make room by pruning a webhook that is down.
	prunesWebhook bool
	// rollingBack says that this run undoes a deploy.
	rollingBack bool
	// reporting holds a func() bool by type, so that a CRD is read once.
	reporting sync.Map
	// slots bound how many objects are being prepared and written at a time.
	slots *semaphore.Weighted
}

func newRun(env Env, cs *plan.ChangeSet) *run {
	slots := semaphore.NewWeighted(int64(cmp.Or(cs.Options.Concurrency, cluster.MaxInFlight)))
	return &run{
		ChangeSet: cs, cluster: env.Cluster, conn: env.Cluster.Conn, report: env.Reporter, wantedBy: env.WantedBy,
		holder: &observe.Holder{Cluster: env.Cluster, IsOwn: cs.IsOwn}, journal: &Journal{}, slots: slots, prunesWebhook: cs.PrunesWebhook(),
	}
}

// step is a change under way. Only its own goroutine touches it while the graph runs.
type step struct {
	plan.Change
	run *run
	// awaiting says what a step that has begun and not ended is waiting for.
	awaiting string
	// earlier is the object as it was before this apply.
	earlier object.Object
	// displaced are the prunes that were brought forward for this step.
	displaced []*prune
	// retried says that a request was sent again, so that the first may have been carried out.
	retried atomic.Bool
	// dropped says that the server has warned of a field that it does not know.
	dropped bool
	// noting guards awaiting, as discovery reports from goroutines of its own.
	noting sync.Mutex
}

// begin logs what a step is doing, and keeps it for a timeout to report.
func (st *step) begin(verb string) {
	st.awaiting = verb
	st.run.report.Doing(st.Change, verb)
}

// note logs what a step is waiting for, and keeps it for a timeout to report.
func (st *step) note(what string) {
	st.noting.Lock()
	defer st.noting.Unlock()
	if what != st.awaiting {
		st.awaiting = what
		st.run.report.Progress(st.Change, what)
	}
}

func (st *step) Retrying(err error) {
	st.retried.Store(true)
	st.note("retrying: " + err.Error())
}

const serverWarningSummary = "Warnings from the API server"

func (st *step) ServerWarning(text string) {
	st.dropped = st.dropped || strings.HasPrefix(text, "unknown field")
	st.run.report.Warn(serverWarningSummary, st.Change, text)
}

// Error is the failure of an apply.
type Error struct {
	// Err joins what went wrong. It is the context's error if nothing did before that ended.
	Err error
	// Unfinished says what each other object was waiting for.
	Unfinished []*plan.ObjectError
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// waitError is a failure to become ready, as opposed to a failure to write.
type waitError struct{ error }

func (e waitError) Unwrap() error { return e.error }

// task wraps a step's work so that its errors name its object, and are explained.
func (r *run) task(st *step, work func(context.Context, schedule.Position) error) schedule.Task {
	r.steps = append(r.steps, st)
	return schedule.Task{
		Object: st.Subject(), Delete: st.Op == plan.Delete || st.Op == plan.Release, Stage: st.Stage,
		Run: func(ctx context.Context, at schedule.Position) error {
			err := work(cluster.Observe(ctx, st), at)
			if errors.Is(err, errHeldBack) || ctx.Err() != nil && err != nil {
				return err
			}
			if errors.Is(err, context.DeadlineExceeded) {
				err = fmt.Errorf("%w, by a timeout flag in raw_options, while %s", err, st.awaiting)
			}
			st.awaiting = ""
			if err == nil {
				return nil
			}
			failure := &plan.ObjectError{Change: st.Change, Err: err}
			if _, unready := errors.AsType[waitError](err); unready {
				failure.Reasons = r.explain(ctx, st, r.ShowValues).Reasons
			}
			return failure
		},
	}
}

func (r *run) execute(ctx context.Context, graph *schedule.Graph) error {
	err := graph.Run(ctx, func(err error) bool {
		if _, unready := errors.AsType[waitError](err); unready {
			return r.Options.OutlastFailedWait
		}
		return r.Options.OutlastFailedWrite || errors.Is(err, errHeldBack)
	})
	failures, failed := errors.AsType[schedule.Failures](err)
	if !failed {
		return err
	}
	if failures = slices.DeleteFunc(failures, func(err error) bool { return errors.Is(err, errHeldBack) }); len(failures) == 0 {
		return ctx.Err()
	}
	return failures
}

// diagnosisTime bounds the reads that explain a failure, which come after the deadline.
const diagnosisTime = 5 * time.Second

func (r *run) explain(ctx context.Context, st *step, withLogs bool) observe.Explanation {
	if st.Ref.Resource == "" || st.Live == nil {
		return observe.Explanation{}
	}
	ctx, cancel := context.WithTimeout(ctx, diagnosisTime)
	defer cancel()
	return r.cluster.Explain(ctx, st.Live, withLogs)
}

// failure adds to an error what each unfinished step was waiting for.
func (r *run) failure(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	waiting := slices.DeleteFunc(slices.Clone(r.steps), func(st *step) bool { return st.awaiting == "" })
	explained := waiting[:min(len(waiting), 20)]
	if errors.Is(ctx.Err(), context.Canceled) {
		// After Ctrl-C the user wants the prompt back, not an explanation.
		explained = nil
	}
	unfinished, _ := parallel.Collect(context.WithoutCancel(ctx), waiting, func(ctx context.Context, st *step) ([]*plan.ObjectError, error) {
		pending := &plan.ObjectError{Change: st.Change, Err: errors.New(st.awaiting)}
		if slices.Contains(explained, st) {
			pending.Reasons = r.explain(ctx, st, r.ShowValues).Reasons
		}
		return []*plan.ObjectError{pending}, nil
	})
	return &Error{Err: err, Unfinished: unfinished}
}

// limit applies a timeout flag of kapp's, if the user gave it. The resource's own timeout always holds.
func limit(ctx context.Context, timeout time.Duration) (context.Context, func()) {
	if timeout <= 0 {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, timeout)
}

// writing runs a write in one of the slots.
func (r *run) writing(ctx context.Context, write func(context.Context) error) error {
	if err := r.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer r.slots.Release(1)
	ctx, cancel := limit(ctx, r.Options.WriteTimeout)
	defer cancel()
	return write(ctx)
}
