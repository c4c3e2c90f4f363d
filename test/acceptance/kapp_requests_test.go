package acceptance

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kappcluster "github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

func TestKappWritesWorkloadsOnceWithAChecksumThatKappAccepts(t *testing.T) {
	const busy = `image: "example.com:5000/web", ports: [{containerPort: 80}], resources: {limits: {cpu: "0.5", memory: 2048Mi}},
  env: [{name: EMPTY, value: ""}, {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}],
  livenessProbe: {httpGet: {port: 80}, initialDelaySeconds: 0}, readinessProbe: {grpc: {port: 81}, periodSeconds: 3},`
	manifests := []string{
		namespace("NS-own"), crd("Widget", "Namespaced"), "{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}",
		deployment("plain", "", ""),
		withPodSpec(deployment("busy", "replicas: 0, strategy: {rollingUpdate: {maxSurge: 2}},", busy), `serviceAccountName: robot,
  initContainers: [{name: first, image: "init:1"}],
  volumes: [{name: a, configMap: {name: a}}, {name: b, secret: {secretName: b}}, {name: c, hostPath: {path: /c}}, {name: d, emptyDir: {}}],`),
		deployment("recreated", "strategy: {type: Recreate},", `image: "web@sha256:`+strings.Repeat("0", 64)+`",`),
		workload("DaemonSet", "agent", "", `image: "agent:latest",`),
		workload("StatefulSet", "db", "serviceName: db,", ""),
		workload("StatefulSet", "stored", `replicas: 0, updateStrategy: {type: RollingUpdate},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}],`, ""),
	}
	a := newApp(t, manifests...)
	a.converge()
	// The defaults that are predicted are those of the pinned release. An older one may need a second write.
	if a.cluster.Minor(t) >= 34 {
		assert.Empty(t, a.cluster.Requests(t, func(r cluster.Request) bool {
			return r.Verb == "patch" && r.UserAgent == object.FieldManager && strings.Contains(r.Namespace+" "+r.Name, a.ns)
		}))
	}
	out, err := a.cluster.Run(t, "kapp", a.yaml(manifests...), "deploy", "-c", "-a", "app", "-n", a.ns, "-f", "-", "--diff-run", "--diff-exit-status")
	require.ErrorContains(t, err, "no pending changes", out)
}

func TestKappGuessesTheAddressesOfKubernetesOwnKinds(t *testing.T) {
	t.Parallel()
	conn, err := kappcluster.New(harness.SharedCluster(t).Config)
	require.NoError(t, err)
	catalog, err := conn.Catalog(t.Context(), time.Time{})
	require.NoError(t, err)
	for _, served := range catalog.Sweepable() {
		if guess, usual := kappcluster.Usual(served.GroupKind()); usual || !strings.Contains(served.Group, ".") {
			assert.Equal(t, served, guess)
		}
	}
}

// Discovery is held back until the object has been looked for, so the plan warns only if that does not wait for it.
func TestKappLooksForANewAppsObjectsBesideDiscovery(t *testing.T) {
	a := newApp(t, configMap("taken", "a: mine"))
	a.kubectlApply(configMap("taken", "a: theirs"))
	looked := make(chan struct{})
	var looks atomic.Int32
	proxy := a.cluster.Proxy(t, cluster.ProxyOptions{Hook: func(r *http.Request) cluster.Fault {
		if strings.HasSuffix(r.URL.Path, "/configmaps/taken") && looks.Add(1) == 1 {
			close(looked)
		}
		if slices.Contains([]string{"/api", "/apis"}, r.URL.Path) {
			select {
			case <-looked:
			case <-r.Context().Done():
			}
		}
		return nil
	}})
	a.Setenv("KUBECONFIG", proxy.Kubeconfig)
	a.configure(`timeouts { create = "1m" }`)
	assert.Contains(t, a.planText(), "ConfigMap/taken: it belongs to")
	assert.EqualValues(t, 1, looks.Load())
	assert.Contains(t, a.failApply(), "ConfigMap/taken: it belongs to")
	assert.Equal(t, "theirs", a.field("configmap/taken", ".data.a"))
}

func TestKappReadsAndTriesAChangeOnceToPlanItAndOnceToApplyIt(t *testing.T) {
	a := newApp(t, service("web", ""))
	a.Apply()
	var lists, dryRuns atomic.Int32
	proxy := a.cluster.Proxy(t, cluster.ProxyOptions{Hook: func(r *http.Request) cluster.Fault {
		switch {
		case r.URL.Query().Has("dryRun"):
			dryRuns.Add(1)
		case r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/services"):
			lists.Add(1)
		}
		return nil
	}})
	a.Setenv("KUBECONFIG", proxy.Kubeconfig)
	a.manifests(annotated(service("web", ""), "note: changed"))
	a.Apply()
	assert.Equal(t, "changed", a.field("service/web", ".metadata.annotations.note"))
	assert.EqualValues(t, 2, lists.Load())
	assert.EqualValues(t, 2, dryRuns.Load())
}

// The first app's precondition makes the apply visit it unchanged.
func TestKappReadsARewrittenKubeconfigAtItsFirstUse(t *testing.T) {
	t.Parallel()
	first, second := harness.SharedCluster(t), harness.SecondCluster(t)
	a := newAppOn(t, first, harness.Terraform, configMap("first", ""))
	second.Kubectl(t, "create", "namespace", a.ns)
	kubeconfig, err := os.ReadFile(first.Kubeconfig)
	require.NoError(t, err)
	a.Write("kubeconfig", string(kubeconfig))
	a.Write("provider.tf", "provider \"carvel\" {\nkapp {\nkubeconfig { config_path = \"kubeconfig\" }\n}\n}")
	a.Write("main.tf", a.resource("app", "app", `config_yaml = file("app.yml")
lifecycle {
  precondition {
    condition     = fileexists("${path.module}/app.yml")
    error_message = "app.yml is missing"
  }
}`))
	a.Apply()

	a.Write("next.tf", fmt.Sprintf(`resource "terraform_data" "switch" {
  provisioner "local-exec" { command = "/bin/sleep 1; /bin/cp %s kubeconfig" }
}
`, second.Kubeconfig)+a.resource("next", "next", fmt.Sprintf("config_yaml = %q\ndepends_on = [terraform_data.switch]", configMap("fresh", "a: b"))))
	a.Apply()
	assert.Nil(t, a.get("configmap/fresh"))
	a.cluster = second
	assert.NotNil(t, a.get("configmap/fresh"))
}
