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

// address reads the objects that the lists did not give in these versions.
func (o *observation) address(ctx context.Context, refs []object.Ref) error {
	groups := map[object.Ref][]object.Ref{}
	for _, ref := range refs {
		if o.snapshot.At(ref) == nil {
			collection := ref.Ref(ref.Namespace, "")
			groups[collection] = append(groups[collection], ref)
		}
	}
	found, err := parallel.Collect(ctx, slices.Collect(maps.Values(groups)), func(ctx context.Context, group []object.Ref) ([]plan.Live, error) {
		return o.read(ctx, o.mayExist(ctx, group))
	})
	for _, live := range found {
		o.snapshot.Addressed[live.Ref.ID()] = live
	}
	return err
}

// read reads objects one by one. Being forbidden to is an error, never absence.
func (o *observation) read(ctx context.Context, refs []object.Ref) ([]plan.Live, error) {
	return parallel.Collect(ctx, refs, func(ctx context.Context, ref object.Ref) ([]plan.Live, error) {
		obj, err := o.Conn.Find(ctx, ref, o.detail)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", o.Key(ref.ID()), err)
		}
		if obj == nil {
			return nil, nil
		}
		ref.Version = obj.GVK().Version
		return []plan.Live{{Ref: ref, Object: obj}}, nil
	})
}

// listFrom is the number of objects of one type and namespace from which one list beats a request for each.
const listFrom = 8

// mayExist narrows a group down by one list, unless that is refused or the collection is crowded.
func (o *observation) mayExist(ctx context.Context, group []object.Ref) []object.Ref {
	if len(group) < listFrom {
		return group
	}
	list, err := o.Conn.List(ctx, cluster.Query{Type: group[0].Type, Namespace: group[0].Namespace, Detail: cluster.MetadataOnly, Limit: 200 + 4*len(group)})
	if err != nil || list.Partial {
		return group
	}
	names := map[string]bool{}
	for _, item := range list.Items {
		names[item.Name()] = true
	}
	return slices.DeleteFunc(group, func(ref object.Ref) bool { return !names[ref.Name] })
}
