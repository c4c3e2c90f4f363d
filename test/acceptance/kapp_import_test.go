package acceptance

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// deployedByKapp has what kapp rewrites or keeps no history of.
func deployedByKapp(t *testing.T) *app {
	manifests := []string{
		"{apiVersion: kapp.k14s.io/v1alpha1, kind: Config, additionalLabels: {team: blue}}",
		deployment("web", "replicas: 2,", `resources: {requests: {cpu: "0.5"}}, envFrom: [{configMapRef: {name: settings}}],`),
		service("web", ""), service("elsewhere", ""), job("migrate", "", "one"),
		annotated(configMap("settings", "value: one"), `kapp.k14s.io/versioned: ""`),
		configMap("huge", "text: "+strings.Repeat("x", 300<<10)),
		"{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}",
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NS, namespace: NS}, rules: []}",
	}
	a := newApp(t, manifests...)
	deploy := []string{"deploy", "-a", "app", "-n", a.ns, "-f", "-", "--wait-check-interval=100ms"}
	a.cluster.Kapp(t, strings.Replace(a.Read("app.yml"), "value: one", "value: zero", 1), deploy...)
	a.cluster.Kapp(t, a.Read("app.yml"), deploy...)
	a.asController("deployment/web", `{"metadata":{"annotations":{"seen":"yes"}}}`)
	return a
}

func TestKappImportsAnAppWithoutTouchingIt(t *testing.T) {
	a := deployedByKapp(t)
	assert.Contains(t, a.failApply(), "already exists: it was deployed by the kapp program")
	versions := func() string {
		// The Secret only loses the copy of its values that kapp put into an annotation.
		return a.field("deployments,services,jobs,configmaps", `.items[?(@.metadata.labels.team)].metadata.resourceVersion`) +
			a.field("secret/login", ".metadata.uid}{.data")
	}
	a.kubectl("rollout", "status", "deployment/web")
	before := versions()
	_, err := a.Run("import", "carvel_kapp.app", a.ns+"/app")
	require.NoError(t, err)
	assert.NotRegexp(t, `[-+~] "[A-Z]\w+/`, a.converge(), "no object is planned")
	assert.Equal(t, before, versions())

	a.manifests(configMap("huge", "other: x"))
	a.converge()
	assert.Equal(t, map[string]any{"other": "x"}, a.get("configmap/huge")["data"])
	a.Destroy()
	assert.Empty(t, a.leftovers())
	assert.Contains(t, a.Fail("import", "carvel_kapp.app", a.ns+"/app"), "non-existent")
}

func TestKappOpensAV011State(t *testing.T) {
	a := deployedByKapp(t)
	a.Write("main.tf", a.resource("app", "app", `config_yaml = file("app.yml")
diff_changes = true
deploy { raw_options = ["--wait-timeout=5m"] }`))
	yaml, err := json.Marshal(a.Read("app.yml"))
	require.NoError(t, err)
	state := v011State(a.ns, `"config_yaml": `+string(yaml)+`, "files": null, "deploy": [{"raw_options": ["--wait-timeout=5m"]}], "diff_changes": true`)
	a.Write("terraform.tfstate", state)
	start := time.Now()
	a.RequireEmptyPlan()
	a.converge()
	assert.Empty(t, a.writesSince(start))

	a.Write("terraform.tfstate", state)
	a.kubectl("set", "env", "deployment/web", "DEBUG=1")
	a.kubectl("delete", "secret/login")
	plan := a.converge()
	assert.Contains(t, plan, `"Deployment/web" = "drifted: spec.template.spec.containers[main].env" -> "r1"`)
	assert.Contains(t, plan, `+ "Secret/login"`)
	assert.Empty(t, a.field("deployment/web", ".spec.template.spec.containers[0].env"))

	a.Write("terraform.tfstate", strings.Replace(state, "--wait-timeout=5m", "--app-metadata-file-output=app.json", 1))
	assert.Contains(t, a.converge(), `"--app-metadata-file-output=app.json" -> "--wait-timeout=5m"`, "a flag that is refused now can be removed")

	a.Write("terraform.tfstate", state)
	a.Destroy("-refresh=false")
	assert.Empty(t, a.leftovers())
}

// v011State is the state that v0.11 writes for carvel_kapp.app.
func v011State(namespace, attributes string) string {
	return fmt.Sprintf(`{"version": 4, "terraform_version": "1.5.7", "serial": 1, "lineage": "v011", "outputs": {}, "resources": [{
  "mode": "managed", "type": "carvel_kapp", "name": "app", "provider": "provider[\"registry.terraform.io/carvel-dev/carvel\"]",
  "instances": [{"schema_version": 0, "private": "bnVsbA==", "attributes": {"id": "%[1]s/app", "app": "app", "namespace": "%[1]s",
    "cluster_drift_detected": false, "debug_logs": false, "delete": [], "diff_context": null, %[2]s}}]}]}`, namespace, attributes)
}
