package kapp

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/apply"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/schedule"
)

// Error is the failure of a verb. It has no cause to unwrap, as that may quote a secret.
type Error struct {
	// Refused means that the user has something to resolve, as opposed to the cluster.
	Refused bool
	// Certain means that nothing else in the same run can resolve it.
	Certain bool
	// TimedOut means that the operation's own time ran out.
	TimedOut bool
	// Reason is about the app as a whole, and may be empty.
	Reason string
	// Failed are the objects that went wrong, and Unfinished those that were still awaited.
	Failed, Unfinished []Problem
}

func (e *Error) Error() string { return cmp.Or(e.Reason, "the operation failed") }

// Problem is what is wrong with one object.
type Problem struct {
	Key, Message string
	// Reasons are what its conditions, pods and events say.
	Reasons []string
	Cause   Cause
	// Changed names the fields that the plan changed, as the server often names only a parent such as spec.
	Changed string
}

// Cause is a kind of problem that the user can be told a remedy for.
type Cause int

// The causes.
const (
	Other Cause = iota
	ImmutableField
	// ImmutableData is an immutable field of an object that must not be replaced.
	ImmutableData
	UnknownField
	MissingNamespace
)

func causeOf(failure *plan.ObjectError) Cause {
	switch apply.AnswerOf(failure.Err).Objection {
	case plan.Immutable:
		if failure.Change.IsPatch() {
			// Only its owner can replace the object.
			return Other
		}
		if !plan.Replaceable(failure.Change) {
			return ImmutableData
		}
		return ImmutableField
	case plan.UnknownField:
		return UnknownField
	case plan.NoNamespace:
		return MissingNamespace
	default:
		return Other
	}
}

// plainly has the user's words for the context package's.
var plainly = strings.NewReplacer(context.DeadlineExceeded.Error(), "timed out", context.Canceled.Error(), "interrupted")

func (r *reporter) failure(ctx context.Context, err error) *Error {
	e := &Error{TimedOut: errors.Is(ctx.Err(), context.DeadlineExceeded)}
	if failed, is := errors.AsType[*apply.Error](err); is {
		for _, pending := range failed.Unfinished {
			e.Unfinished = append(e.Unfinished, r.problem(pending))
		}
		err = failed.Err
	}
	causes := []error{err}
	if joined, is := err.(schedule.Failures); is { //nolint:errorlint // Only a graph's own list is taken apart.
		causes = joined
	}
	for _, err := range causes {
		if failure, is := errors.AsType[*plan.ObjectError](err); is {
			e.Failed = append(e.Failed, r.problem(failure))
		} else if !e.TimedOut || err.Error() != ctx.Err().Error() {
			e.Reason = r.masker.Clean(plainly.Replace(err.Error()))
		}
	}
	if refusal, is := errors.AsType[*plan.RefusalError](err); is {
		e.Refused = true
		for _, key := range slices.Sorted(maps.Keys(refusal.Objects)) {
			e.Failed = append(e.Failed, Problem{Key: key, Message: r.masker.Clean(refusal.Objects[key])})
		}
	}
	return e
}

func (r *reporter) problem(failure *plan.ObjectError) Problem {
	c := failure.Change
	p := Problem{Key: c.Key, Message: r.masker.About(c.Subject(), plainly.Replace(failure.Err.Error())), Cause: causeOf(failure)}
	for _, reason := range failure.Reasons {
		p.Reasons = append(p.Reasons, r.masker.About(c.Subject(), reason))
	}
	if c.Before != nil && c.Before.Revision != c.Entry.Revision {
		p.Changed = c.Entry.Changed
	}
	return p
}
