package parallel

import (
	"context"
	"sync"
)

// Turn is a mutex that can be waited for with a context. The zero value is ready.
type Turn struct {
	once sync.Once
	held chan struct{}
}

// Take waits for the turn, which the caller gives back with release. A turn is not reentrant.
// Calling release more than once is harmless.
func (t *Turn) Take(ctx context.Context) (release func(), err error) {
	t.once.Do(func() { t.held = make(chan struct{}, 1) })
	// With both cases ready, select would pick one at random.
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case t.held <- struct{}{}:
		return sync.OnceFunc(func() { <-t.held }), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
