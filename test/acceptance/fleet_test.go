package acceptance

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/carvel-dev/terraform-provider-carvel/test/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

func underBothPrograms(t *testing.T, test func(*testing.T, harness.CLI)) {
	t.Parallel()
	for _, cli := range []harness.CLI{harness.Terraform, harness.OpenTofu} {
		t.Run(string(cli), func(t *testing.T) {
			t.Parallel()
			test(t, cli)
		})
	}
}

// kubeconfigWith returns the path of a kubeconfig that has these contexts.
func kubeconfigWith(t *testing.T, current string, contexts map[string]*rest.Config) string {
	t.Helper()
	config := api.NewConfig()
	config.CurrentContext = current
	for name, c := range contexts {
		config.Clusters[name] = &api.Cluster{Server: c.Host, CertificateAuthorityData: c.CAData}
		config.AuthInfos[name] = &api.AuthInfo{Token: c.BearerToken, ClientCertificateData: c.CertData, ClientKeyData: c.KeyData}
		config.Contexts[name] = &api.Context{Cluster: name, AuthInfo: name}
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(*config, path))
	return path
}

func inlineKubeconfig(c *rest.Config, token string) string {
	return fmt.Sprintf("kubeconfig {\nserver = %q\nca_cert = %q\ntoken = %q\n}\n", c.Host, c.CAData, token)
}

func TestExampleFleet(t *testing.T) {
	underBothPrograms(t, func(t *testing.T, cli harness.CLI) {
		fleet := map[string]*harness.Cluster{"east": harness.SharedCluster(t), "west": harness.SecondCluster(t)}
		namespace := harness.UniqueName("gateway")
		w := harness.NewWorkspace(t, cli)
		w.Copy(filepath.Join(exampleRoot, "fleet"), ".")
		w.Setenv("TF_VAR_namespace", namespace)
		path := kubeconfigWith(t, "", map[string]*rest.Config{"east": fleet["east"].Config, "west": fleet["west"].Config})
		apply := func(version string, names ...string) string {
			var clusters strings.Builder
			for _, name := range names {
				fmt.Fprintf(&clusters, "%[1]s = { config_path = %[2]q, context = %[1]q }\n", name, path)
			}
			w.Write("terraform.tfvars", fmt.Sprintf("gateway_version = %q\nclusters = {\n%s}\n", version, clusters.String()))
			out := w.Apply()
			ips := map[string]any{}
			for _, name := range names {
				const container = ".spec.template.spec.containers[0]"
				assert.Equal(t, "nginx:"+version+" "+name, exampleField(t, fleet[name], namespace, "deployment/gateway", container+".image} {"+container+".env[0].value"))
				ips[name] = exampleField(t, fleet[name], namespace, "service/gateway", ".spec.clusterIP")
			}
			assert.Equal(t, ips, w.State().Outputs["gateway_ips"])
			return out
		}

		apply("1.28", "east")
		assert.Contains(t, apply("1.28", "east", "west"), "2 added, 0 changed, 0 destroyed")
		assert.Contains(t, apply("1.29", "east", "west"), "0 added, 2 changed, 0 destroyed")
		assert.Contains(t, apply("1.29", "west"), "0 added, 0 changed, 2 destroyed")
		assert.Empty(t, fleet["east"].Kubectl(t, "get", "namespace", namespace, "--ignore-not-found"))
		w.RequireEmptyPlan()
	})
}

// tap is a way into a cluster that remembers what was asked through it.
type tap struct {
	*cluster.Proxy
	mu   sync.Mutex
	uris []string
}

func newTap(t *testing.T, c *harness.Cluster) *tap {
	p := &tap{}
	p.Proxy = c.Proxy(t, cluster.ProxyOptions{Hook: func(r *http.Request) cluster.Fault {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.uris = append(p.uris, r.URL.Path)
		return nil
	}})
	return p
}

// take returns the paths since it was last called, one a line.
func (p *tap) take() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	uris := strings.Join(p.uris, "\n")
	p.uris = nil
	return uris
}

