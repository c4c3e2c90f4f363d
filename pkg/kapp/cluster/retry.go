package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Backoff spaces out attempts, from 20 ms up to Max. The zero value goes up to 2 s.
type Backoff struct {
	Max   time.Duration
	delay time.Duration
}

// Wait pauses before the next attempt, for no less than atLeast.
func (b *Backoff) Wait(ctx context.Context, atLeast time.Duration) error {
	if b.Max == 0 {
		b.Max = 2 * time.Second
	}
	b.delay = min(max(b.delay*3/2, 20*time.Millisecond), b.Max)
	jitter := rand.N(b.delay/4 + 1)
	return sleep(ctx, max(b.delay-jitter, atLeast))
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

type patienceKey struct{}

// WithPatience sets how long requests keep trying a server that has never answered. Without it they
// try once: such a server is more likely misconfigured than starting.
func WithPatience(ctx context.Context, patience time.Duration) context.Context {
	return context.WithValue(ctx, patienceKey{}, patience)
}

// optionalRetries tells a broken API from a transient failure.
const optionalRetries = 3

// do sends the request until it succeeds, is refused, or ctx ends. A write may land twice; callers see
// that as a conflict, or as NotFound after a delete.
func (c *Conn) do(ctx context.Context, r request) ([]byte, error) {
	var backoff Backoff
	var last error
	patience, _ := ctx.Value(patienceKey{}).(time.Duration)
	for start, failures := time.Now(), 0; ; {
		if err := c.knownOutage(patience); err != nil {
			return nil, err
		}
		body, err := c.send(ctx, r)
		switch {
		case err == nil:
			return body, nil
		case ctx.Err() != nil:
			return nil, gaveUp(ctx, last)
		case apierrors.IsUnauthorized(err) && !apierrors.IsUnauthorized(last):
			// After a 401 an exec plugin is run again, so the next attempt may have new credentials.
		case !retryable(err), r.final != nil && r.final(err):
			return nil, err
		case !c.reached.Load() && time.Since(start) >= patience:
			c.noteOutage(err, patience)
			return nil, err
		case r.optional && isFailing(r, err):
			if failures++; failures > optionalRetries {
				return nil, err
			}
		}
		last = err
		if observer, ok := ctx.Value(observerKey{}).(Observer); ok {
			observer.Retrying(err)
		}
		seconds, _ := apierrors.SuggestsClientDelay(err)
		if r.optional && IsServerFailure(err) {
			seconds = 0
		}
		if backoff.Wait(ctx, time.Duration(seconds)*time.Second) != nil {
			return nil, gaveUp(ctx, last)
		}
	}
}

func gaveUp(ctx context.Context, last error) error {
	if last == nil {
		return ctx.Err()
	}
	return fmt.Errorf("%w while retrying: %w", ctx.Err(), last)
}

func cacheFilling(err error) bool {
	return apierrors.IsTooManyRequests(err) && Says(err, "storage is (re)initializing")
}

// isFailing reports whether an error counts against an optional request. A list outlasts a failing gateway,
// which would otherwise hide the objects of an API that works.
func isFailing(r request, err error) bool {
	if isList := r.query.Has("limit"); isList && statusOf(err).Reason == reasonGateway {
		return false
	}
	return IsServerFailure(err) || cacheFilling(err) || apierrors.IsForbidden(err)
}

// isUnresponsive reports whether the server has already waited in vain, for a webhook or for its own time limit.
func isUnresponsive(err error) bool {
	return apierrors.IsTimeout(err) || IsUnanswered(err)
}

// retryable reports whether the same request may succeed later.
func retryable(err error) bool {
	if _, ok := errors.AsType[*UnreachableError](err); ok {
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		return !untrusted && !Says(err, "getting credentials", "remote error: tls", "HTTP response to HTTPS client")
	}
	switch {
	case IsDenied(err):
		return false
	case apierrors.IsForbidden(err):
		// Admission refuses these until a controller has caught up with a new namespace.
		return Says(err, "status unknown for quota", `serviceaccount "default" not found`, "not yet ready to handle request")
	case IsServerFailure(err):
		return !Says(err, "request is too large", "larger than max", "range is full")
	}
	return apierrors.IsTooManyRequests(err)
}
