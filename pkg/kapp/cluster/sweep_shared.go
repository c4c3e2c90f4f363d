package cluster

import (
	"context"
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
	turn parallel.Mutex
	// due is when the next sweep stops waiting for company. It belongs to whoever has the turn.
	due time.Time

	mu      sync.Mutex
	waiting []*sweep
	// deletions counts those under way, and lastEnd is when one last ended.
	deletions int
	lastEnd   time.Time
}

type sweep struct {
	label object.Label
	// results is set, by whoever has the turn, once the sweep has been made.
	results []Result
}

// Terraform starts another app shortly after each one ends, and each would get a sweep of its own. So a sweep
// waits for the deletions under way, but only until a few times the last one's duration has passed.
const (
	gapFactor  = 4
	longestGap = 500 * time.Millisecond
	succession = 15 * time.Millisecond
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

func (s *sweeps) expectsCompany() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Now().Before(s.due) && (len(s.waiting) < s.deletions || time.Since(s.lastEnd) < succession)
}

// gather takes those who wait with the same label key as own.
func (s *sweeps) gather(ctx context.Context, own *sweep) ([]*sweep, error) {
	for s.expectsCompany() {
		if err := sleep(ctx, succession/3); err != nil {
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

func (c *Conn) sweepTogether(ctx context.Context, label object.Label) ([]Result, error) {
	own := &sweep{label: label}
	c.sweeps.mu.Lock()
	c.sweeps.waiting = append(c.sweeps.waiting, own)
	c.sweeps.mu.Unlock()

	release, err := c.sweeps.turn.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	if own.results != nil {
		return own.results, nil
	}
	// Others join while the connection opens.
	c.Connect(ctx)
	if err := c.dial.await(ctx); err != nil {
		return nil, err
	}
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
	c.sweeps.due = time.Now().Add(min(gapFactor*time.Since(start), longestGap))
	for _, member := range batch {
		member.results = results
	}
	return results, nil
}