func TestKappSendsRequestsOnlyToItsOwnCluster(t *testing.T) {
	t.Parallel()
	first, second := harness.SharedCluster(t), harness.SecondCluster(t)
	bystander, known, late := newTap(t, first), newTap(t, first), newTap(t, second)
	knownNS, lateNS := first.Namespace(t), second.Namespace(t)
	w := harness.NewWorkspace(t, harness.Terraform)
	w.Setenv("KUBECONFIG", bystander.Kubeconfig)
	w.Write("main.tf", harness.ProviderFromEnv+fmt.Sprintf(`
variable "revision" { default = 1 }
resource "terraform_data" "cluster" {
  input            = %[1]q
  triggers_replace = var.revision
}
resource "carvel_kapp" "known" {
  app         = "app"
  namespace   = %[2]q
  config_yaml = %[4]q
  %[5]s
}
resource "carvel_kapp" "unknown_value" {
  app         = "value"
  namespace   = %[3]q
  config_yaml = replace(%[4]q, "settings", "first")
  kubeconfig { yaml = file(terraform_data.cluster.output) }
}
resource "carvel_kapp" "unknown_block" {
  app         = "block"
  namespace   = %[3]q
  config_yaml = replace(%[4]q, "settings", "second")
  dynamic "kubeconfig" {
    for_each = compact([terraform_data.cluster.output])
    content { config_path = kubeconfig.value }
  }
}
data "carvel_kapp" "late" {
  app       = carvel_kapp.unknown_block.app
  namespace = %[3]q
  kubeconfig { config_path = terraform_data.cluster.output }
}`, late.Kubeconfig, knownNS, lateNS, configMap("settings", "revision: r${var.revision}"), inlineKubeconfig(known.Config, known.Config.BearerToken)))
	check := func(step, out string, reachesLate bool) {
		t.Helper()
		knownRequests, lateRequests := known.take(), late.take()
		assert.Empty(t, bystander.take(), step)
		assert.Contains(t, knownRequests, knownNS, step)
		assert.NotContains(t, knownRequests, lateNS, step)
		assert.NotContains(t, lateRequests, knownNS, step)
		assert.Equal(t, reachesLate, lateRequests != "", step)
		for _, secret := range []string{known.Config.BearerToken, late.Config.BearerToken} {
			assert.NotContains(t, out, secret, step)
		}
	}

	plan := w.Plan()
	check("first plan", plan.Text, false)
	check("first apply", w.Apply(plan.File), true)
	assert.Equal(t, true, w.State().Resources["data.carvel_kapp.late"].Attributes["ready"])

	check("replaced cluster", w.Apply("-var=revision=2"), true)
	assert.Equal(t, "r2 r2", second.Kubectl(t, "get", "-n", lateNS, "configmap/first", "configmap/second", "-o", "jsonpath={.items[*].data.revision}"))
	check("destroy", w.Destroy("-var=revision=2"), true)
	assert.Empty(t, second.Kubectl(t, "get", "-n", lateNS, "configmap/first", "configmap/second", "--ignore-not-found"))
}

func TestKappRepairsAnExpiredTokenInState(t *testing.T) {
	a := newApp(t, configMap("settings", "a: one"))
	var valid atomic.Pointer[string]
	var admin atomic.Pointer[rest.Config]
	proxy := a.cluster.Proxy(t, cluster.ProxyOptions{Hook: func(r *http.Request) cluster.Fault {
		if r.Header.Get("Authorization") != "Bearer "+*valid.Load() {
			return cluster.Answer(http.StatusUnauthorized, 0)
		}
		r.Header.Set("Authorization", "Bearer "+admin.Load().BearerToken)
		return nil
	}})
	admin.Store(proxy.Config)
	issue := func(token string) {
		valid.Store(&token)
		a.configure(inlineKubeconfig(proxy.Config, token))
	}
	a.Remove("provider.tf")
	issue("hunter-1")
	out := a.Apply()

	issue("hunter-2")
	refused := a.Fail("destroy", "-auto-approve")
	assert.Contains(t, refused, "apply the resource with fresh ones first")
	a.kubectl("delete", "configmap/settings")
	repaired := a.converge()
	assert.Contains(t, repaired, "was not refreshed")
	assert.Equal(t, "one", a.field("configmap/settings", ".data.a"))

	// An update that fails still stores the token, or the app could never be destroyed.
	issue("hunter-3")
	a.manifests(configMap("settings", "a: one"), withMetadata(configMap("lost", ""), "namespace: NS-absent"))
	failed := a.failApply()
	assert.Contains(t, failed, "Cannot update app")
	assert.NotContains(t, out+refused+repaired+failed+a.Destroy(), "hunter-")
	assert.Empty(t, a.leftovers())
}

