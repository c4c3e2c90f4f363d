package plan_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestHandoverLeavesTheGiverNothingToDelete(t *testing.T) {
	for _, names := range [][2]string{{"giver", "taker"}, {"label:part=one", "taker"}, {"giver", "label:part=two"}, {"label:part=one", "label:team=two"}} {
		for _, strategy := range []string{"", "skip", "always-replace"} {
			t.Run(fmt.Sprint(names, strategy), func(t *testing.T) {
				c := plantest.NewCluster(t)
				moving := []string{deployment("web", "one"), annotated(claim("data"), object.UpdateStrategy, strategy), secret("s", "k: v")}
				giver := c.App(names[0], moving...).Apply()
				before := uids(c)
				taker := c.App(names[1], moving...).TakesFrom(names[0]).Apply()
				assert.NotContains(t, c.Get("PersistentVolumeClaim/data").Labels(), object.OrphanedLabel)
				require.NoError(t, giver.Destroy())
				assert.Equal(t, before, uids(c))
				requireSettled(t, taker)
				require.NoError(t, taker.Destroy())
				assert.Empty(t, c.All())
			})
		}
	}
}

func TestHandoverOfASkippedObjectChangesOnlyItsLabels(t *testing.T) {
	skipped := func(data string) string { return annotated(configMap("x", data), object.UpdateStrategy, "skip") }
	c := plantest.NewCluster(t)
	c.App("giver", skipped("k: first")).Apply()
	requireSettled(t, c.App("taker", skipped("k: second")).TakesFrom("giver").Apply())
	assert.Equal(t, "first", c.Get("ConfigMap/x").Text("data", "k"))
}

func TestHandoverIsRefusedIfTheManifestHasTheGiversLabel(t *testing.T) {
	c, data := plantest.NewCluster(t), withMetadata(claim("data"), "labels: {part: one}")
	c.App("label:part=one", data).Apply()
	assert.Contains(t, refusal(t, c.App("taker", data).TakesFrom("label:part=one").Deploy()), "remove that label")
}

// Nothing tells adopt that one of the manifest's own labels names an app.
func TestHandoverByAdoptIsHonouredByAnAppThatALabelNames(t *testing.T) {
	c := plantest.NewCluster(t)
	data := withMetadata(claim("data"), "labels: {part: one}")
	giver := c.App("label:part=one", data).Apply()
	taker := c.App("taker", data)
	taker.Adopt = true
	taker.Apply()
	require.NoError(t, giver.Destroy())
	requireSettled(t, taker)
}

func TestHandoverToAnAppThatHasTheGiversFormerLabel(t *testing.T) {
	c := plantest.NewCluster(t)
	giver := c.App("label:part=one", claim("data")).Apply()
	giver.App.Name = "giver"
	require.NoError(t, giver.Deploy())
	taker := c.App("label:part=one", claim("data")).TakesFrom("giver").Apply()
	require.NoError(t, giver.Destroy())
	requireSettled(t, taker)
}

func TestHandoverInARenameIgnoresUpdateStrategies(t *testing.T) {
	for _, strategy := range []string{"skip", "always-replace"} {
		a := plantest.NewCluster(t).App("a", annotated(configMap("x", ""), object.UpdateStrategy, strategy)).Apply()
		before := uids(a.Cluster)
		a.App.Name = "label:part=one"
		require.NoError(t, a.Deploy())
		assert.Equal(t, before, uids(a.Cluster), strategy)
		require.NoError(t, a.Destroy())
		assert.Empty(t, a.Cluster.All(), strategy)
	}
}
