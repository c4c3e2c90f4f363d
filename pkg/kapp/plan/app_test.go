package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestAppThatIsNoLongerThisStatesIsLeftAlone(t *testing.T) {
	x := configMap("x", "")
	for name, takeAway := range map[string]func(*testing.T, *plantest.Cluster){
		"adopted": func(_ *testing.T, c *plantest.Cluster) {
			other := c.App("a", x)
			other.Adopt = true
			other.Apply()
		},
		"imported": func(_ *testing.T, c *plantest.Cluster) {
			other := c.App("a", x)
			other.Refresh()
			other.Apply()
		},
		"deleted and made anew": func(t *testing.T, c *plantest.Cluster) {
			require.NoError(t, c.App("a").Destroy())
			c.App("a", x).Apply()
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := plantest.NewCluster(t)
			a := c.App("a", x).Apply()
			takeAway(t, c)
			before := c.All()
			assert.Equal(t, map[string]string{plan.AppKey: "not this resource's"}, a.Refresh().Objects)
			assert.Contains(t, refusal(t, a.Manifests().Deploy()), "Nothing was changed")
			require.NoError(t, a.Destroy())
			assert.Equal(t, before, c.All())
		})
	}
}

func TestAppInAnotherCluster(t *testing.T) {
	a := plantest.NewCluster(t).App("a", configMap("x", "")).Apply()
	a.Cluster = plantest.NewCluster(t)
	a.Cluster.ID.UID = "another"
	status := a.Refresh()
	assert.False(t, status.Gone, "state must not forget an app that still runs")
	assert.Equal(t, map[string]string{plan.AppKey: "not in this cluster"}, status.Objects)
	assert.Contains(t, refusal(t, a.Destroy()), "Nothing was deleted")
	requireSettled(t, a.Apply())
}
