package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestReplacementLosesNothing(t *testing.T) {
	for name, tc := range map[string]struct {
		manifest  string
		meanwhile func(*plantest.Cluster)
		// refused is empty if the object is replaced without force_destroy.
		refused string
	}{
		"a ConfigMap":  {manifest: configMap("x", "")},
		"a claim":      {manifest: claim("x"), refused: "its data would be lost"},
		"a volume":     {manifest: manifest("PersistentVolume", "x", ""), refused: "its data would be lost"},
		"one to keep":  {manifest: annotated(configMap("x", ""), object.HelmPolicy, "keep"), refused: "marked to be kept"},
		"a Namespace":  {manifest: namespace("x"), refused: "all that is in it"},
		"an empty CRD": {manifest: widgetCRD("")},
		"a CRD in use": {widgetCRD(""), func(c *plantest.Cluster) { c.Create(kubectl, widget("w", "")) }, "Widget/w"},
		"a claim's owner": {
			configMap("x", ""), func(c *plantest.Cluster) { c.Create(operator, ownedBy(claim("data"), c.Get("ConfigMap/x"))) }, "PersistentVolumeClaim/data",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := plantest.NewCluster(t)
			a := c.App("a", tc.manifest).Apply()
			if tc.meanwhile != nil {
				tc.meanwhile(c)
			}
			before := uids(c)
			a.Flags("--apply-default-update-strategy=always-replace").Manifests(withMetadata(tc.manifest, "labels: {changed: now}"))
			change := planOf(t, a).Upserts[0]
			if tc.refused != "" {
				assert.Contains(t, refusal(t, a.Deploy()), tc.refused)
				assert.Equal(t, before, uids(c))
				a.ForceDestroy = true
			}
			require.NoError(t, a.Deploy())
			assert.NotEqual(t, before[change.Key], uids(c)[change.Key])
			requireSettled(t, a)
		})
	}
}

func TestReplacementOfASecretKeepsOthersKeys(t *testing.T) {
	replaced := func(data string) string { return annotated(secret("s", data), object.UpdateStrategy, "always-replace") }
	a := plantest.NewCluster(t).App("a", replaced("old: a")).Apply()
	a.Cluster.Edit(operator, "Secret/s", func(live object.Object) { live.Map("data")["theirs"] = "Yg==" })
	a.Manifests(replaced("new: c")).Apply()
	assert.Equal(t, object.Object{"theirs": "Yg==", "new": "Yw=="}, a.Cluster.Get("Secret/s").Map("data"))
}

func TestReplacementIsAdvisedOnlyWhereItIsSafe(t *testing.T) {
	for manifest, want := range map[string]bool{
		service("x"): true, workload("StatefulSet", "x", "", ""): true,
		claim("x"): false, namespace("x"): false, widgetCRD(""): false, widget("x", ""): false,
		annotated(service("x"), object.DeleteStrategy, "orphan"): false,
	} {
		change := planOf(t, plantest.NewCluster(t).App("a", manifest)).Upserts[0]
		assert.Equal(t, want, plan.Replaceable(change), manifest)
	}
}

func TestReplacementLeavesAStatefulSetsPodsIfItsSuccessorSelectsThem(t *testing.T) {
	db := workload("StatefulSet", "db", "", "")
	a := plantest.NewCluster(t).App("a", db).Apply()
	assert.True(t, plan.KeepsDependents(planOf(t, a.Manifests(workload("StatefulSet", "db", "serviceName: new,", ""))).Upserts[0]))
	assert.False(t, plan.KeepsDependents(planOf(t, a.Manifests(strings.ReplaceAll(db, "app: db", "app: other"))).Upserts[0]))
}

func TestReplacementIsNoPartOfTakingAnObjectOver(t *testing.T) {
	for manifest, allowed := range map[string]bool{service("x"): false, job("x", ""): true} {
		c := plantest.NewCluster(t)
		c.Create(kubectl, manifest)
		a := c.App("a", manifest)
		a.Adopt = true
		cs := planOf(t, a)
		assert.Equal(t, allowed, cs.MayReplace(cs.Upserts[0], plan.Holdings{}) == nil, manifest)
	}
}
