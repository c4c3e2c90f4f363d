package acceptance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/test/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
	"github.com/carvel-dev/terraform-provider-carvel/test/registry"
)

const exampleRoot = "../../examples"

func exampleWorkspace(t *testing.T, c *harness.Cluster, cli harness.CLI, name string) *harness.Workspace {
	t.Helper()
	w := c.Workspace(t, cli)
	w.Copy(filepath.Join(exampleRoot, name), ".")
	return w
}

func exampleField(t *testing.T, c *harness.Cluster, namespace, object, jsonPath string) string {
	t.Helper()
	return c.Kubectl(t, "get", "--namespace", namespace, object, "--output", "jsonpath={"+jsonPath+"}")
}

func TestExampleGuestbook(t *testing.T) {
	t.Parallel()
	for _, cli := range []harness.CLI{harness.Terraform, harness.OpenTofu} {
		t.Run(string(cli), func(t *testing.T) {
			t.Parallel()
			c := harness.SharedCluster(t)
			namespace := c.Namespace(t)
			w := exampleWorkspace(t, c, cli, "guestbook")
			w.Setenv("TF_VAR_namespace", namespace)

			w.Apply()
			assert.Equal(t, "1 1 1", exampleField(t, c, namespace, "deployments", ".items[*].status.readyReplicas"))
			w.RequireEmptyPlan()

			plan := w.Plan("-var=frontend_replicas=3")
			assert.Contains(t, harness.Unwrap(plan.Text), "~ replicas = 1 -> 3")
			w.Apply(plan.File)
			assert.Equal(t, "3", exampleField(t, c, namespace, "deployment/frontend", ".status.readyReplicas"))

			w.Destroy()
			assert.Empty(t, c.Kubectl(t, "get", "--namespace", namespace, "deployments,services,pods", "--output", "name"))
		})
	}
}

func TestExampleMutableTag(t *testing.T) {
	t.Parallel()
	c, r := harness.SharedCluster(t), registry.Start(t, registry.Options{})
	namespace := c.Namespace(t)
	w := exampleWorkspace(t, c, harness.Terraform, "mutable-tag")
	w.Setenv("TF_VAR_namespace", namespace)
	w.Setenv("TF_VAR_image", r.Host+"/web:stable")
	running := func() string {
		return exampleField(t, c, namespace, "deployment/web", ".spec.template.spec.containers[0].image")
	}

	first := r.Push("web", "stable")
	w.Apply()
	assert.Equal(t, first, running())
	w.RequireEmptyPlan()

	second := r.Push("web", "stable")
	assert.Contains(t, w.Apply(), "spec.template.spec.containers[web].image")
	assert.Equal(t, second, running())
	assert.Equal(t, second, w.State().Outputs["image"])
}

func TestExampleHelmOverlay(t *testing.T) {
	t.Parallel()
	c := harness.SharedCluster(t)
	namespace := c.Namespace(t)
	w := exampleWorkspace(t, c, harness.Terraform, "helm-overlay")
	w.Setenv("TF_VAR_namespace", namespace)

	assert.NotContains(t, w.Apply(), "Warning")
	assert.Equal(t, "128Mi 128Mi", exampleField(t, c, namespace, "pods", ".items[*].spec.containers[0].resources.limits.memory"))
	w.RequireEmptyPlan()
}

func TestExampleSnippetsOfTheReferencePages(t *testing.T) {
	t.Parallel()
	c, r := harness.SharedCluster(t), registry.Start(t, registry.Options{})
	pinned, shop := r.Push("web", "stable"), harness.UniqueName("shop")
	namespaces := strings.NewReplacer(`"shop`, `"`+shop, `"default"`, `"`+c.Namespace(t)+`"`)
	workspace := func(snippets ...string) *harness.Workspace {
		w := c.Workspace(t, harness.Terraform)
		w.Write("provider.tf", harness.ProviderFromEnv)
		w.Write("config/settings.yml", `#@ load("@ytt:data", "data")
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  replicas: #@ str(data.values.replicas)
`)
		w.Write("config/schema.yml", "#@data/values-schema\n---\nreplicas: 1\n")
		w.Write("manifests/web.yml", `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "`+r.Host+`/web:stable"}]}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 80}]}
`)
		for _, name := range snippets {
			text, err := os.ReadFile(filepath.Join(exampleRoot, name))
			require.NoError(t, err)
			w.Write(strings.ReplaceAll(name, "/", "-"), namespaces.Replace(string(text)))
		}
		return w
	}

	w := workspace("provider/provider.tf")
	w.Remove("provider.tf")
	w.Remove("versions.tf")
	assert.Contains(t, w.Plan().Text, "ConfigMap/settings")

	w = workspace("resources/carvel_kapp/resource.tf", "resources/carvel_kbld/resource.tf", "resources/carvel_ytt/resource.tf",
		"data-sources/carvel_kapp/data-source.tf", "data-sources/carvel_kbld/data-source.tf", "data-sources/carvel_ytt/data-source.tf",
		"functions/ytt/function.tf")
	w.Apply()
	state := w.State()
	assert.Equal(t, cluster.LoadBalancerIP, state.Outputs["address"])
	assert.Equal(t, []any{"ConfigMap/settings"}, state.Outputs["objects"])
	assert.Contains(t, state.Outputs["rendered"], `replicas: "3"`)
	assert.Equal(t, state.Outputs["rendered"], state.Resources["carvel_ytt.web"].Attributes["result"])
	assert.Contains(t, state.Resources["carvel_kbld.web"].Attributes["result"], pinned)

	w = workspace("resources/carvel_kapp/resource.tf", "resources/carvel_kapp/import-by-string-id.tf",
		"ephemeral-resources/carvel_ytt/ephemeral-resource.tf")
	assert.Contains(t, w.Apply("-var=password=hunter2"), "1 imported, 1 added")
	assert.Equal(t, "aHVudGVyMg==", exampleField(t, c, shop, "secret/login", ".data.password"))
	assert.NotContains(t, w.State().Text, "hunter2")
}
