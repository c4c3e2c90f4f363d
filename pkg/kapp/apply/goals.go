package apply

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ready"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/schedule"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// awaitGoals runs after the whole graph, because a wait_for often depends on objects that come later.
func (d *deployment) awaitGoals(ctx context.Context) error {
	var waits []func(context.Context) error
	add := func(rule plan.WaitFor, c plan.Change, earlier object.Object) {
		st := &step{Change: c, run: d.run, earlier: earlier}
		task := d.task(st, func(ctx context.Context, _ schedule.Position) error { return d.awaitGoal(ctx, rule, st) })
		waits = append(waits, func(ctx context.Context) error { return task.Run(ctx, schedule.Position{}) })
	}
	for _, rule := range d.WaitFor {
		before := len(waits)
		for _, st := range d.upserts {
			if matches := rule.Matches(st.Ref.ID()) || st.Item.Versioned() && rule.Matches(st.Item.ID); matches && st.Item.Hook == nil && (st.Op != plan.Skip || rule.Kind != "") {
				add(rule, st.Change, st.earlier)
			}
		}
		if len(waits) == before && rule.Name != "" && rule.Kind != "" {
			add(rule, plan.Change{Key: rule.String()}, nil)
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
	reports := rule.IsConventional() && r.reports(ctx, st.Ref.Type)
	start := time.Now()
	return r.awaitLive(ctx, st, func(live object.Object) (string, error) {
		verdict := rule.Judge(ready.Subject{Live: live, Earlier: st.earlier, Waited: time.Since(start), Reports: reports})
		if verdict.State == ready.Failed {
			return "", errors.New(verdict.Reason)
		}
		return verdict.Reason, nil
	})
}

// reports asks the cluster once for each type.
func (r *run) reports(ctx context.Context, t object.Type) bool {
	answer, _ := r.reporting.LoadOrStore(t, sync.OnceValue(func() bool { return r.cluster.Reports(ctx, t) }))
	return answer.(func() bool)()
}
