package parallel

import (
	"context"
	"sync"
)

// Mutex is a lock that can be waited for with a context. The zero value is ready.
type Mutex struct {
	once sync.Once
	held chan struct{}
}

// Lock waits for the mutex, which the caller gives back with release. It is not reentrant.
// Calling release more than once is harmless.
func (m *Mutex) Lock(ctx context.Context) (release func(), err error) {
	m.once.Do(func() { m.held = make(chan struct{}, 1) })
	// With both cases ready, select would pick one at random.
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case m.held <- struct{}{}:
		return sync.OnceFunc(func() { <-m.held }), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
