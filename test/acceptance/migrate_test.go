package acceptance

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/carvel-dev/terraform-provider-carvel/test/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

// Pods take a moment to start, so that a Service which selected only new ones would be without endpoints.
var migrateManifests = map[string]string{
	"settings": `
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: NAMESPACE}
data: {colour: blue}`,
	"deployment": `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: NAMESPACE}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations: {` + cluster.AnnotationDelay + `: 1s}
    spec: {containers: [{name: web, image: nginx}]}`,
	"service": `
apiVersion: v1
kind: Service
metadata: {name: web, namespace: NAMESPACE}
spec: {selector: {app: web}, ports: [{port: 80}]}`,
}

// The configurations are those that the migration guide prints.
func TestMigrateFromOtherProviders(t *testing.T) {
	t.Parallel()
	for peer, provider := range map[string]string{
		"kubectl_manifest":    `provider "kubectl" { config_path = %q }`,
		"kubernetes_manifest": `provider "kubernetes" { config_path = %q }`,
	} {
		t.Run(peer, func(t *testing.T) {
			t.Parallel()
			c := harness.SharedCluster(t)
			namespace := c.Namespace(t)
			w := exampleWorkspace(t, c, harness.Terraform, "migration/"+peer+"/before")
			w.UsePeers()
			w.Write("peer.tf", fmt.Sprintf(provider, c.Kubeconfig))
			w.Write("shared.tf", harness.ProviderFromEnv+`variable "namespace" { default = "`+namespace+`" }`)
			for name, manifest := range migrateManifests {
				w.Write("manifests/"+name+".yaml", strings.ReplaceAll(manifest, "NAMESPACE", namespace))
			}
			uids := func() string {
				return c.Kubectl(t, "get", "--namespace", namespace, "configmap/settings", "deployment/web", "service/web",
					"--output=jsonpath={.items[*].metadata.uid}")
			}
			w.Apply()
			before, requireServed := uids(), migrateWatchEndpoints(t, c, namespace)

			w.Copy(exampleRoot+"/migration/"+peer+"/after", ".")
			assert.Contains(t, w.Apply(), "1 added, 0 changed, 0 destroyed")
			w.RequireEmptyPlan()

			_, rest, _ := strings.Cut(w.Read("main.tf"), "\n}\n")
			w.Write("main.tf", regexp.MustCompile(`(?m)^ *adopt *= true$`).ReplaceAllString(rest, ""))
			w.Remove("peer.tf")
			generation := exampleField(t, c, namespace, "deployment/web", ".metadata.generation")
			assert.Contains(t, w.Apply(), "0 added, 1 changed, 0 destroyed")
			assert.Equal(t, generation, exampleField(t, c, namespace, "deployment/web", ".metadata.generation"))
			assert.Equal(t, before, uids())
			requireServed()

			w.Destroy()
			assert.Empty(t, c.Kubectl(t, "get", "--namespace", namespace, "deployments,services", "--output=name"))
		})
	}
}

// migrateWatchEndpoints waits until the namespace's one Service has a ready endpoint. The function that it
// returns requires that the Service has had one at every moment since, through a change of pods.
func migrateWatchEndpoints(t *testing.T, c *harness.Cluster, namespace string) func() {
	t.Helper()
	api := c.Client.DiscoveryV1().EndpointSlices(namespace)
	watcher, err := api.Watch(t.Context(), metav1.ListOptions{TimeoutSeconds: new(int64(600))})
	require.NoError(t, err)
	t.Cleanup(watcher.Stop)

	ready := map[string]bool{}
	next := func() (served bool, version string) {
		event := <-watcher.ResultChan()
		slice, ok := event.Object.(*discoveryv1.EndpointSlice)
		require.True(t, ok, "the watch ended: %v", event.Object)
		ready[slice.Name] = event.Type != watch.Deleted &&
			slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return *e.Conditions.Ready })
		return slices.Contains(slices.Collect(maps.Values(ready)), true), slice.ResourceVersion
	}
	for served := false; !served; {
		served, _ = next()
	}

	return func() {
		t.Helper()
		now, err := api.List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		require.Len(t, now.Items, 1)
		for {
			served, version := next()
			require.True(t, served, "the Service was without a ready endpoint")
			if version == now.Items[0].ResourceVersion {
				return
			}
		}
	}
}
