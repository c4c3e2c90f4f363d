package apply

import (
	"cmp"
	"context"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// awaitGoals runs after the whole graph, because a wait_for often depends on objects that come later.
func (d *deployment) awaitGoals(ctx context.Context) error {
	var waits []func(context.Context) error
	add := func(rule plan.WaitFor, c plan.Change) {
		st := &step{Change: c, run: d.run}
		task := d.task(st, func(ctx context.Context, _ func()) error { return d.awaitGoal(ctx, rule, st) })
		waits = append(waits, func(ctx context.Context) error { return task.Run(ctx, nil) })
	}
	for _, rule := range d.WaitFor {
		before := len(waits)
		for _, st := range d.upserts {
			if rule.Matches(st.Ref.ID()) || st.Item.Versioned() && rule.Matches(st.Item.ID) {
				add(rule, st.Change)
			}
		}
		if len(waits) == before {
			add(rule, plan.Change{Key: rule.String()})
		}
	}
	return parallel.Do(ctx, waits...)
}

func (r *run) awaitGoal(ctx context.Context, rule plan.WaitFor, st *step) error {
	if st.Entry.Expires {
		return nil
	}
	if st.Ref.Resource == "" {
		st.note("waiting for the cluster to serve the kind " + rule.Kind)
		t, err := r.cluster.AwaitType(ctx, func(catalog *cluster.Catalog) (object.Type, bool) {
			for _, t := range catalog.Listable() {
				if (bundle.Selector{Kind: rule.Kind}).Matches(object.ID{GroupKind: t.GroupKind()}) {
					return t, true
				}
			}
			return object.Type{}, false
		})
		if err != nil {
			return err
		}
		st.Ref = t.Ref(cmp.Or(rule.Namespace, r.App.Namespace), cmp.Or(st.Ref.Name, rule.Name))
	}
	return r.awaitLive(ctx, st, func(live object.Object) (string, error) { return rule.Judge(live).Reason, nil })
}
