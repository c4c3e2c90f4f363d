package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestVolumesArePrunedOnlyWithConsent(t *testing.T) {
	for key, data := range map[string]string{"PersistentVolumeClaim/x": claim("x"), "PersistentVolume/x": manifest("PersistentVolume", "x", "")} {
		t.Run(key, func(t *testing.T) {
			a := plantest.NewCluster(t).App("a", data).Apply()
			before := uids(a.Cluster)
			a.Manifests().Apply()
			assert.Contains(t, a.Left[key], "it holds data")
			requireSettled(t, a)

			a.Manifests(data).Apply()
			assert.Equal(t, before, uids(a.Cluster), "the app takes back what it left")
			a.ForceDestroy = true
			a.Manifests().Apply()
			assert.Empty(t, uids(a.Cluster))
		})
	}
}

func TestVolumeStaysWithItsClaim(t *testing.T) {
	volume := manifest("PersistentVolume", "disk", "spec: {claimRef: {namespace: ns, name: data}}")
	a := plantest.NewCluster(t).App("a", volume, claim("data")).Apply()
	a.ForceDestroy = true
	a.Manifests(claim("data")).Apply()
	assert.Equal(t, "it is bound to PersistentVolumeClaim/data, which stays", a.Left["PersistentVolume/disk"])

	require.NoError(t, a.Manifests(volume, claim("data")).Apply().Destroy())
	assert.Empty(t, a.Cluster.All())
}

func TestVolumesKeepTheirOwnerFromBeingPruned(t *testing.T) {
	for name, tc := range map[string]struct {
		// between is the manifest of an object that stands between the app's and the claim.
		between      string
		force, stays bool
	}{
		"a claim of its own":     {stays: true},
		"a claim of its child's": {between: configMap("child", ""), stays: true},
		"a pod's scratch space":  {between: manifest("Pod", "child", "")},
		"with force_destroy":     {force: true},
	} {
		t.Run(name, func(t *testing.T) {
			c := plantest.NewCluster(t)
			a := c.App("a", configMap("db", "")).Apply()
			owner := c.Get("ConfigMap/db")
			if tc.between != "" {
				owner = c.Create(operator, ownedBy(tc.between, owner))
			}
			c.Create(operator, ownedBy(claim("data"), owner))
			a.ForceDestroy = tc.force
			a.Manifests().Apply()
			assert.Equal(t, tc.stays, c.Get("ConfigMap/db") != nil)
		})
	}
}

func TestVolumesOutliveAPrunedStatefulSet(t *testing.T) {
	for name, tc := range map[string]struct {
		policy string
		force  bool
		want   string
	}{
		"that would delete them": {policy: "Delete", want: "Retain"},
		"that retains them":      {policy: "Retain"},
		"unless force_destroy":   {policy: "Delete", force: true},
	} {
		t.Run(name, func(t *testing.T) {
			a := plantest.NewCluster(t).App("a", workload("StatefulSet", "db", "persistentVolumeClaimRetentionPolicy: {whenDeleted: "+tc.policy+"},", "")).Apply()
			a.ForceDestroy = tc.force
			cs := planOf(t, a.Manifests())
			assert.Equal(t, tc.want, cs.Retaining(cs.Removals[0]).Text("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted"))
		})
	}
}
