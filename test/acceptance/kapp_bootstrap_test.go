package acceptance

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/test/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

func TestKappFollowsAClusterThatTheSameApplyMakes(t *testing.T) {
	for _, cli := range []harness.CLI{harness.Terraform, harness.OpenTofu} {
		t.Run(string(cli), func(t *testing.T) {
			t.Parallel()
			first, second := harness.SharedCluster(t), harness.SecondCluster(t)
			a := newAppOn(t, first, cli)
			a.ns = harness.UniqueName("own")
			a.manifests(custom("Widget", "w", ""), crd("Widget", "Namespaced"), namespace("NS"), deployment("web", "", ""))
			a.configure("")
			bystander := first.Proxy(t, cluster.ProxyOptions{})
			a.Setenv("KUBECONFIG", bystander.Kubeconfig)
			use := func(c *harness.Cluster) {
				kubeconfig, err := os.ReadFile(c.Kubeconfig)
				require.NoError(t, err)
				a.Write("provider.tf", fmt.Sprintf(`
resource "terraform_data" "cluster" {
  input            = %[1]q
  triggers_replace = %[1]q
}
provider "carvel" {
  kapp { kubeconfig_yaml = terraform_data.cluster.output }
}`, kubeconfig))
				a.cluster = c
			}
			use(first)
			assert.Contains(t, a.converge(), `+ "Widget/w"`)

			use(second)
			out := a.converge()
			assert.Contains(t, out, "carvel_kapp.app will be updated in-place")
			assert.Contains(t, out, first.Config.Host)
			assert.Contains(t, out, second.Config.Host)
			assert.NotNil(t, a.getCustom("Widget", "w"))
			a.Destroy()
			assert.Nil(t, a.get("namespace/"+a.ns))
			assert.Zero(t, bystander.TakeTraffic().Requests)
		})
	}
}

func TestKappLeavesAnotherClustersAppAlone(t *testing.T) {
	a := newApp(t, configMap("settings", "cluster: first"))
	a.Apply()
	second := harness.SecondCluster(t)
	second.Kubectl(t, "create", "namespace", a.ns)
	first := a.cluster
	a.Setenv("KUBECONFIG", second.Kubeconfig)
	assert.Contains(t, a.planText(), "not in this cluster")

	second.Kapp(t, configMap("settings", "cluster: second"), "deploy", "-a", "app", "-n", a.ns, "-f", "-")
	plan := a.planText()
	assert.Regexp(t, "deployed to "+first.Config.Host+".* now points at "+second.Config.Host, plan)
	a.configure("adopt = true")
	assert.Contains(t, a.failApply(), "is not the one that this resource deployed")

	a.Setenv("KUBECONFIG", first.Kubeconfig)
	a.converge()
	a.Setenv("KUBECONFIG", second.Kubeconfig)
	assert.Contains(t, a.Fail("destroy", "-auto-approve"), "Nothing was deleted")
	a.cluster = second
	assert.Equal(t, "second", a.field("configmap/settings", ".data.cluster"))
	assert.Empty(t, a.order("update"))
}

func TestKappKeepsStateWhenTheClusterDoesNotAnswer(t *testing.T) {
	a := newApp(t, configMap("settings", "a: b"))
	a.Apply()
	state := a.State().Resources
	var fault atomic.Pointer[cluster.Fault]
	proxy := a.cluster.Proxy(t, cluster.ProxyOptions{Hook: func(*http.Request) cluster.Fault { return *fault.Load() }})
	a.Setenv("KUBECONFIG", proxy.Kubeconfig)

	fault.Store(new(cluster.Answer(http.StatusUnauthorized, 0)))
	assert.Contains(t, a.failApply(), "refused the credentials, which may have expired")
	fault.Store(new(cluster.Answer(http.StatusForbidden, 0)))
	assert.Contains(t, a.failApply(), "Cannot read app")
	fault.Store(new(cluster.Fault(func(w http.ResponseWriter, r *http.Request, _ http.Handler) { http.NotFound(w, r) })))
	assert.Contains(t, a.failApply(), "404 Not Found", "a proxy's 404 does not mean gone")
	require.NoError(t, proxy.Close())
	assert.Contains(t, a.failApply(), "is unreachable")
	assert.Contains(t, a.Fail("destroy", "-auto-approve"), "is unreachable")
	assert.Equal(t, state, a.State().Resources)
}

