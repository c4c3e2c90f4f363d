package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestDecideOnOneObject(t *testing.T) {
	x, changed := configMap("x", "k: v"), configMap("x", "k: w")
	for name, tc := range map[string]struct {
		before, after string
		flags         []string
		want          plan.Op
	}{
		"new":                    {after: x, want: plan.Create},
		"unchanged":              {before: x, after: x, want: plan.Keep},
		"changed":                {before: x, after: changed, want: plan.Update},
		"with a nonce":           {before: annotated(x, object.Nonce, ""), after: annotated(x, object.Nonce, ""), want: plan.Update},
		"noop":                   {after: annotated(x, object.Noop, ""), want: plan.Skip},
		"awaited":                {after: annotated(x, object.Exists, ""), want: plan.Await},
		"awaited, and there":     {before: x, after: annotated(changed, object.Exists, ""), want: plan.Keep},
		"a create filtered out":  {after: x, flags: []string{`--diff-filter={"ops":["update"]}`}, want: plan.Skip},
		"an update filtered out": {before: x, after: changed, flags: []string{`--diff-filter={"ops":["add"]}`}, want: plan.Skip},
	} {
		t.Run(name, func(t *testing.T) {
			a := plantest.NewCluster(t).App("a", tc.before).Apply()
			assert.Equal(t, map[string]plan.Op{"ConfigMap/x": tc.want}, opsOf(t, a.Flags(tc.flags...).Manifests(tc.after)))
		})
	}
}

func TestDecideAgainAfterAConflict(t *testing.T) {
	c := plantest.NewCluster(t)
	cs := planOf(t, c.App("a", configMap("x", "k: v")))
	_, err := cs.Reconsider(t.Context(), cs.Upserts[0], c.Create(kubectl, configMap("x", "")))
	assert.Contains(t, refusal(t, err), "adopt = true", "someone else was first")

	require.NoError(t, c.App("a").CarryOut(cs))
	again, err := cs.Reconsider(t.Context(), cs.Upserts[0], c.Get("ConfigMap/x"))
	require.NoError(t, err)
	assert.Equal(t, plan.Keep, again.Op, "only the answer to the create was lost")
}

func TestDecideNotToRunAnExpiredJobAgain(t *testing.T) {
	c := plantest.NewCluster(t)
	a := c.App("a", job("seed", "ttlSecondsAfterFinished: 1,")).Apply()
	done := c.Edit(operator, "Job/seed", func(live object.Object) {
		live["status"] = map[string]any{"conditions": []any{map[string]any{"type": "Complete", "status": "True"}}}
	})
	a.Refresh()
	c.Delete(done)
	requireSettled(t, a)
	assert.Equal(t, plan.Create, opsOf(t, a.Manifests(job("seed", "ttlSecondsAfterFinished: 2,")))["Job/seed"])
}
