package acceptance

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// The configurations are those that the refactoring guide prints.
func TestExampleRefactoring(t *testing.T) {
	a := newApp(t)
	elsewhere := a.cluster.Namespace(t)
	a.Write("variables.tf", `variable "namespace" { default = "`+a.ns+`" }`+"\n"+`variable "records_namespace" { default = "`+elsewhere+`" }`)
	a.Write("web.yml", a.yaml(deployment("web", "", ""), service("web", "")))
	writeDatabase := func(setting string) {
		a.Write("db.yml", a.yaml(mounting(deployment("db", "", "envFrom: [{configMapRef: {name: settings}}],"), "data"), claim("data", "1Gi"),
			annotated(configMap("settings", "mode: "+setting), `kapp.k14s.io/versioned: ""`)))
	}
	a.Copy(exampleRoot+"/refactoring/start", ".")
	for _, setting := range []string{"first", "second"} {
		writeDatabase(setting)
		a.Apply()
	}
	// Pods restart if and only if their Deployment gets a new ReplicaSet.
	objects := func() string {
		return a.uids("deployments,replicasets,pvc,services") + a.field("configmap/settings-ver-2", ".metadata.uid")
	}
	before := objects()

	for _, step := range []struct{ example, records string }{
		{"rename", "store"}, {"namespace", ""}, {"rename", "store"}, {"split", "db store"}, {"merge", "store"},
	} {
		a.Copy(exampleRoot+"/refactoring/"+step.example, ".")
		a.merge("carvel_kapp.shop")
		assert.Equal(t, before, objects(), step.example)
		assert.Equal(t, step.records, a.kubectl("get", "configmaps", "-l", object.IsAppLabel, "-o", "jsonpath={.items[*].metadata.name}"), step.example)
	}
	a.RequireEmptyPlan()
	a.Destroy()
	a.eventually("all is gone", func() bool { return len(a.leftovers()) == 0 })
	assert.Empty(t, a.cluster.Kubectl(t, "get", "configmaps", "-n", elsewhere, "-l", object.IsAppLabel, "-o", "name"))
}