func TestKappWaitsForAKindThatAControllerInstalls(t *testing.T) {
	a := newApp(t, deployment("operator", "", ""), crd("Widget", "Namespaced"), custom("Widget", "installer", ""),
		custom("Claim", "c", ""), custom("Global", "g", ""))
	a.configure(`timeouts { create = "6s" }`)
	out := a.failApply()
	assert.Contains(t, out, "The create timeout of 6s ran out")
	assert.Contains(t, out, "Claim/c: waiting for the cluster to serve the kind Claim in "+a.ns+".example.com/v1")

	a.configure("")
	log := filepath.Join(a.Dir, "info.log")
	a.Write("info.log", "")
	a.Setenv("TF_LOG_PROVIDER", "info")
	a.Setenv("TF_LOG_PATH", log)
	apply := a.Start("apply", "-auto-approve")
	a.eventually("the wait is logged", func() bool {
		return strings.Contains(a.Read("info.log"), "waiting for the cluster to serve the kind Claim")
	})
	owner := "ownerReferences: [{apiVersion: v1, kind: Namespace, name: NS, uid: " + a.get("namespace/"+a.ns).UID() + "}]"
	a.kubectlApply(withMetadata(crd("Claim", "Namespaced"), owner), crd("Global", "Cluster"))
	out, err := apply.Wait()
	require.NoError(t, err, out)
	a.RequireEmptyPlan()
	assert.NotEmpty(t, a.cluster.Kubectl(t, "get", "--raw", "/apis/"+a.ns+".example.com/v1/globals/g"))

	a.patchCustom("Claim", "c", `{"metadata":{"finalizers":["example.com/claim"]}}`)
	destroy := a.Start("destroy", "-auto-approve")
	a.eventually("the claim is being deleted", func() bool { return a.getCustom("Claim", "c").Terminating() })
	assert.False(t, a.getCustom("Widget", "installer") == nil || a.getCustom("Widget", "installer").Terminating(), "late kinds go first")
	assert.NotEmpty(t, a.cluster.Kubectl(t, "get", "--raw", "/apis/"+a.ns+".example.com/v1/globals/g"), "and of those, the generated ones")
	a.patchCustom("Claim", "c", `{"metadata":{"finalizers":null}}`)
	out, err = destroy.Wait()
	require.NoError(t, err, out)
}

