package cluster

import (
	"context"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// sweeps lets apps that are deleted together share their lists of every type, which are most of the
// requests of a destroy. A sweep serves only those who asked before it began.
type sweeps struct {
	// leader is held by the app that lists for the others.
	leader parallel.Mutex
	// deadline is when the next sweep stops waiting for more apps. Only the leader uses it.
	deadline time.Time

	mu      sync.Mutex
	waiting []*sweep
	// deletions counts those under way, and lastEnd is when one last ended.
	deletions int
	lastEnd   time.Time
}

type sweep struct {
	label object.Label
	// results is set, by the leader, once the sweep has been made.
	results []Result
}

// Terraform starts another app shortly after each one ends, and each would get a sweep of its own. So a sweep
// waits for the deletions under way, but only until a few times the last one's duration has passed.
// That saves a quarter of the requests, and 7% of the time, of destroying twenty guestbooks.
const (
	gapFactor  = 4
	longestGap = 500 * time.Millisecond
	startDelay = 15 * time.Millisecond
)

// Deleting tells sweeps that an app is being deleted, until done is called.
func (c *Conn) Deleting() (done func()) {
	s := &c.sweeps
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deletions++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.deletions, s.lastEnd = s.deletions-1, time.Now()
	}
}

func (s *sweeps) expectsMore() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Now().Before(s.deadline) && (len(s.waiting) < s.deletions || time.Since(s.lastEnd) < startDelay)
}

// gather takes those who wait with the same label key as own.
func (s *sweeps) gather(ctx context.Context, own *sweep) ([]*sweep, error) {
	for s.expectsMore() {
		if err := sleep(ctx, startDelay/3); err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	batch := []*sweep{own}
	s.waiting = slices.DeleteFunc(s.waiting, func(other *sweep) bool {
		if other != own && other.label.Key == own.label.Key {
			batch = append(batch, other)
		}
		return other.label.Key == own.label.Key
	})
	return batch, nil
}

// connectLimit bounds the wait for a connection, whose failure is left for the next request to meet.
const connectLimit = 5 * time.Second

// connect returns once the connection is open. Apps that start meanwhile then join the first sweep, which saves
// 7% of destroying twenty guestbooks.
func (c *Conn) connect(ctx context.Context) {
	if c.reached.Load() {
		return
	}
	opening, opened := context.WithTimeout(ctx, connectLimit)
	go func() {
		defer opened()
		traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { opened() }})
		_, _ = c.send(traced, request{method: http.MethodGet, path: "/version", accept: plainJSON})
	}()
	<-opening.Done()
}

func (c *Conn) sweepTogether(ctx context.Context, label object.Label) ([]Result, error) {
	own := &sweep{label: label}
	c.sweeps.mu.Lock()
	c.sweeps.waiting = append(c.sweeps.waiting, own)
	c.sweeps.mu.Unlock()

	release, err := c.sweeps.leader.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	if own.results != nil {
		return own.results, nil
	}
	c.connect(ctx)
	batch, err := c.sweeps.gather(ctx, own)
	if err != nil {
		return nil, err
	}
	var values []string
	for _, member := range batch {
		values = append(values, member.label.Value)
	}
	selector, err := labels.NewRequirement(label.Key, selection.In, values)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	results, err := c.listEveryType(ctx, selector.String())
	if err != nil {
		// The others find no results, and sweep for themselves.
		return nil, err
	}
	c.sweeps.deadline = time.Now().Add(min(gapFactor*time.Since(start), longestGap))
	for _, member := range batch {
		member.results = results
	}
	return results, nil
}
