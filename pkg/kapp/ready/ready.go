// Package ready says whether a live object is ready, has failed or is still waiting, and why.
// It sends no request.
package ready

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// State is how far an object has come.
type State int

// The states.
const (
	Waiting State = iota
	Ready
	Failed
)

// Verdict is an object's state, with a reason unless it is ready.
type Verdict struct {
	State  State
	Reason string
	// Unblocks means that a wait rule lets the objects after this one start already.
	Unblocks bool
}

var done = Verdict{State: Ready}

func waitingf(format string, args ...any) Verdict {
	return Verdict{Reason: fmt.Sprintf(format, args...)}
}

// Subject is an object to judge, with all else that the verdict may depend on.
type Subject struct {
	Live object.Object
	// Manifest is what was asked for, if that is known.
	Manifest object.Object
	// Earlier is the object as it was before this apply, and Waited the time since. A failure that it already
	// had is not this apply's, whose other objects may have removed the cause.
	Earlier object.Object
	Waited  time.Duration
	// ToCompletion asks of a Pod that it ends.
	ToCompletion bool
	// Reports means that a controller is expected to give the object a status.
	Reports bool
	// ReplicaSets are a Deployment's own, if NeedsReplicaSets says so.
	ReplicaSets []object.Object
	// IgnoreFailingAPIs takes an APIService for ready although its server does not answer.
	IgnoreFailingAPIs bool
}

// Judge applies the app's own wait rule if one matches, or else the rule for its kind. That is kapp's, except for
// rollouts: kapp polls, while a watch also sees the states that a controller only passes through, and
// kapp's rules take some of those for ready.
func Judge(ctx context.Context, r *rules.Rules, s Subject) (Verdict, error) {
	if rollout, rolls := rollouts[s.Live.GroupKind()]; rolls && !s.Live.Terminating() && r.WaitRuleFor(s.Live) < 0 {
		return rollout(s), nil
	}
	if s.Live.GroupKind() == object.Job && s.isHalted("suspend") {
		return done, nil
	}
	state, err := r.Ready(ctx, s.Live, s.IgnoreFailingAPIs)
	switch {
	case err != nil:
		return Verdict{}, err
	case state.TerminallyFailed() && s.isUnchanged() && s.Waited < oldFailureGrace && !HasFailed(s.Live):
		return waitingf("it failed before this apply: %s", state.Message), nil
	case state.TerminallyFailed():
		return Verdict{State: Failed, Reason: cmp.Or(state.Message, "it failed")}, nil
	case !state.Done:
		return Verdict{Reason: cmp.Or(state.Message, "it is not ready"), Unblocks: state.UnblockChanges}, nil
	case s.Live.GroupKind() == object.Pod && s.ToCompletion && s.Live.Text("status", "phase") != "Succeeded":
		return waitingf("it has not ended"), nil
	case s.Live.GroupKind() == object.Pod && isBehind(s.Live, s.Live.Map("status")):
		return unobserved(s.Live), nil
	}
	return done, nil
}

// isHalted reports whether a field of the spec stops the object, as its manifest asks. One that a controller stops,
// as Kueue does a Job or OpenKruise a Deployment, is only waiting for its turn.
func (s Subject) isHalted(field string) bool {
	return s.Live.Get("spec", field) == true && (s.Manifest == nil || s.Manifest.Get("spec", field) == true)
}

// oldFailureGrace is how long a controller has to look again at an object that it had given up on.
const oldFailureGrace = 10 * time.Minute

// isUnchanged reports whether the object's conditions are still those that it had before this apply.
func (s Subject) isUnchanged() bool {
	earlier := s.Earlier.Get("status", "conditions")
	return s.Earlier.UID() == s.Live.UID() && earlier != nil && reflect.DeepEqual(earlier, s.Live.Get("status", "conditions"))
}

// isOld reports whether a condition is just as it was before this apply.
func (s Subject) isOld(condition string) bool {
	return s.Earlier != nil && reflect.DeepEqual(s.Earlier.Condition(condition), s.Live.Condition(condition))
}

// HasFailed reports whether the object is a Job or a Pod that has ended in failure, which nothing undoes.
func HasFailed(live object.Object) bool {
	return live.GroupKind() == object.Job && live.Condition("Failed").Text("status") == "True" ||
		live.GroupKind() == object.Pod && live.Text("status", "phase") == "Failed"
}

// isBehind reports whether a status or a condition says that it is about an earlier generation of the object.
func isBehind(live, report object.Object) bool {
	observed, reports := report.Int("observedGeneration")
	return reports && observed < count(live, "metadata", "generation")
}

func unobserved(live object.Object) Verdict {
	return waitingf("waiting for its controller to observe generation %d", count(live, "metadata", "generation"))
}

// count reads a number that the server leaves out when it is zero.
func count(obj object.Object, keys ...string) int64 {
	n, _ := obj.Int(keys...)
	return n
}

// Expires reports whether the object is a Job that succeeded, and that Kubernetes will delete.
func Expires(live object.Object) bool {
	return live.GroupKind() == object.Job && live.Get("spec", "ttlSecondsAfterFinished") != nil &&
		live.Condition("Complete").Text("status") == "True"
}
