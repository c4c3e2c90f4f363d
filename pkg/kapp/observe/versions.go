package observe

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// findOthersVersions reads the current version of each versioned manifest that another app may be giving to this one.
// Its name cannot be guessed. Every version has kapp's association label, even once it has left its app.
func (o *observation) findOthersVersions(ctx context.Context, catalog plan.Catalog) error {
	own := plan.NewestVersions(o.snapshot.Labelled)
	sought, queries := map[object.ID]bool{}, map[cluster.Query]bool{}
	for _, item := range o.Bundle.Items {
		t, served := catalog.Exact(item.Manifest.GVK())
		ref := t.Ref(item.ID.Namespace, item.ID.Name)
		if served && item.Versioned() && !o.Options.NoExistenceCheck && (len(o.AdoptFrom) > 0 || own[ref.ID()].Object == nil) {
			sought[ref.ID()] = true
			queries[cluster.Query{Type: t, Namespace: ref.Namespace, Labels: object.AssociationLabel, Detail: cluster.MetadataOnly}] = true
		}
	}
	results, err := parallel.Collect(ctx, slices.Collect(maps.Keys(queries)), func(ctx context.Context, q cluster.Query) ([]cluster.Result, error) {
		return o.Conn.Search(ctx, q, nil)
	})
	if err != nil {
		return fmt.Errorf("listing versioned objects: %w", err)
	}
	listed := plan.Objects{}
	for _, result := range results {
		for _, obj := range result.List.Items {
			listed.Add(result.Query.Type, obj)
		}
	}
	var refs []object.Ref
	for id, newest := range plan.NewestVersions(listed) {
		if sought[id] {
			refs = append(refs, newest.Ref)
		}
	}
	return o.address(ctx, refs)
}
