// Package parallel runs work on goroutines that are always joined and whose panics become errors.
// kapp's packages panic on some input, and a panic would end every resource in the run.
package parallel

import (
	"context"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Safely calls fn and returns a panic as an error.
func Safely(fn func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kapp stopped on this input: %v", cause)
		}
	}()
	return fn()
}

// Do runs the tasks at once. The first error cancels the rest.
func Do(ctx context.Context, tasks ...func(context.Context) error) error {
	return each(ctx, -1, len(tasks), func(ctx context.Context, i int) error { return tasks[i](ctx) })
}

// Compute calls fn with each index below n, on all cores.
func Compute(ctx context.Context, n int, fn func(i int) error) error {
	return each(ctx, runtime.GOMAXPROCS(0), n, func(_ context.Context, i int) error { return fn(i) })
}

// Each calls fn with each item, for work that mostly waits on the network.
func Each[T any](ctx context.Context, items []T, fn func(context.Context, T) error) error {
	return each(ctx, 128, len(items), func(ctx context.Context, i int) error { return fn(ctx, items[i]) })
}

// Collect is Each with the results joined, in the order of the items.
func Collect[T, R any](ctx context.Context, items []T, fn func(context.Context, T) ([]R, error)) ([]R, error) {
	parts := make([][]R, len(items))
	err := each(ctx, 128, len(items), func(ctx context.Context, i int) (err error) {
		parts[i], err = fn(ctx, items[i])
		return err
	})
	var all []R
	for _, part := range parts {
		all = append(all, part...)
	}
	return all, err
}

func each(ctx context.Context, limit, n int, fn func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for i := range n {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return Safely(func() error { return fn(ctx, i) })
		})
	}
	return group.Wait()
}