func TestKappGainsChangesAndLosesItsKubeconfigBlock(t *testing.T) {
	a := newApp(t, configMap("settings", "a: one"))
	first, second := a.cluster, harness.SecondCluster(t)
	second.Kubectl(t, "create", "namespace", a.ns)
	a.Apply()
	uid := a.get("configmap/settings").UID()

	a.Remove("provider.tf")
	assert.Contains(t, a.Fail("plan"), "no cluster is configured")
	a.configure(fmt.Sprintf("kubeconfig { config_path = %q }", first.Kubeconfig))
	assert.Contains(t, a.converge(), "0 added, 1 changed, 0 destroyed")
	assert.Equal(t, uid, a.get("configmap/settings").UID())

	a.configure(fmt.Sprintf("kubeconfig { config_path = %q }", second.Kubeconfig))
	plan := a.Plan()
	assert.Regexp(t, "deployed to "+first.Config.Host+".* now points at "+second.Config.Host+".* deletes nothing in the first", harness.Unwrap(plan.Text))
	a.Apply(plan.File)
	assert.Equal(t, uid, a.get("configmap/settings").UID())
	first.Kapp(t, "", "delete", "-a", "app", "-n", a.ns, "--wait-check-interval=100ms")

	// A replacement deletes with the block in state, and creates without one.
	a.Write("provider.tf", harness.ProviderFromEnv)
	a.configure("")
	a.converge("-replace=carvel_kapp.app")
	assert.NotNil(t, a.get("configmap/settings"))
	a.cluster = second
	assert.Empty(t, a.leftovers())
}

func TestKappWorksOnLiveClustersBesideADeadOne(t *testing.T) {
	a := newApp(t, configMap("settings", "a: one"))
	second := harness.SecondCluster(t)
	second.Kubectl(t, "create", "namespace", a.ns)
	var dead atomic.Bool
	mortal := second.Proxy(t, cluster.ProxyOptions{Hook: func(*http.Request) cluster.Fault {
		if dead.Load() {
			return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				http.Error(w, "no such cluster", http.StatusGone)
			}
		}
		return nil
	}})
	a.Setenv("KUBECONFIG", kubeconfigWith(t, "east", map[string]*rest.Config{"east": a.cluster.Config, "west": mortal.Config}))
	a.Write("provider.tf", "provider \"carvel\" {\nkapp {\ndiff_output_file = \"diff.txt\"\nkubeconfig { from_env = true }\n}\n}")
	inContext := func(name string) string {
		return a.resource(name, "app", fmt.Sprintf("files = [\"app.yml\"]\nkubeconfig { context = %q }", name))
	}

	a.Write("other.tf", inContext("east"))
	assert.Contains(t, a.Fail("plan"), "two carvel_kapp resources name the app", "the provider's block and the resource's name one cluster")
	a.Write("other.tf", inContext("west"))
	a.Apply()
	assert.Contains(t, a.Read("diff.txt"), "# app "+a.ns+"/app, ")
	assert.Contains(t, a.Read("diff.txt"), "# app "+a.ns+"/app at "+mortal.Config.Host+", ")

	dead.Store(true)
	a.manifests(configMap("settings", "a: two"))
	out := a.failApply()
	assert.Contains(t, out, "at "+mortal.Config.Host+" was not refreshed")
	assert.Equal(t, "two", a.field("configmap/settings", ".data.a"))

	dead.Store(false)
	assert.Contains(t, a.converge(), "0 added, 1 changed, 0 destroyed")
	a.cluster = second
	assert.Equal(t, "two", a.field("configmap/settings", ".data.a"))
}

func TestKappImportsByContextAndGeneratesItsConfiguration(t *testing.T) {
	underBothPrograms(t, func(t *testing.T, cli harness.CLI) {
		a := newAppOn(t, harness.SecondCluster(t), cli, configMap("settings", "a: one"),
			"{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}")
		a.cluster.Kapp(t, a.Read("app.yml"), "deploy", "-a", "app", "-n", a.ns, "-f", "-", "--wait-check-interval=100ms")
		const name = "admin@arn:aws:eks:eu-west-1:1:cluster/west"
		bystander := newTap(t, harness.SharedCluster(t))
		a.Setenv("KUBECONFIG", kubeconfigWith(t, "east", map[string]*rest.Config{"east": bystander.Config, name: a.cluster.Config}))
		a.Write("main.tf", fmt.Sprintf("import {\nprovider = carvel\nto = carvel_kapp.app\nid = %q\n}", a.ns+"/app@"+name))

		plan := a.Plan("-generate-config-out=generated.tf")
		assert.Contains(t, plan.Text, "has no manifests yet")
		assert.Contains(t, a.Apply(plan.File), "1 imported, 0 added, 0 changed, 0 destroyed")
		generated := a.Read("generated.tf")
		assert.Contains(t, generated, name)
		assert.NotRegexp(t, "hunter2|aHVudGVyMg", generated+plan.Text+a.State().Text)
		assert.Equal(t, a.ns+"/app", a.State().Resources["carvel_kapp.app"].Attributes["id"])

		a.Remove("main.tf")
		a.Write("generated.tf", regexp.MustCompile(`files += null`).ReplaceAllString(generated, `files = ["app.yml"]`))
		out := a.converge()
		assert.Contains(t, out, "0 added, 1 changed, 0 destroyed")
		assert.NotRegexp(t, `[-+~] "[A-Z]\w+/`, out, "no object is planned")
		assert.Empty(t, bystander.take())
	})
}
