package cluster

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// Label is a label's key and value.
type Label struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Selector selects objects that have the label.
func (l Label) Selector() string { return labels.Set{l.Key: l.Value}.String() }

// On reports whether the labels include this one.
func (l Label) On(labels object.Object) bool { return labels[l.Key] == l.Value }

// Sweep returns the metadata of all objects with a label, by type. Types whose API is broken are left
// out. Where the user may not list a type across the cluster, it looks in the fallback namespaces.
func (c *Conn) Sweep(ctx context.Context, label Label, fallbackNamespaces []string) ([]Result, error) {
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

// listEveryType lists the usual types at once, and the others when discovery has named them.
func (c *Conn) listEveryType(ctx context.Context, selector string) ([]Result, error) {
	search := func(ctx context.Context, t Type) ([]Result, error) {
		optional := !object.BuiltIn(t.GroupKind())
		results, err := c.Search(ctx, Query{Type: t, Labels: selector, Detail: MetadataOnly, Optional: optional}, nil)
		if optional && Broken(err) {
			return nil, nil
		}
		return results, err
	}
	var usual, others []Result
	err := parallel.Do(ctx,
		func(ctx context.Context) error {
			catalog, err := c.Catalog(ctx, time.Time{})
			if err != nil {
				return err
			}
			others, err = parallel.Collect(ctx, slices.DeleteFunc(catalog.Sweepable(), func(t Type) bool {
				_, listed := Usual(t.GroupKind())
				return listed
			}), search)
			return err
		},
		func(ctx context.Context) (err error) {
			usual, err = parallel.Collect(ctx, usualTypes(), search)
			return err
		})
	return append(usual, others...), err
}
