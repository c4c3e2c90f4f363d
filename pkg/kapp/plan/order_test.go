package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestOrderDeletesWhatAControllerFinalizesBeforeTheController(t *testing.T) {
	c := plantest.NewCluster(t)
	gadget := strings.NewReplacer("Widget", "Gadget", "widget", "gadget").Replace
	c.Create(operator, ownedBy(gadget(widgetCRD("")), c.Create(kubectl, secret("definition", ""))))
	finalized := func(manifest, finalizer string) string { return withMetadata(manifest, "finalizers: ["+finalizer+"]") }
	cs, err := c.App("a", namespace("team"), widgetCRD(""), widget("w", ""), gadget(widget("w", "")), deployment("operator", "one"),
		finalized(service("balanced"), "service.kubernetes.io/load-balancer-cleanup"), finalized(configMap("guarded", ""), "example.com/guard"),
		finalized(claim("data"), "kubernetes.io/pvc-protection")).Apply().PlanDestroy()
	require.NoError(t, err)
	stages := map[string]int{}
	for _, change := range cs.Removals {
		stages[change.Key] = change.Stage
	}
	assert.Less(t, stages["Gadget/w"], stages["Widget/w"], "its CRD is generated")
	for _, key := range []string{"Widget/w", "Service/balanced", "ConfigMap/guarded"} {
		assert.Less(t, stages[key], stages["Deployment/operator"], key)
	}
	assert.Equal(t, stages["Deployment/operator"], stages["PersistentVolumeClaim/data"], "a claim waits for its pods")
	assert.Less(t, stages["Deployment/operator"], stages["Namespace/team"])
}
