package parallel

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPanicGivesItsStackAndNoMessage(t *testing.T) {
	pin := 73519462
	for name, fail := range map[string]func(int) error{
		"a text":        func(int) error { panic(fmt.Sprint(pin)) },
		"an error":      func(int) error { panic(fmt.Errorf("%d", pin)) },
		"the runtime's": func(int) error { return []error{}[pin] },
	} {
		for _, err := range []error{
			Safely(func() error { return fail(0) }),
			Compute(t.Context(), 3, fail),
			All(t.Context(), 2, 3, fail)[2],
		} {
			require.ErrorContains(t, err, "parallel_test.go", name)
			assert.NotContains(t, fmt.Sprintf("%v %+v", err, errors.Unwrap(err)), fmt.Sprint(pin), name)
		}
	}
}

func TestAllKeepsEveryErrorInItsPlace(t *testing.T) {
	errs := All(t.Context(), 3, 100, func(i int) error { return fmt.Errorf("%d", i) })
	require.Len(t, errs, 100)
	for i, err := range errs {
		assert.EqualError(t, err, fmt.Sprint(i))
	}
}

func TestAllStartsNothingOnceCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	errs := All(ctx, 1, 2, func(int) error { cancel(); return nil })
	assert.Equal(t, []error{nil, context.Canceled}, errs)
}

func TestDoRunsItsTasksAtOnceAndTheFirstErrorCancelsThem(t *testing.T) {
	var started sync.WaitGroup
	started.Add(2)
	waits := func(ctx context.Context) error { started.Done(); <-ctx.Done(); return ctx.Err() }
	fails := func(context.Context) error { started.Wait(); return assert.AnError }
	assert.Equal(t, assert.AnError, Do(t.Context(), waits, waits, fails))
}
