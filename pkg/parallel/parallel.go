// Package parallel runs work on goroutines that are always joined and whose panics become errors.
// kapp's packages panic on some input, and a panic would end every resource in the run.
package parallel

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Do runs the tasks at once. The first error cancels the rest.
func Do(ctx context.Context, tasks ...func(context.Context) error) error {
	return each(ctx, len(tasks), len(tasks), func(ctx context.Context, i int) error { return tasks[i](ctx) })
}

// Compute calls fn with each index below n, on all cores.
func Compute(ctx context.Context, n int, fn func(i int) error) error {
	return each(ctx, Cores(), n, func(_ context.Context, i int) error { return fn(i) })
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
	return slices.Concat(parts...), err
}

// All calls fn with each index below n, at most limit at once. No error cancels the rest, so the errors,
// which it returns by index, do not depend on timing. A call that ctx has prevented has ctx's error.
func All(ctx context.Context, limit, n int, fn func(i int) error) []error {
	errs := make([]error, n)
	// With no error and no deadline of its own, each has nothing to report.
	_ = each(context.WithoutCancel(ctx), limit, n, func(_ context.Context, i int) error {
		if errs[i] = ctx.Err(); errs[i] == nil {
			errs[i] = Safely(func() error { return fn(i) })
		}
		return nil
	})
	return errs
}

// Cores is the limit for work that does not wait.
func Cores() int { return runtime.GOMAXPROCS(0) }

func each(ctx context.Context, limit, n int, fn func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	// Workers take one index after another, as a goroutine for each would have to grow its stack anew.
	var next atomic.Int64
	for range min(limit, n) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := Safely(func() error { return fn(ctx, i) }); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
