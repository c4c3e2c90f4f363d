package acceptance

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

// merge applies, and follows the error's advice if Terraform happened to plan the destroy before the taker.
func (a *app) merge(taker string) {
	a.t.Helper()
	if out, err := a.Run("apply", "-auto-approve"); err != nil {
		require.Contains(a.t, harness.Unwrap(out), "Apply with -target")
		a.Apply("-target=" + taker)
		a.Apply()
	}
}

func TestKappKeepsDataWhenItsResourceGoes(t *testing.T) {
	a := newApp(t)
	doomed := strings.Replace(claimTemplate, "{name: data}", `{name: data, annotations: {kapp.k14s.io/owned-for-deletion: ""}}`, 1)
	a.Write("db.yml", a.yaml(mounting(deployment("db", "", ""), "data"), claim("data", "1Gi"), workload("StatefulSet", "log", doomed, "")))
	const files = `files = ["db.yml"]` + "\n"
	a.Write("main.tf", a.resource("db", "db", files))
	a.Apply()
	claims := a.uids("pvc")

	a.Write("main.tf", a.resource("elsewhere", "db", files))
	assert.Contains(t, a.Fail("apply", "-auto-approve"), "add a moved block")

	a.Write("main.tf", a.resource("db", "db", files))
	a.Write("db.yml", a.Read("db.yml")+"---\n"+workload("StatefulSet", "queue", doomed, ""))
	assert.Contains(t, a.Apply("-replace=carvel_kapp.db"), "PersistentVolumeClaim/data, because the app")
	assert.Contains(t, a.uids("pvc"), claims)

	// The delay has the destroy applied before the taker is heard of.
	all := a.uids("pvc,deployments,replicasets")
	a.Write("main.tf", a.resource("store", "store", files+`adopt_from = ["db"]`+"\ndepends_on = [terraform_data.delay]")+`
		resource "terraform_data" "delay" {
		  provisioner "local-exec" { command = "/bin/sleep 2" }
		}`)
	a.merge("carvel_kapp.store")
	assert.Equal(t, all, a.uids("pvc,deployments,replicasets"))
	a.RequireEmptyPlan()
	a.Destroy()
	a.eventually("only the claims that were made for the first app are left", func() bool {
		return slices.Equal(a.leftovers(), []string{"persistentvolumeclaim/data-log-0", "persistentvolumeclaim/data-queue-0"})
	})
}

func TestKappLeavesALabelledAppToTheResourceThatAdoptedIt(t *testing.T) {
	a := newApp(t, claim("data", "1Gi"))
	a.Write("main.tf", a.resource("app", "label:part="+a.ns, "files = [\"app.yml\"]\nadopt = true\nlifecycle { create_before_destroy = true }"))
	a.Apply()
	claims := a.uids("pvc")
	a.Apply("-replace=carvel_kapp.app")
	assert.Equal(t, claims, a.uids("pvc"))
}
