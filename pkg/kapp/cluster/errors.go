package cluster

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// UnreachableError means that a request got no answer.
type UnreachableError struct {
	Server string
	Err    error
}

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("the cluster at %s is unreachable: %v", e.Server, e.Err)
}

func (e *UnreachableError) Unwrap() error { return e.Err }

func (c *Conn) unreachable(err error) error {
	// url.Error repeats the address, which may hold credentials.
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return &UnreachableError{Server: c.Server(), Err: err}
}

// statusOf returns what the server said of a failure, or the zero Status.
func statusOf(err error) metav1.Status {
	if failure, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return failure.ErrStatus
	}
	return metav1.Status{}
}

// IsServerFailure reports whether the server or one of its webhooks failed or timed out, which says nothing about
// whether the request was right.
func IsServerFailure(err error) bool {
	return statusOf(err).Code >= http.StatusInternalServerError && !IsDenied(err)
}

// Says reports whether an error's text has any of the phrases, for causes that have no status reason of their own.
func Says(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

// IsDenied reports whether an admission webhook or policy refused the request. They choose their own status
// code, so this comes before any reading of it.
func IsDenied(err error) bool {
	return Says(err, "denied the request", "denied request")
}

// IsUnanswered reports whether the server turned a write away because a webhook did not answer.
func IsUnanswered(err error) bool { return IsServerFailure(err) && Says(err, "failed calling webhook") }

// IsNotFound reports whether the API server itself said NotFound. A bare 404 may be a proxy's, or mean that
// the API version is not served, and says nothing about the object.
func IsNotFound(err error) bool {
	status := statusOf(err)
	return status.Reason == metav1.StatusReasonNotFound && status.Details != nil && status.Details.Name != "" && !IsDenied(err)
}

// IsNotServed reports whether the server has no such resource type.
func IsNotServed(err error) bool {
	return apierrors.IsNotFound(err) && !IsNotFound(err) && !IsDenied(err)
}

// IsConflict reports whether a write lost a race with another, and has to be worked out again.
func IsConflict(err error) bool {
	return (apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)) && !IsDenied(err)
}

// IsUnknownField reports whether the server refused a write because it has fields that the server does not know.
func IsUnknownField(err error) bool {
	return apierrors.IsBadRequest(err) && Says(err, "strict decoding error")
}
