package plan_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestDiffShowsWritesWithoutDefaults(t *testing.T) {
	c := plantest.NewCluster(t)
	a := c.App("a", deployment("web", "one"), configMap("same", ""), configMap("old", "")).Apply()
	c.Edit(kubectl, "Deployment/web", func(live object.Object) { live.Maps("spec", "template", "spec", "containers")[0]["image"] = "edited" })
	cs := planOf(t, a.Manifests(deployment("web", "one"), configMap("same", ""), configMap("new", "")))
	changes, err := cs.Diff(t.Context())
	require.NoError(t, err)
	require.Len(t, changes, 3)
	assert.Equal(t, "[spec.template.spec.containers[main].image]", fmt.Sprint(fieldpath.Changed(map[string]any(changes[0].Before), map[string]any(changes[0].After))))
	assert.Equal(t, "create new, delete old", changes[1].Op+" "+changes[1].After.Name()+", "+changes[2].Op+" "+changes[2].Before.Name())
	assert.Equal(t, "update: Op: 1 create, 1 delete, 1 update, 1 noop, 0 exists", plan.Summary(slices.Concat(cs.Upserts, cs.Removals)))
}
