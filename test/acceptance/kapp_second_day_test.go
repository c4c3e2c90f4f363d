package acceptance

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestKappIsAsBeforeOnceAFailedUpdateIsRolledBackAndReverted(t *testing.T) {
	release := func(migration, image string) []string {
		return []string{job(migration, "", "nginx"), workload("DaemonSet", "agent", "", "image: "+image+",")}
	}
	a := newApp(t, release("migrate-1", "one")...)
	a.configure("rollback_on_failure = true")
	a.Apply()
	ran := a.field("job/migrate-1", ".metadata.uid")
	a.kubectl("rollout", "restart", "daemonset/agent")
	a.RequireEmptyPlan()

	a.manifests(release("migrate-2", "cluster.test/INVALID")...)
	assert.Contains(t, a.failApply(), "The change was rolled back, and the old release is ready")

	a.manifests(release("migrate-1", "one")...)
	assert.NotContains(t, a.Apply(), "drifted")
	assert.Equal(t, ran, a.field("job/migrate-1", ".metadata.uid"), "the old migration ran again")
}

func TestKappAdvisesAMovedBlockForANewAddress(t *testing.T) {
	a := newApp(t, configMap("settings", ""), claim("data", "1Gi"))
	a.Apply()

	a.Write("main.tf", a.resource("renamed", "app", `files = ["app.yml"]`))
	assert.Regexp(t, "Error: .*would delete PersistentVolumeClaim/.*add a moved block", a.Fail("plan"))

	a.Write("main.tf", a.resource("renamed", "app", `files = ["app.yml"]`)+"moved {\nfrom = carvel_kapp.app\nto = carvel_kapp.renamed\n}\n")
	assert.Contains(t, a.Apply(), "0 added, 0 changed, 0 destroyed")

	// A destroy begins with an ordinary plan, unless it skips the refresh.
	a.manifests("{apiVersion: v1, kind: configmap, metadata: {name: settings}}")
	a.Destroy("-refresh=false")
	assert.Empty(t, a.leftovers())
}
