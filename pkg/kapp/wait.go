package kapp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	ctlres "carvel.dev/kapp/pkg/kapp/resources"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ready"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// longWait is how often a wait that goes on says why.
const longWait = 10 * time.Second

func (s *session) backoff(flag string, interval time.Duration) cluster.Backoff {
	if s.flags.Given(flag) {
		return cluster.Backoff{Max: interval}
	}
	return cluster.Backoff{}
}

func (s *session) waits(obj object.Object) bool {
	return s.flags.ApplyFlags.Wait && !obj.Annotations().Has(object.DisableWait)
}

// until waits on one object within kapp's timeout flags, and keeps saying what for. check returns "" when done.
func (s *session) until(ctx context.Context, st *step, f cluster.Follow, known object.Object, check func(cluster.Event) (string, error)) error {
	options := s.flags.ApplyFlags.WaitingChangesOpts
	ctx, cancel := s.limit(ctx, "wait-timeout", options.Timeout)
	defer cancel()
	ctx, cancel = s.limit(ctx, "wait-resource-timeout", options.ResourceTimeout)
	defer cancel()

	f.Ref, f.Interval = st.ref, s.backoff("wait-check-interval", options.CheckInterval).Max
	start := time.Now()
	reported := start
	err := s.conn.Until(ctx, f, known, func(event cluster.Event) (bool, error) {
		what, err := check(event)
		if what == "" || err != nil {
			return true, err
		}
		s.waiting(st, what)
		if s.Progress != nil && time.Since(reported) > longWait {
			reported = time.Now()
			s.logf("%s: after %s, still %s%s", st.key, time.Since(start).Round(time.Second), s.masker.About(st.subject(), what), s.reasons(ctx, st))
		}
		return false, nil
	})
	if err != nil {
		return waitError{err}
	}
	return nil
}

// settled reports whether an unchanged object needs nothing. An unready one is waited for, as kapp does.
func (d *deployment) settled(ctx context.Context, st *step) bool {
	if d.lacksChecksum(ctx, st) {
		return false
	}
	if st.live == nil || !d.waits(st.manifest) {
		return true
	}
	verdict, err := ready.Judge(ctx, d.rules, ready.Subject{Live: st.live, IgnoreFailingAPIs: d.flags.ResourceTypesFlags.IgnoreFailingAPIServices})
	return err == nil && verdict.State == ready.Ready
}

func (d *deployment) awaitReady(ctx context.Context, st *step, unblock func()) error {
	if st.live == nil || !d.waits(st.manifest) {
		return nil
	}
	err := d.until(ctx, st, cluster.Follow{}, st.live, func(event cluster.Event) (string, error) {
		if event.Object != nil {
			st.live = event.Object
		}
		if st.entry.Expires = expires(st.live); st.entry.Expires {
			return "", nil
		}
		verdict, err := d.judge(ctx, st)
		switch {
		case err != nil:
			return "", err
		case verdict.State == ready.Failed:
			return "", errors.New(verdict.Reason)
		case verdict.State == ready.Ready:
			return "", nil
		case event.Object == nil && st.live.Get("spec", "ttlSecondsAfterFinished") != nil:
			d.warn("A Job expired before its result was seen", "%s will run again at the next apply.", st.key)
			return "", nil
		case event.Deleted:
			return "", errors.New("it was deleted before it became ready")
		case verdict.Unblocks:
			unblock()
		}
		return "waiting: " + verdict.Reason, nil
	})
	if err == nil {
		d.logf("%s: ready", st.key)
	}
	return err
}

func (d *deployment) judge(ctx context.Context, st *step) (ready.Verdict, error) {
	subject := ready.Subject{Live: st.live, IgnoreFailingAPIs: d.flags.ResourceTypesFlags.IgnoreFailingAPIServices}
	if ready.NeedsReplicaSets(st.live) {
		list, err := d.conn.List(ctx, cluster.Query{
			Type: object.ReplicaSets, Namespace: st.ref.Namespace, Labels: ctlres.NewAssociationLabel(st.live.Resource()).AsSelector().String(),
		})
		if err != nil {
			return ready.Verdict{}, err
		}
		subject.ReplicaSets = list.Items
	}
	return ready.Judge(ctx, d.rules, subject)
}

func (d *deployment) awaitExistence(ctx context.Context, st *step) error {
	return d.until(ctx, st, cluster.Follow{}, nil, func(event cluster.Event) (string, error) {
		if event.Deleted {
			return "waiting for it to exist", nil
		}
		st.live = event.Object
		return "", nil
	})
}

func (s *session) awaitGone(ctx context.Context, st *step, lingering object.Object) error {
	return s.until(ctx, st, cluster.Follow{Detail: cluster.MetadataOnly}, lingering, func(event cluster.Event) (string, error) {
		if event.Deleted || event.Object.UID() != lingering.UID() {
			return "", nil
		}
		return waitingForDeletion(event.Object), nil
	})
}

func waitingForDeletion(obj object.Object) string {
	if finalizers := obj.Finalizers(); len(finalizers) > 0 {
		return fmt.Sprintf("waiting for its deletion, held by the finalizers %s", strings.Join(finalizers, ", "))
	}
	return "waiting for its deletion"
}
