package cluster

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// Sweep returns the metadata of all objects with a label, by type. Types whose API is broken are left
// out. Where the user may not list a type across the cluster, it looks in the fallback namespaces.
func (c *Conn) Sweep(ctx context.Context, label object.Label, fallbackNamespaces []string) ([]Result, error) {
	shared, err := c.sweepTogether(ctx, label)
	if err != nil {
		return nil, err
	}
	results, err := parallel.Collect(ctx, shared, func(ctx context.Context, result Result) ([]Result, error) {
		result.Query.Labels = label.Selector()
		if result.Forbidden {
			return c.retryIn(ctx, result.Query, fallbackNamespaces)
		}
		return []Result{result}, nil
	})
	for i := range results {
		// Some aggregated APIs ignore selectors, too.
		results[i].List.Items = slices.DeleteFunc(slices.Clone(results[i].List.Items),
			func(item object.Object) bool { return !label.On(item.Labels()) })
	}
	return results, err
}

// listEveryType lists the types that discovery names. Lists of the usual ones start before it answers, and
// those that it then does not name are dropped, whatever has become of them.
func (c *Conn) listEveryType(ctx context.Context, selector string) (results []Result, _ error) {
	search := func(ctx context.Context, t object.Type) ([]Result, error) {
		optional := !object.BuiltIn(t.GroupKind())
		results, err := c.Search(ctx, Query{Type: t, Labels: selector, Detail: MetadataOnly, Optional: optional}, nil)
		if optional && IsBroken(err) {
			return nil, nil
		}
		return results, err
	}
	guessing, stopGuessing := context.WithCancel(ctx)
	defer stopGuessing()
	guesses := map[schema.GroupKind]func() ([]Result, error){}
	for _, t := range usualTypes() {
		guesses[t.GroupKind()] = sync.OnceValues(func() ([]Result, error) { return search(guessing, t) })
	}
	err := parallel.Do(ctx,
		func(ctx context.Context) error {
			return parallel.Each(ctx, usualTypes(), func(_ context.Context, t object.Type) error {
				_, _ = guesses[t.GroupKind()]()
				return nil
			})
		},
		func(ctx context.Context) error {
			defer stopGuessing()
			catalog, err := c.Catalog(ctx, time.Time{})
			if err != nil {
				return err
			}
			results, err = parallel.Collect(ctx, catalog.Sweepable(), func(ctx context.Context, t object.Type) ([]Result, error) {
				guess, guessed := guesses[t.GroupKind()]
				if !guessed {
					return search(ctx, t)
				}
				defer context.AfterFunc(ctx, stopGuessing)()
				return guess()
			})
			return err
		})
	return results, err
}
