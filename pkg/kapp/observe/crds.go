package observe

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// readLeavingCRDs is readCRDs with those of the custom objects that may be removed, as their owners decide the order.
func (o *observation) readLeavingCRDs(ctx context.Context) error {
	wanted := map[object.ID]bool{}
	for _, item := range cmp.Or(o.Bundle, &bundle.Bundle{}).Items {
		wanted[item.ID] = true
	}
	types := map[object.Type]cluster.Detail{}
	for id, live := range o.snapshot.Labelled {
		_, ownCRD := o.snapshot.Labelled[object.CRDs.Ref("", live.Ref.CRDName()).ID()]
		if !object.BuiltIn(id.GroupKind) && !wanted[id] && !ownCRD && live.Deployed() {
			types[live.Ref.Type] = cluster.MetadataOnly
		}
	}
	return o.readCRDs(ctx, types)
}

// readCRDs reads the CRDs of these types, and of objects from which the server may have dropped a field.
// One that this user may not read counts as missing.
func (o *observation) readCRDs(ctx context.Context, more map[object.Type]cluster.Detail) error {
	types := map[object.Type]cluster.Detail{}
	maps.Copy(types, more)
	for _, entry := range o.Known().InCluster() {
		unseen := o.Known().Sealed != nil && !entry.Whole && !object.BuiltIn(entry.Ref.GroupKind())
		if o.detail == cluster.Whole && (unseen || len(plan.Dropped(entry)) > 0) {
			types[entry.Ref.Type] = cluster.Whole
		}
	}
	o.snapshot.CRDs = map[schema.GroupKind]object.Object{}
	var mu sync.Mutex
	return parallel.Each(ctx, slices.Collect(maps.Keys(types)), func(ctx context.Context, t object.Type) error {
		crd, _ := o.Conn.Get(ctx, object.CRDs.Ref("", t.CRDName()), types[t])
		mu.Lock()
		defer mu.Unlock()
		o.snapshot.CRDs[t.GroupKind()] = crd
		return ctx.Err()
	})
}
