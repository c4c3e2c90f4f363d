package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestPruneOfWhatLeavesTheManifests(t *testing.T) {
	for name, tc := range map[string]struct {
		manifest, key string
		force         bool
		want          plan.Op
	}{
		"an ordinary object":             {configMap("x", ""), "ConfigMap/x", false, plan.Delete},
		"an orphan":                      {annotated(configMap("x", ""), object.DeleteStrategy, "orphan"), "ConfigMap/x", false, plan.Release},
		"an orphan, with force_destroy":  {annotated(claim("x"), object.DeleteStrategy, "orphan"), "PersistentVolumeClaim/x", true, plan.Release},
		"what Helm would keep":           {annotated(configMap("x", ""), object.HelmPolicy, "keep"), "ConfigMap/x", false, plan.Release},
		"a namespace of Kubernetes' own": {namespace("kube-public"), "Namespace/kube-public", true, plan.Release},
	} {
		t.Run(name, func(t *testing.T) {
			a := plantest.NewCluster(t).App("a", tc.manifest).Apply()
			a.ForceDestroy = tc.force
			assert.Equal(t, map[string]plan.Op{tc.key: tc.want}, opsOf(t, a.Manifests()))
		})
	}
}

func TestPruneTakesOnlyWhatAPlanCouldShow(t *testing.T) {
	a := plantest.NewCluster(t).App("a", configMap("x", "")).Apply()
	addAsKapp(t, a, configMap("late", ""))
	assert.Contains(t, planOf(t, a).Warnings[0].Detail, "ConfigMap/late")
	require.NoError(t, a.Deploy())
	assert.NotNil(t, a.Cluster.Get("ConfigMap/late"))

	assert.Equal(t, "not in the manifests", a.Refresh().Objects["ConfigMap/late"])
	require.NoError(t, a.Deploy())
	assert.Nil(t, a.Cluster.Get("ConfigMap/late"))
}

func TestPruneLeavesASuccessorOfTheSameName(t *testing.T) {
	a := plantest.NewCluster(t).App("a", configMap("x", "")).Apply()
	a.Cluster.Delete(a.Cluster.Get("ConfigMap/x"))
	addAsKapp(t, a, configMap("x", "made: anew"))
	assert.Empty(t, opsOf(t, a.Manifests()))
}

func TestPruneOfWhatControllersMade(t *testing.T) {
	a := plantest.NewCluster(t).App("a", configMap("x", "")).Apply()
	a.Cluster.Create(operator, labelledAs(configMap("copy", ""), a.Cluster.Get("ConfigMap/x")))
	a.Cluster.Create(operator, labelledAs(claim("data"), a.Cluster.Get("ConfigMap/x")))
	requireSettled(t, a)
	assert.Equal(t, map[string]plan.Op{"ConfigMap/x": plan.Keep, "ConfigMap/copy": plan.Delete, "PersistentVolumeClaim/data": plan.Release},
		opsOf(t, a.Flags("--apply-ignored")))
}

func TestPruneSparesWhatFlagsKeepOutUntilADestroy(t *testing.T) {
	for _, flag := range []string{"--patch", "--filter-kind=Secret"} {
		t.Run(flag, func(t *testing.T) {
			a := plantest.NewCluster(t).App("a", configMap("x", "")).Apply()
			a.Flags(flag).Manifests(secret("s", "")).Apply()
			requireSettled(t, a)
			assert.NotNil(t, a.Cluster.Get("ConfigMap/x"))
			require.NoError(t, a.Flags().Destroy())
			assert.Empty(t, a.Cluster.All())
		})
	}
}

func TestPruneHoldsOnlyWhileTheObjectIsTheApps(t *testing.T) {
	for name, tc := range map[string]struct {
		meanwhile func(live object.Object)
		want      plan.Op
	}{
		"edited":               {func(live object.Object) { live.Ensure("data")["k"] = "v" }, plan.Delete},
		"marked to be kept":    {func(live object.Object) { live.Annotations()[object.HelmPolicy] = "keep" }, plan.Release},
		"taken by another app": {func(live object.Object) { live.Labels()[object.AppLabel] = "other" }, plan.Skip},
		"made anew":            {func(live object.Object) { live.Map("metadata")["uid"] = "other" }, plan.Skip},
		"gone":                 {func(live object.Object) { clear(live) }, plan.Skip},
	} {
		t.Run(name, func(t *testing.T) {
			cs := planOf(t, plantest.NewCluster(t).App("a", configMap("x", "")).Apply().Manifests())
			live := cs.Removals[0].Live.Copy()
			tc.meanwhile(live)
			assert.Equal(t, tc.want, cs.ReconsiderRemoval(cs.Removals[0], live).Op)
		})
	}
}
