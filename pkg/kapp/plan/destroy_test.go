package plan_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestDestroyDeletesWhatItListsAndNoMore(t *testing.T) {
	for name, tc := range map[string]struct {
		meanwhile func(*testing.T, *plantest.App)
		left      []string
	}{
		"its objects and claims": {func(*testing.T, *plantest.App) {}, nil},
		"with its record gone":   {func(_ *testing.T, a *plantest.App) { a.Cluster.Delete(a.Cluster.Get("ConfigMap/a")) }, nil},
		"added since the plan":   {func(t *testing.T, a *plantest.App) { addAsKapp(t, a, secret("late", "")) }, []string{"Secret/late"}},
		"added before the plan":  {func(t *testing.T, a *plantest.App) { addAsKapp(t, a, claim("late")); a.Refresh() }, nil},
		"marked to be kept": {func(_ *testing.T, a *plantest.App) {
			a.Manifests(configMap("x", ""), annotated(claim("data"), object.HelmPolicy, "keep")).Apply()
		}, []string{"PersistentVolumeClaim/data"}},
		"filtered out": {func(_ *testing.T, a *plantest.App) { a.Flags("--filter-kind=ConfigMap") }, []string{"PersistentVolumeClaim/data"}},
		"a controller's claim": {func(_ *testing.T, a *plantest.App) {
			a.Cluster.Create(operator, labelledAs(claim("made"), a.Cluster.Get("ConfigMap/x")))
		}, []string{"PersistentVolumeClaim/made"}},
	} {
		t.Run(name, func(t *testing.T) {
			a := plantest.NewCluster(t).App("a", configMap("x", ""), claim("data")).Apply()
			tc.meanwhile(t, a)
			require.NoError(t, a.Destroy())
			assert.Equal(t, tc.left, slices.Sorted(maps.Keys(uids(a.Cluster))))
			assert.Empty(t, records(a.Cluster))
		})
	}
}

func TestDestroyAwaitsOnlyWhatTheGarbageCollectorDeletes(t *testing.T) {
	c := plantest.NewCluster(t)
	a := c.App("a", deployment("web", "one"), service("web")).Apply()
	web := c.Get("Deployment/web")
	generate := func(manifest string) object.Object { return c.Create(operator, labelledAs(manifest, web)) }
	child := generate(ownedBy(configMap("child", ""), web))
	grandchild, endpoints := generate(ownedBy(configMap("a-grandchild", ""), child)), generate(manifest("Endpoints", "web", ""))
	ownerless, others := generate(claim("data")), generate(ownedBy(configMap("others", ""), c.Create(kubectl, secret("s", ""))))

	cs, err := a.PlanDestroy()
	require.NoError(t, err)
	pending, left := cs.Garbage(cs.Removals)
	assert.Equal(t, []object.Object{ownerless}, left)
	awaited := slices.DeleteFunc([]object.Object{child, grandchild, endpoints, ownerless, others}, func(obj object.Object) bool { return !pending(obj) })
	assert.Equal(t, []object.Object{child, grandchild, endpoints}, awaited)
}
