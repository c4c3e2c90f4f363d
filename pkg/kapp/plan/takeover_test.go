package plan_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/preview"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestTakeoverOfAnAppRewritesNothing(t *testing.T) {
	for name, manifests := range map[string][]string{
		"workloads":         {deployment("web", "one"), service("web"), claim("data")},
		"versioned objects": versioned("ConfigMap", "b"),
		"custom objects":    {widgetCRD(""), widget("w", "size: 1")},
	} {
		t.Run(name, func(t *testing.T) {
			c := plantest.NewCluster(t)
			original := c.App("a", versioned("ConfigMap", "a")...).Apply().Manifests(manifests...)
			original.RestartTriggers = map[string]string{"config": "changed"}
			original.Apply().Apply()

			imported := c.App("a", manifests...)
			assert.ElementsMatch(t, slices.Collect(maps.Keys(original.Objects)), slices.Collect(maps.Keys(imported.Refresh().Objects)))
			requireSettled(t, imported)
			require.NoError(t, imported.Destroy())
			assert.Empty(t, c.All())
		})
	}
}

// A v0.11 state has no ledger, but has its manifests.
func TestTakeoverWithManifestsGivesAnEmptyPlan(t *testing.T) {
	c := plantest.NewCluster(t)
	manifests := []string{
		configMap("x", "k: v"), secret("s", "k: v"), annotated(configMap("idle", ""), object.Noop, ""),
		"{apiVersion: kapp.k14s.io/v1alpha1, kind: Config, additionalLabels: {team: one}}",
	}
	original := c.App("a", manifests...).Apply()
	spec := c.App("a", manifests...).Spec
	status, err := plan.Refresh(t.Context(), spec, c.Snapshot(spec))
	require.NoError(t, err)
	assert.Equal(t, original.Objects, status.Objects)
	shown, err := preview.New(t.Context(), spec.Bundle, status.Ledger, preview.Options{})
	require.NoError(t, err)
	assert.Equal(t, status.Objects, preview.Objects(shown.Ledger, false))
}
