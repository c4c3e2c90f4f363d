package apply

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ready"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// longWait is how often a wait that goes on says why.
const longWait = 10 * time.Second

// until waits on one object within kapp's timeout flags, and keeps saying what for. check returns "" when done.
func (r *run) until(ctx context.Context, st *step, detail cluster.Detail, known object.Object, check func(cluster.Event) (string, error)) error {
	ctx, cancel := limit(ctx, r.Options.WaitTimeout)
	defer cancel()
	ctx, cancel = limit(ctx, r.Options.ObjectWaitTimeout)
	defer cancel()
	start := time.Now()
	reported := start
	follow := cluster.Follow{Ref: st.Ref, Detail: detail, Interval: r.Options.WaitInterval}
	err := r.conn.Until(ctx, follow, known, func(event cluster.Event) (bool, error) {
		what, err := check(event)
		if what == "" || err != nil {
			return true, err
		}
		st.note(what)
		if time.Since(reported) > longWait {
			reported = time.Now()
			lines := append([]string{fmt.Sprintf("after %s, still %s", time.Since(start).Round(time.Second), what)}, r.explain(ctx, st, false).Reasons...)
			r.report.Progress(st.Change, strings.Join(lines, "\n      "))
		}
		return false, nil
	})
	if err != nil {
		return waitError{err}
	}
	return nil
}

// settled reports whether an unchanged object needs nothing. An unready one is waited for, as kapp does.
func (r *run) settled(ctx context.Context, st *step) bool {
	if corrections, _ := r.Corrections(ctx, st.Change); corrections != nil {
		return false
	}
	if st.Live == nil || !r.Awaits(st.Manifest) {
		return true
	}
	verdict, err := ready.Judge(ctx, r.Rules, ready.Subject{Live: st.Live, Manifest: st.Manifest, IgnoreFailingAPIs: r.Options.IgnoreFailingAPIs})
	return err == nil && verdict.State == ready.Ready
}

func (r *run) awaitReady(ctx context.Context, st *step, unblock func()) error {
	// Helm waits for a hook even when it waits for nothing else.
	awaited := r.Awaits(st.Manifest) || st.Event != "" && !st.Manifest.Annotations().Has(object.DisableWait)
	if st.Live == nil || !awaited {
		return nil
	}
	start := time.Now()
	nextLook := firstLook
	err := r.until(ctx, st, cluster.Whole, st.Live, func(event cluster.Event) (string, error) {
		if event.Object != nil {
			st.Live = event.Object
		}
		if st.Entry.Expires = ready.Expires(st.Live); st.Entry.Expires {
			return "", nil
		}
		verdict, err := r.judge(ctx, st, time.Since(start))
		switch {
		case err != nil, verdict.State == ready.Ready:
			return "", err
		case verdict.State == ready.Failed:
			return "", errors.New(verdict.Reason)
		case event.Object == nil && st.Event == "" && st.Live.Get("spec", "ttlSecondsAfterFinished") != nil:
			r.report.Warn("A Job expired before its result was seen", plan.Change{}, st.Key+" will run again at the next apply.")
			return "", nil
		case event.Deleted:
			return "", errors.New("it was deleted before it became ready")
		case verdict.Unblocks:
			unblock()
		}
		if waited := time.Since(start); waited > nextLook && object.IsWorkload(st.Ref.GroupKind()) {
			nextLook = waited + min(waited, longWait)
			if err := r.lookAtPods(ctx, st); err != nil {
				return "", err
			}
		}
		return "waiting: " + verdict.Reason, nil
	})
	if err == nil {
		st.begin("ready")
	}
	return err
}

// firstLook is how long a workload is waited for before its pods are looked at.
const firstLook = time.Second

// lookAtPods fails a workload whose pods are certain never to start, and makes room for those that lack it.
func (r *run) lookAtPods(ctx context.Context, st *step) error {
	explanation := r.explain(ctx, st, false)
	if r.rollingBack && r.unstick(ctx, st, explanation.Pods) {
		return nil
	}
	if reason := ready.Hopeless(st.Live, explanation.Pods); reason != "" {
		return errors.New(reason)
	}
	said := errors.New(strings.Join(explanation.Reasons, "\n"))
	var err error
	switch {
	case cluster.Says(said, podSecurityRefusal):
		// The event may be about an earlier template, or earlier rules.
		objection := AnswerOf(r.tryPod(ctx, st.Live, false)).Objection
		if objection == plan.PodSecurity || objection == plan.Unauthorized && st.earlier == nil {
			return errors.New("its pods are refused by Pod Security")
		}
	case cluster.Says(said, quotaRefusal) && len(explanation.Pods) == 0:
		_, err = r.makeRoom(ctx, st, plan.Answer{Objection: plan.OverQuota})
	case cluster.Says(said, placeRefusals...):
		_, err = r.makeRoom(ctx, st, plan.Answer{Objection: plan.Allocated})
	}
	return err
}

func (r *run) judge(ctx context.Context, st *step, waited time.Duration) (_ ready.Verdict, err error) {
	subject := ready.Subject{
		Live: st.Live, Manifest: st.Manifest, Earlier: st.earlier, Waited: waited,
		ToCompletion: st.Event != "", IgnoreFailingAPIs: r.Options.IgnoreFailingAPIs,
	}
	if ready.NeedsReplicaSets(st.Live) {
		if subject.ReplicaSets, err = r.cluster.Selected(ctx, st.Live, object.ReplicaSets); err != nil {
			return ready.Verdict{}, err
		}
	}
	return ready.Judge(ctx, r.Rules, subject)
}

func (r *run) awaitExistence(ctx context.Context, st *step) error {
	return r.awaitLive(ctx, st, func(object.Object) (string, error) { return "", nil })
}

// awaitLive waits for a step's object to exist, and then until check returns "".
func (r *run) awaitLive(ctx context.Context, st *step, check func(object.Object) (string, error)) error {
	return r.until(ctx, st, cluster.Whole, st.Live, func(event cluster.Event) (string, error) {
		if event.Deleted {
			return "waiting for it to exist", nil
		}
		st.Live = event.Object
		return check(st.Live)
	})
}

// awaitGone waits for the end of an object that is being deleted, if there is one.
func (r *run) awaitGone(ctx context.Context, st *step, lingering object.Object) error {
	if lingering == nil {
		return nil
	}
	return r.until(ctx, st, cluster.MetadataOnly, lingering, func(event cluster.Event) (string, error) {
		if event.Deleted || event.Object.UID() != lingering.UID() {
			return "", nil
		}
		return ready.Deletion(event.Object), nil
	})
}
