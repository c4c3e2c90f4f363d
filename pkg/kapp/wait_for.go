package kapp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// WaitFor is readiness beyond kapp's rules. It has either a Condition or a Path.
type WaitFor struct {
	bundle.Selector
	Condition string
	Path      fieldpath.Path
	// Value is what the field or the condition's status must be. Without it a field must be set,
	// and a condition True.
	Value string
}

// Check reports a rule that can never apply. One with a name may be for an object that a controller makes.
func (w WaitFor) Check(b *bundle.Bundle) error {
	if w.Name == "" && !slices.ContainsFunc(b.Items, func(item *bundle.Item) bool { return w.Matches(item.ID) }) {
		return fmt.Errorf("wait_for %s matches no object of the app; to wait for another object, give its name", w.Selector)
	}
	return nil
}

func (w WaitFor) typeIn(catalog *cluster.Catalog) (object.Type, bool) {
	for _, t := range catalog.Listable() {
		if (bundle.Selector{Kind: w.Kind}).Matches(object.ID{GroupKind: t.GroupKind()}) {
			return t, true
		}
	}
	return object.Type{}, false
}

// unmet says what is missing, or returns "".
func (w WaitFor) unmet(live object.Object) string {
	generation, _ := live.Int("metadata", "generation")
	condition := live.Condition(w.Condition)
	for _, reporter := range []object.Object{live.Map("status"), condition} {
		if observed, reports := reporter.Int("observedGeneration"); reports && observed < generation {
			return fmt.Sprintf("waiting for its controller to observe generation %d", generation)
		}
	}
	if w.Condition != "" {
		want := cmp.Or(w.Value, "True")
		if strings.EqualFold(condition.Text("status"), want) {
			return ""
		}
		return fmt.Sprintf("waiting for the condition %s to be %s", w.Condition, want)
	}
	values := w.Path.Get(map[string]any(live))
	if len(values) > 0 && !slices.ContainsFunc(values, func(value any) bool {
		return w.Value == "" && object.IsEmpty(value) || w.Value != "" && fmt.Sprint(value) != w.Value
	}) {
		return ""
	}
	if w.Value == "" {
		return fmt.Sprintf("waiting for %s to be set", w.Path)
	}
	return fmt.Sprintf("waiting for %s to have the value that wait_for gives", w.Path)
}

// awaitConditions runs after the whole graph, because a condition often depends on objects that come later.
func (d *deployment) awaitConditions(ctx context.Context) error {
	type wait struct {
		rule WaitFor
		step *step
	}
	var waits []wait
	for _, rule := range d.req.WaitFor {
		before := len(waits)
		for _, st := range d.upserts {
			if rule.Matches(st.ref.ID()) || st.item.Versioned() && rule.Matches(st.item.ID) {
				waits = append(waits, wait{rule, &step{key: st.key, ref: st.ref, live: st.live, manifest: st.manifest, entry: st.entry}})
			}
		}
		if len(waits) == before {
			waits = append(waits, wait{rule, &step{key: rule.String()}})
		}
	}
	for _, w := range waits {
		d.steps = append(d.steps, w.step)
	}
	err := parallel.Each(ctx, waits, func(ctx context.Context, w wait) error {
		if err := d.awaitCondition(ctx, w.rule, w.step); err != nil {
			return fmt.Errorf("%s: %w", w.step.key, err)
		}
		w.step.await("")
		return nil
	})
	return d.withUnready(ctx, err)
}

func (d *deployment) awaitCondition(ctx context.Context, rule WaitFor, st *step) error {
	if st.entry != nil && st.entry.Expires {
		return nil
	}
	if st.ref.Resource == "" {
		d.waiting(st, "waiting for the cluster to serve the kind "+rule.Kind)
		t, err := d.awaitType(ctx, rule.typeIn)
		if err != nil {
			return err
		}
		st.ref = t.Ref(cmp.Or(rule.Namespace, d.App.Namespace), cmp.Or(st.ref.Name, rule.Name))
	}
	return d.until(ctx, st, cluster.Follow{}, st.live, func(event cluster.Event) (string, error) {
		if event.Deleted {
			return "waiting for it to exist", nil
		}
		st.live = event.Object
		return rule.unmet(st.live), nil
	})
}