func TestKappDeletesWhatIsFinalizedBeforeItsController(t *testing.T) {
	const finalized = "finalizers: [example.com/cleanup]"
	a := newApp(t, deployment("operator", "", ""), "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: operator}}",
		withMetadata(service("edge", "type: LoadBalancer,"), finalized),
		withMetadata("{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: edge}, spec: {defaultBackend: {service: {name: edge, port: {number: 80}}}}}", finalized),
		withMetadata(custom("Widget", "w", ""), finalized))
	// The CRD is another app's, so that kapp's own rule about CRDs cannot be what keeps the order.
	a.Write("crds.tf", a.resource("crds", "crds", fmt.Sprintf("config_yaml = %q", a.yaml(crd("Widget", "Namespaced")))))
	a.configure("depends_on = [carvel_kapp.crds]")
	a.converge()

	destroy := a.Start("destroy", "-auto-approve")
	a.eventually("all three are being deleted", func() bool {
		return a.getCustom("Widget", "w").Terminating() && a.get("service/edge").Terminating() && a.get("ingress/edge").Terminating()
	})
	a.patchCustom("Widget", "w", `{"metadata":{"finalizers":null}}`)
	a.kubectl("patch", "service/edge", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	assert.NotNil(t, a.get("deployment/operator"))
	assert.NotNil(t, a.get("role/operator"))
	a.kubectl("patch", "ingress/edge", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	out, err := destroy.Wait()
	require.NoError(t, err, out)
	assert.Empty(t, a.leftovers())
}

func TestKappCreatesItsNamespaceOnlyWhenAsked(t *testing.T) {
	a := newApp(t, configMap("settings", ""))
	a.ns = harness.UniqueName("missing")
	a.configure("")
	assert.Contains(t, a.failApply(), "create_namespace = true")
	a.configure("create_namespace = true")
	a.converge()
	a.Destroy()
	assert.False(t, a.get("namespace/"+a.ns) == nil || a.get("namespace/"+a.ns).Terminating())
	assert.Empty(t, a.leftovers())
}

func TestKappWaitsForConditionsOfTheCurrentGeneration(t *testing.T) {
	manifests := func(size string) []string {
		return []string{crd("Widget", "Namespaced"), custom("Widget", "w", "size: "+size)}
	}
	a := newApp(t, manifests("1")...)
	const waits = `
wait_for {
  kind      = "Widget"
  condition = "Ready"
}
wait_for {
  kind  = "ConfigMap"
  name  = "made-by-the-controller"
  path  = "data.phase"
  value = "done"
}
`
	a.configure(waits)
	ready := func(generation int) {
		a.patchCustom("Widget", "w", fmt.Sprintf(`{"status":{"conditions":[{"type":"Ready","status":"True","observedGeneration":%d}]}}`, generation), "status")
	}
	apply := a.Start("apply", "-auto-approve")
	a.eventually("the widget exists", func() bool { return a.getCustom("Widget", "w") != nil })
	ready(1)
	a.kubectlApply(configMap("made-by-the-controller", "phase: done"))
	out, err := apply.Wait()
	require.NoError(t, err, out)

	a.manifests(manifests("2")...)
	a.kubectlApply(configMap("made-by-the-controller", "phase: working"))
	a.configure(waits + `timeouts { update = "6s" }`)
	out = a.failApply()
	assert.Contains(t, out, "Widget/w: waiting for its controller to observe generation 2")
	assert.Contains(t, out, "ConfigMap/made-by-the-controller: waiting for data.phase")
	ready(2)
	a.kubectlApply(configMap("made-by-the-controller", "phase: done"))
	a.configure(waits)
	a.converge()
}

func TestKappDataSourceGivesReadinessAndAddresses(t *testing.T) {
	a := newApp(t, deployment("web", "", ""), service("web", "type: LoadBalancer,"), configMap("settings", "password: hunter2"))
	a.Write("data.tf", `
data "carvel_kapp" "app" {
  app       = carvel_kapp.app.app
  namespace = carvel_kapp.app.namespace
}`)
	a.converge()
	data := a.State().Resources["data.carvel_kapp.app"].Attributes
	assert.Equal(t, true, data["ready"])
	assert.Equal(t, map[string]any{"Service/web": cluster.LoadBalancerIP}, data["addresses"])
	assert.Contains(t, data["statuses"].(map[string]any)["Deployment/web"], `"readyReplicas":1`)
	assert.NotContains(t, a.State().Text, "hunter2")

	a.manifests(deployment("web", "", "image: "+cluster.ImageCrashing+","))
	a.configure(`deploy { raw_options = ["--wait=false"] }`)
	a.Apply()
	assert.Equal(t, false, a.State().Resources["data.carvel_kapp.app"].Attributes["ready"])
}

func TestKappIsUnaffectedByAPIsWithNoBackend(t *testing.T) {
	t.Parallel()
	a := newAppOn(t, harness.PrivateCluster(t), harness.Terraform, deployment("web", "", ""))
	a.kubectlApply(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.broken.example.com}, spec: {group: broken.example.com,
  version: v1, groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true, service: {namespace: NS, name: absent}}}`)
	a.kubectl("wait", "apiservice/v1.broken.example.com", "--for=condition=Available=False")
	a.converge()

	// Its stored object can no longer be read in the version that the server prefers.
	a.kubectlApply(crd("Widget", "Namespaced"))
	a.kubectlApply(custom("Widget", "w", ""))
	a.kubectlApply(strings.Replace(crd("Widget", "Namespaced"), "versions: [", `conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1],
  clientConfig: {service: {namespace: NS, name: absent}}}}, versions: [{name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}, `, 1))
	a.configure(`timeouts { delete = "1m" }`)
	a.Apply()
	a.Destroy()
	assert.Nil(t, a.get("deployment/web"))
	assert.Nil(t, a.get("configmap/app"))
}

func TestKappWorksForAUserOfTwoNamespaces(t *testing.T) {
	a := newApp(t)
	other := a.cluster.Namespace(t)
	manifests := []string{deployment("web", "", ""), withMetadata(configMap("there", ""), "namespace: "+other), withMetadata(configMap("pruned", ""), "namespace: "+other)}
	grant := func(namespace, verbs string) {
		a.cluster.KubectlApply(t, namespace, a.yaml(
			`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: deployer}, rules: [{apiGroups: ["*"], resources: ["*"], verbs: [`+verbs+`]}]}`,
			`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: deployer},
  roleRef: {kind: Role, name: deployer}, subjects: [{kind: ServiceAccount, namespace: NS, name: deployer}]}`))
	}
	// No patch and no watch, which the kapp program does without too.
	grant(a.ns, "get, list, create, update, delete")
	grant(other, "get, list, create, update, delete")
	a.Setenv("KUBECONFIG", a.cluster.ServiceAccountKubeconfig(t, a.ns, "deployer"))
	a.manifests(manifests...)
	a.converge()

	grant(other, "get, create, update, delete")
	a.manifests(manifests[:2]...)
	a.converge()
	assert.NotContains(t, a.cluster.Kubectl(t, "get", "configmaps", "-n", other), "pruned")

	grant(other, "create")
	assert.Contains(t, a.Fail("plan"), "forbidden")
	grant(other, "get, delete")
	a.Destroy()
	assert.NotContains(t, a.cluster.Kubectl(t, "get", "configmaps", "-n", other), "there")
	assert.False(t, slices.ContainsFunc(a.leftovers(), func(name string) bool { return !strings.HasSuffix(name, "/deployer") }), a.leftovers())
}

func TestKappKeepsAnObjectWhoseNewVersionIsNotServed(t *testing.T) {
	a := newApp(t, custom("Widget", "w", ""))
	a.kubectlApply(crd("Widget", "Cluster"))
	a.configure(`timeouts { update = "6s" }`)
	a.converge()
	a.manifests(strings.Replace(custom("Widget", "w", ""), "/v1", "/v2", 1))
	assert.Contains(t, a.failApply(), "waiting for the cluster to serve the kind Widget")
	assert.Empty(t, a.order("delete"))
	assert.NotEmpty(t, a.kubectl("get", "--raw", "/apis/"+a.ns+".example.com/v1/widgets/w"))
}

func TestKappDeletesPodsBeforeWhatKubernetesHoldsForThem(t *testing.T) {
	a := newApp(t, "{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: gpu}, spec: {devices: {}}}",
		strings.Replace(deployment("web", "", ""), "containers:", "resourceClaims: [{name: gpu, resourceClaimName: gpu}], containers:", 1))
	a.cluster.Needs(t, 34, "ResourceClaims")
	a.configure(`timeouts { delete = "1m" }`)
	a.Apply()
	require.NotEmpty(t, a.get("resourceclaim/gpu").Finalizers())
	a.Destroy()
	assert.Nil(t, a.get("resourceclaim/gpu"))
}

func TestKappWaitsForAVersionedObjectByItsManifestName(t *testing.T) {
	a := newApp(t, annotated(job("migrate", "", "one"), `kapp.k14s.io/versioned: "", kapp.k14s.io/disable-wait: ""`))
	a.configure("wait_for {\nkind = \"Job\"\nname = \"migrate\"\ncondition = \"Complete\"\n}\ntimeouts { create = \"1m\" }")
	a.converge()
	assert.Equal(t, "True", a.get("job/migrate-ver-1").Condition("Complete").Text("status"))
}

func TestKappKeepsAControllerUntilItsCRDsObjectsAreGone(t *testing.T) {
	a := newApp(t, deployment("operator", "", ""), crd("Widget", "Namespaced"), configMap("parent", ""))
	a.Apply()
	a.kubectlApply(withMetadata(custom("Widget", "child", ""), "finalizers: [example.com/cleanup], "+
		"ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: parent, uid: "+a.get("configmap/parent").UID()+"}]"))
	destroy := a.Start("destroy", "-auto-approve")
	a.eventually("the widget is being deleted", func() bool { return a.getCustom("Widget", "child").Terminating() })
	assert.NotNil(t, a.get("deployment/operator"))
	a.patchCustom("Widget", "child", `{"metadata":{"finalizers":null}}`)
	out, err := destroy.Wait()
	require.NoError(t, err, out)
	assert.Empty(t, a.leftovers())
}
