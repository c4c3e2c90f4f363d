package plan_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

// carriedOut applies a change set, and returns its writes as a journal has them.
func carriedOut(t *testing.T, a *plantest.App, cs *plan.ChangeSet) (writes []plan.Write) {
	require.NoError(t, a.CarryOut(cs))
	for _, c := range slices.Concat(cs.Upserts, cs.Removals) {
		if c.Op != plan.Keep {
			writes = append(writes, plan.Write{Change: c, Stored: a.Cluster.Get(c.Key), Confirmed: true})
		}
	}
	return writes
}

func TestARollbackDeletesNoDataAndRunsNothingAgain(t *testing.T) {
	a := plantest.NewCluster(t).App("a", configMap("changed", "a: one"), configMap("pruned", ""), job("done", ""), claim("gone"), deployment("untouched", "one")).Apply()
	a.ForceDestroy = true
	cs := planOf(t, a.Manifests(configMap("changed", "a: two"), deployment("untouched", "one"), configMap("new", ""), claim("data"), widgetCRD("")))
	undos, removals, notRestored := cs.Reverse(carriedOut(t, a, cs))

	var keys []string
	for _, u := range undos {
		keys = append(keys, u.Key)
	}
	assert.Equal(t, []string{"ConfigMap/changed", "ConfigMap/pruned", "Deployment/untouched"}, keys)
	require.Len(t, removals.Removals, 1)
	assert.Equal(t, "ConfigMap/new", removals.Removals[0].Key)
	assert.ElementsMatch(t, []string{"PersistentVolumeClaim/data", widgetCRDKey, "Job/done", "PersistentVolumeClaim/gone"}, slices.Collect(maps.Keys(notRestored)))

	assert.Empty(t, removals.Restored(undos[1], nil).UID())
	assert.Nil(t, removals.Restored(undos[2], a.Cluster.Get("Deployment/untouched")), "it is only waited for")
}

func TestARollbackKeepsTheClaimsOfNewReplicas(t *testing.T) {
	db := func(replicas, image string) string {
		return workload("StatefulSet", "db", "replicas: "+replicas+", persistentVolumeClaimRetentionPolicy: {whenScaled: Delete},", "image: "+image+",")
	}
	for replicas, want := range map[string]string{"1": "Delete", "2": "Retain"} {
		a := plantest.NewCluster(t).App("a", db("1", "one")).Apply()
		cs := planOf(t, a.Manifests(db(replicas, "two")))
		undos, removals, notRestored := cs.Reverse(carriedOut(t, a, cs))
		restored := removals.Restored(undos[0], a.Cluster.Get("StatefulSet/db"))
		assert.Equal(t, want, restored.Text("spec", "persistentVolumeClaimRetentionPolicy", "whenScaled"))
		assert.EqualValues(t, 1, restored.Get("spec", "replicas"))
		assert.Equal(t, want == "Retain", len(notRestored) == 1)
	}
}

func TestARollbackDoesNotWriteOverAnothersObject(t *testing.T) {
	a := plantest.NewCluster(t).App("a", configMap("pruned", "")).Apply()
	cs := planOf(t, a.Manifests())
	undos, removals, _ := cs.Reverse(carriedOut(t, a, cs))
	require.NoError(t, removals.MayRestore(undos[0], nil))
	assert.Contains(t, refusal(t, removals.MayRestore(undos[0], a.Cluster.Create(kubectl, configMap("pruned", "")))), kubectl)
}

func TestARollbackKeepsWhatOthersWroteMeanwhile(t *testing.T) {
	a := plantest.NewCluster(t).App("a", configMap("settings", "a: one")).Apply()
	cs := planOf(t, a.Manifests(configMap("settings", "a: two, b: new")))
	undos, removals, _ := cs.Reverse(carriedOut(t, a, cs))
	live := a.Cluster.Edit(operator, "ConfigMap/settings", func(obj object.Object) { obj.Map("data")["theirs"] = "x" })

	restored := removals.Restored(undos[0], live)
	assert.Equal(t, object.Object{"a": "one", "theirs": "x"}, restored.Map("data"))
	assert.Equal(t, live.ResourceVersion(), restored.ResourceVersion())
	assert.Nil(t, removals.Restored(undos[0], a.Cluster.Put(object.FieldManager, restored)))
}
