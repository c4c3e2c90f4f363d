package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestRefreshMarksWhatAnApplyWouldChange(t *testing.T) {
	edit := func(manager, key string, change func(object.Object)) func(*plantest.App) {
		return func(a *plantest.App) { a.Cluster.Edit(manager, key, change) }
	}
	remove := func(key string) func(*plantest.App) {
		return func(a *plantest.App) { a.Cluster.Delete(a.Cluster.Get(key)) }
	}
	const x = "ConfigMap/x"
	for name, tc := range map[string]struct {
		meanwhile func(*plantest.App)
		key, want string
	}{
		"an edit":                   {edit(kubectl, x, func(live object.Object) { live.Map("data")["k"] = "w" }), x, "drifted: data.k"},
		"a controller's annotation": {edit(operator, x, func(live object.Object) { live.Annotations()["seen"] = "yes" }), x, "r1"},
		"a lost label":              {edit(kubectl, x, func(live object.Object) { delete(live.Labels(), object.AppLabel) }), x, "drifted: metadata.labels"},
		"a deletion":                {remove(x), x, "^$"},
		"a lost record":             {remove("ConfigMap/a"), plan.AppKey, "its record is missing"},
		"a failed apply": {func(a *plantest.App) {
			a.Cluster.FailAfter(1)
			assert.Error(t, a.Deploy())
			a.Cluster.FailAfter(-1)
		}, plan.AppKey, "did not succeed"},
	} {
		t.Run(name, func(t *testing.T) {
			a := plantest.NewCluster(t).App("a", configMap("x", "k: v"), secret("s", "")).Apply()
			inSync := a.Objects
			tc.meanwhile(a)
			assert.Regexp(t, tc.want, a.Refresh().Objects[tc.key])
			require.NoError(t, a.Deploy())
			assert.Equal(t, inSync, a.Refresh().Objects)
		})
	}
}

func TestRefreshMarksWhatTimeChanges(t *testing.T) {
	for want, change := range map[string]func(object.Object){
		"being deleted":   func(live object.Object) { live.Map("metadata")["deletionTimestamp"] = "2020-01-01T00:00:00Z" },
		"due for renewal": func(live object.Object) { live.Annotations()[object.LastRenewed] = "2020-01-01T00:00:00Z" },
	} {
		a := plantest.NewCluster(t).App("a", annotated(configMap("x", ""), object.RenewDuration, "24h")).Apply()
		a.Cluster.Edit(operator, "ConfigMap/x", change)
		assert.Equal(t, want, a.Refresh().Objects["ConfigMap/x"])
	}
}

func TestRefreshForgetsOnlyAnAppOfWhichNothingIsLeft(t *testing.T) {
	a := plantest.NewCluster(t).App("a", configMap("x", "")).Apply()
	a.Cluster.Delete(a.Cluster.Get("ConfigMap/a"))
	assert.False(t, a.Refresh().Gone)
	a.Cluster.Delete(a.Cluster.Get("ConfigMap/x"))
	assert.True(t, a.Refresh().Gone)
}

func TestRefreshOfAWriteOnlyApp(t *testing.T) {
	a := plantest.NewCluster(t).App("a", configMap("x", "k: v"))
	a.WriteOnly = true
	requireSettled(t, a.Apply())
	a.Cluster.Edit(kubectl, "ConfigMap/x", func(live object.Object) { live.Map("data")["k"] = "w" })
	assert.Equal(t, "drifted", a.Refresh().Objects["ConfigMap/x"], "it names no field")

	a.Cluster.Edit(kubectl, "ConfigMap/a", func(live object.Object) { delete(live.Annotations(), "terraform.carvel.dev/state-key") })
	assert.Contains(t, a.Refresh().Objects[plan.AppKey], "lost the key")
	requireSettled(t, a.Apply())
	assert.Equal(t, "v", a.Cluster.Get("ConfigMap/x").Text("data", "k"))
}

func TestRefreshWritesKeysFromTheAppsNewNamespace(t *testing.T) {
	manifests := []string{in("ns", configMap("pinned", "")), configMap("follows", "")}
	a := plantest.NewCluster(t).App("a", manifests...).Apply()
	a.App.Namespace = "other"
	require.NoError(t, a.Manifests(manifests...).Deploy())
	assert.Equal(t, map[string]string{"ConfigMap/ns/pinned": "r1", "ConfigMap/follows": "r1"}, a.Refresh().Objects)
	assert.Nil(t, a.Cluster.Get("ConfigMap/follows"))
}

func TestRefreshKeepsAnEmptyAppThatALabelNames(t *testing.T) {
	assert.False(t, plantest.NewCluster(t).App("label:part=one").Apply().Refresh().Gone)
}
