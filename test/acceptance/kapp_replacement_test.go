package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

func (a *app) taint() {
	a.t.Helper()
	out, err := a.Run("taint", "carvel_kapp.app")
	require.NoError(a.t, err, out)
}

func TestAReplacedDatabaseKeepsItsClaimAndItsPassword(t *testing.T) {
	a := newApp(t)
	db := workload("StatefulSet", "db", claimTemplate+" persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete},", "")
	const reused = `
apiVersion: v1
kind: Secret
metadata: {name: reused}
data:
  password: {{ with lookup "v1" "Secret" .Release.Namespace "reused" }}{{ .data.password }}{{ else }}{{ randAlphaNum 24 | b64enc }}{{ end }}
`
	a.chart("", map[string]string{"login": chartLogin, "reused": reused, "db": a.yaml(db)})
	a.Apply()
	a.kubectl("patch", "secret/reused", "-p", `{"stringData": {"password": "rotated"}}`)
	claims, password := a.uids("pvc"), a.secretValue("login", "password")

	configuration := a.Read("main.tf")
	a.Write("main.tf", strings.Replace(configuration, `"carvel_kapp" "app"`, `"carvel_kapp" "elsewhere"`, 1))
	assert.Regexp(t, "StatefulSet.*add a moved block", harness.Unwrap(a.Fail("plan")))
	a.Write("main.tf", configuration)

	assertReplacedBy := func(arguments ...string) {
		a.eventually("the StatefulSet owns its claim", func() bool { return len(a.get("pvc/data-db-0").Owners()) > 0 })
		before := a.get("statefulset/db").UID()
		assert.NotContains(t, harness.Unwrap(a.Apply(arguments...)), "would be refused")
		assert.NotEqual(t, before, a.get("statefulset/db").UID())
		assert.Equal(t, claims, a.uids("pvc"))
		assert.Equal(t, password, a.secretValue("login", "password"))
		assert.Equal(t, "rotated", a.secretValue("reused", "password"))
	}
	assertReplacedBy("-replace=carvel_kapp.app")
	a.taint()
	assertReplacedBy()

	a.eventually("the StatefulSet owns its claim", func() bool { return len(a.get("pvc/data-db-0").Owners()) > 0 })
	a.Destroy()
	a.eventually("all is gone", func() bool { return len(a.leftovers()) == 0 })
}

func TestAnAppThatIsGoneIsCreatedAndNotReplaced(t *testing.T) {
	a := newApp(t, claim("data", "1Gi"))
	a.Apply()
	a.kubectl("delete", "pvc/data", "configmap/app")
	a.Write("main.tf", a.resource("app", "renamed", `files = ["app.yml"]`))
	assert.Contains(t, a.Apply(), "1 added, 0 changed, 0 destroyed")
}

func TestATaintedAppDeletesNoAppOfAnotherState(t *testing.T) {
	t.Parallel()
	for _, cli := range []harness.CLI{harness.Terraform, harness.OpenTofu} {
		t.Run(string(cli), func(t *testing.T) {
			t.Parallel()
			a := newAppOn(t, harness.SharedCluster(t), cli, configMap("settings", "a: one"))
			a.Apply()
			other := a.sibling("app", configMap("settings", "a: two"))
			other.configure("adopt = true")
			other.Apply()
			before := a.uids("configmaps")

			a.taint()
			assert.Contains(t, a.Fail("apply", "-auto-approve", "-refresh=false"), "run terraform untaint")
			assert.Contains(t, a.failApply(), "another carvel_kapp resource has taken over", "the refusal has kept the ledger")
			assert.Equal(t, before, a.uids("configmaps"))
			assert.Equal(t, "two", a.field("configmap/settings", ".data.a"))
		})
	}
}

func TestATaintedAppDeletesNothingInAnotherCluster(t *testing.T) {
	a := newApp(t, configMap("settings", "cluster: first"))
	a.Apply()
	second := harness.SecondCluster(t)
	second.Kubectl(t, "create", "namespace", a.ns)
	second.Kapp(t, configMap("settings", "cluster: second"), "deploy", "-a", "app", "-n", a.ns, "-f", "-")
	a.Setenv("KUBECONFIG", second.Kubeconfig)
	a.taint()
	assert.Contains(t, a.failApply(), "Point it back")

	a.Write("main.tf", a.resource("app", "renamed", `files = ["app.yml"]`))
	assert.Contains(t, a.failApply(), "run terraform untaint")
	assert.Equal(t, "second", second.Kubectl(t, "get", "-n", a.ns, "configmap/settings", "-o", "jsonpath={.data.cluster}"))
}

func TestATaintedAppIsReplacedWhileTheProvidersSettingsAreUnknown(t *testing.T) {
	a := newApp(t, configMap("settings", ""))
	login := func(comment string) {
		a.Write("provider.tf", fmt.Sprintf(`
resource "terraform_data" "login" { input = "${file(%q)}# %s" }
provider "carvel" {
  kapp { kubeconfig_yaml = terraform_data.login.output }
}`, a.cluster.Kubeconfig, comment))
	}
	login("first")
	a.Apply()
	before := a.get("configmap/settings").UID()
	a.taint()
	login("renewed")
	assert.Contains(t, a.converge(), "was not refreshed")
	assert.NotEqual(t, before, a.get("configmap/settings").UID())
}
