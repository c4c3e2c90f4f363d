package apply

import (
	"context"
	"sync"
)

// gate opens once a number of steps have passed it, and stays shut if one of them fails.
type gate struct {
	mu      sync.Mutex
	left    int
	failed  bool
	settled chan struct{}
}

func newGate(steps int) *gate {
	g := &gate{left: steps + 1, settled: make(chan struct{})}
	g.pass(true)
	return g
}

func (g *gate) pass(succeeded bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.left == 0 {
		return
	}
	g.left--
	if !succeeded {
		g.left, g.failed = 0, true
	}
	if g.left == 0 {
		close(g.settled)
	}
}

// await reports whether the gate has opened.
func (g *gate) await(ctx context.Context) bool {
	select {
	case <-g.settled:
		return !g.failed
	case <-ctx.Done():
		return false
	}
}
