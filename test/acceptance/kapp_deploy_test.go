package acceptance

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	tftest "github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/terraform"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/provider"
	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

func TestKappDeploysTheRenderedGuestbook(t *testing.T) {
	for _, cli := range []harness.CLI{harness.Terraform, harness.OpenTofu} {
		t.Run(string(cli), func(t *testing.T) {
			t.Parallel()
			a := newAppOn(t, harness.SharedCluster(t), cli)
			for _, name := range []string{"leader", "follower", "frontend"} {
				a.Write("ytt-config/"+name+".yaml", a.yaml(deployment(name, "replicas: 3,", ""), service(name, "type: NodePort,")))
			}
			a.Write("ytt-config/extra.yaml", configMap("extra", "a: b"))
			a.Write("main.tf", `
data "carvel_ytt" "guestbook" {
  files = ["ytt-config"]
  config_yaml = <<EOF
    #@ load("@ytt:overlay", "overlay")
    #@overlay/match by=overlay.subset({"kind":"Deployment"}),expects="1+"
    ---
    spec:
      replicas: 1
  EOF
}
`+a.resource("app", "guestbook", "config_yaml = data.carvel_ytt.guestbook.result"))

			a.converge()
			assert.Equal(t, "1 1 1", a.field("deployments", ".items[*].status.readyReplicas"))
			// Terraform's exit code says "changes" for a refresh of any configuration with a data source.
			assert.Contains(t, a.Plan("-refresh-only").Text, "No changes.")

			a.Remove("ytt-config/extra.yaml")
			assert.Contains(t, a.planText(), `- "ConfigMap/extra" = "r1" -> null`)
			a.converge()
			assert.Nil(t, a.get("configmap/extra"))
			a.Destroy()
			assert.Empty(t, a.leftovers())
		})
	}
}

// The provider runs inside the test here, so that the race detector sees it.
func TestKappDeploysTwentyAppsAtOnce(t *testing.T) {
	c := harness.SharedCluster(t)
	a := &app{t: t, cluster: c, ns: c.Namespace(t)}
	t.Setenv("TF_CLI_ARGS_apply", "-parallelism=20")
	t.Setenv("TF_CLI_ARGS_plan", "-parallelism=20")
	t.Setenv("TF_CLI_ARGS_destroy", "-parallelism=20")
	config := func(value string) string {
		name := "web-${count.index}"
		return fmt.Sprintf(`
provider "carvel" {
  kapp {
    kubeconfig { config_path = %q }
  }
}
data "carvel_ytt" "app" {
  count       = 20
  config_yaml = %q
}
resource "carvel_kapp" "app" {
  count       = 20
  app         = "app-${count.index}"
  namespace   = %q
  show_values = true
  config_yaml = data.carvel_ytt.app[count.index].result
}`, c.Kubeconfig, a.yaml(
			deployment(name, "", "envFrom: [{configMapRef: {name: "+name+"}}],"), service(name, ""),
			annotated(configMap(name, "value: "+value), `kapp.k14s.io/versioned: ""`),
			"{apiVersion: v1, kind: Secret, metadata: {name: "+name+"}, stringData: {key: "+value+"}}",
			"{apiVersion: v1, kind: ServiceAccount, metadata: {name: "+name+"}, imagePullSecrets: [{name: "+value+"}]}",
		), a.ns)
	}
	ready := func(*terraform.State) error {
		assert.Len(t, strings.Fields(a.field("deployments", ".items[*].status.readyReplicas")), 20)
		return nil
	}
	tftest.Test(t, tftest.TestCase{
		ProtoV5ProviderFactories: map[string]func() (tfprotov5.ProviderServer, error){
			"carvel": func() (tfprotov5.ProviderServer, error) { return provider.NewServer("test") },
		},
		Steps: []tftest.TestStep{
			{Config: config("first"), Check: ready},
			{Config: config("second"), Check: tftest.ComposeTestCheckFunc(ready, tftest.TestCheckResourceAttr("carvel_kapp.app.7", "objects.%", "5"))},
		},
		CheckDestroy: func(*terraform.State) error {
			assert.Empty(t, a.leftovers())
			return nil
		},
	})
}

func TestKappTakesObjectsInAnyOrderAndTwice(t *testing.T) {
	a := newApp(t, custom("Widget", "big", "count: 9007199254740993"), crd("Widget", "Namespaced"),
		configMap("same", "a: b"), configMap("same", "a: b"), withMetadata(configMap("same", "a: b"), "namespace: NS"))
	a.converge()
	count, _ := a.getCustom("Widget", "big").Int("spec", "count")
	assert.Equal(t, int64(9007199254740993), count)
	assert.Len(t, a.objects(), 3)

	a.manifests(custom("Widget", "big", "count: 9007199254740992"), crd("Widget", "Namespaced"))
	assert.Contains(t, a.planText(), `"r2: spec.count"`)
	a.converge()
	count, _ = a.getCustom("Widget", "big").Int("spec", "count")
	assert.Equal(t, int64(9007199254740992), count)
	a.Destroy()
	assert.Nil(t, a.get("crd/widgets."+a.ns+".example.com"))
}

func TestKappRefusesBadInputAndChangesNothing(t *testing.T) {
	a := newApp(t, configMap("kept", "a: b"))
	a.Apply()
	before := a.order("update")
	for _, c := range []struct{ manifest, arguments, want string }{
		{manifest: "a: b\n  c: [", want: "app.yml:2"},
		{manifest: configMap("x", "") + "\n---\napiVersion: v1\nmetadata: {name: x}", want: "app.yml:3"},
		{manifest: "apiVersion: v1\nkind: ConfigMap", want: "app.yml:1"},
		{manifest: "# nothing", want: "app.yml holds no objects"},
		{manifest: configMap("x", "a: b") + "\n---\n" + configMap("x", "a: c"), want: "app.yml:3"},
		{manifest: "{apiVersion: apps/v1, kind: Deploymnt, metadata: {name: x}}", want: "app.yml:1: Deploymnt/x: kind is not a kind of Kubernetes"},
		{manifest: "{apiVersion: apps/v1beta1, kind: Deployment, metadata: {name: x}}", want: "app.yml:1: Deployment/x: the cluster does not serve"},
		{manifest: "{apiVersion: example.com/v1, kind: Widget., metadata: {name: x}}", want: "app.yml:1: Widget./x: a kind consists of"},
		{manifest: annotated(configMap("x", ""), "kapp.k14s.io/update-strategy: replace"), want: "must be empty or one of"},
		{manifest: annotated(configMap("x", ""), "kapp.k14s.io/change-rule: upsert soon"), want: "change rule"},
		{manifest: "{apiVersion: kapp.k14s.io/v1alpha1, kind: Config, rebaseRules: [{path: [a], type: move, resourceMatchers: [{}]}]}", want: "app.yml:1"},
		{arguments: `deploy { raw_options = ["--wiat=false"] }`, want: "--wiat"},
		{arguments: `delete { raw_options = ["--diff-run"] }`, want: "--diff-run"},
		{arguments: `deploy { raw_options = ["-f", "missing.yml"] }`, want: "missing.yml"},
		{arguments: `deploy { raw_options = ["--allow-check", "--allow-ns=other", "--into-ns=", "--map-ns=a=b"] }`, want: "--map-ns"},
		{arguments: `wait_for { value = "x" }`, want: "needs a condition or a path"},
		{arguments: `ignore_fields { paths = ["spec..a"] }`, want: "spec..a"},
		{arguments: `timeouts { update = "soon" }`, want: "timeouts.update"},
	} {
		a.configure(c.arguments)
		if a.manifests(c.manifest); c.manifest == "" {
			a.manifests(configMap("kept", "a: c"))
		}
		assert.Contains(t, a.failApply(), c.want)
	}
	assert.Equal(t, before, a.order("update"))
	assert.Empty(t, a.order("delete"))
	assert.Equal(t, "b", a.field("configmap/kept", ".data.a"))
}

func TestKappAgreesWithTheKappProgram(t *testing.T) {
	manifests := func(value string) []string {
		return []string{
			deployment("web", "replicas: 2,", `resources: {requests: {cpu: "0.5"}}, envFrom: [{configMapRef: {name: settings}}],`), service("web", ""),
			annotated(configMap("settings", "value: "+value), `kapp.k14s.io/versioned: ""`), configMap("plain", "value: "+value),
			"{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: " + value + "}}",
			"{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}", crd("Widget", "Namespaced"),
		}
	}
	a := newApp(t, manifests("first")...)
	kapp := func(value string, args ...string) (string, error) {
		return a.cluster.Run(t, "kapp", a.yaml(manifests(value)...), append([]string{"deploy", "-y", "-c", "-a", "app", "-n", a.ns, "-f", "-"}, args...)...)
	}
	for _, value := range []string{"first", "second"} {
		a.manifests(manifests(value)...)
		a.converge()
		out, err := kapp(value, "--diff-run")
		require.NoError(t, err)
		// A Secret has no history for kapp to compare with.
		require.Equal(t, []string{"@@ update secret/login"}, regexp.MustCompile(`@@ \w+ \S+`).FindAllString(out, -1), out)
		_, err = kapp(value)
		require.NoError(t, err)
		a.RequireEmptyPlan()
	}
	assert.Contains(t, a.cluster.Kapp(t, "", "ls", "-n", a.ns), "app")
	assert.Contains(t, a.cluster.Kapp(t, "", "inspect", "-a", "app", "-n", a.ns), "settings-ver-2")
	assert.Equal(t, 4, strings.Count(a.cluster.Kapp(t, "", "app-change", "list", "-a", "app", "-n", a.ns), "update: Op:"))

	a.cluster.Kapp(t, "", "delete", "-a", "app", "-n", a.ns, "--wait-check-interval=100ms")
	assert.Empty(t, a.leftovers())
	assert.Contains(t, a.planText(), "carvel_kapp.app will be created")
}

func TestKappVersionsObjectsAndRollsWhatUsesThem(t *testing.T) {
	manifests := func(value string) []string {
		return []string{
			deployment("web", "", "envFrom: [{configMapRef: {name: settings}}],"), deployment("other", "", ""),
			annotated(configMap("settings", "value: "+value), `kapp.k14s.io/versioned: "", kapp.k14s.io/num-versions: "1", kapp.k14s.io/versioned-keep-original: ""`),
		}
	}
	const reference = ".spec.template.spec.containers[0].envFrom[0].configMapRef.name"
	a := newApp(t, manifests("a")...)
	a.converge()
	a.asController("configmap/settings-ver-1", `{"metadata":{"annotations":{"seen":"yes"}}}`)
	a.configure("adopt = true")
	a.converge()
	assert.Equal(t, "settings-ver-1", a.field("deployment/web", reference), "a controller's annotation makes no new version")

	a.manifests(manifests("b")...)
	plan := a.planText()
	assert.Contains(t, plan, `"Deployment/web" = "r1" -> "r2: spec.template.spec.containers[main].envFrom[0].configMapRef.name"`)
	assert.NotContains(t, plan, "Deployment/other")
	a.converge()
	a.manifests(manifests("c")...)
	a.converge()
	assert.Equal(t, "settings-ver-3", a.field("deployment/web", reference))
	assert.Equal(t, "c", a.field("configmap/settings", ".data.value"))
	assert.Nil(t, a.get("configmap/settings-ver-1"))
	assert.NotNil(t, a.get("configmap/settings-ver-2"))

	a.kubectl("patch", "configmap/settings-ver-3", "-p", `{"data":{"value":"edited"}}`)
	assert.Contains(t, a.planText(), "drifted: data.value")
	a.converge()
	assert.Equal(t, "c", a.field("configmap/settings-ver-3", ".data.value"))
	a.kubectl("delete", "configmap/settings-ver-3")
	a.converge()
	assert.Equal(t, "c", a.field("configmap/settings-ver-3", ".data.value"))
	assert.Equal(t, "settings-ver-3", a.field("deployment/web", reference), "a repair rolls nothing")
}

func TestKappFollowsConfigRulesAndStrategies(t *testing.T) {
	const config = `{apiVersion: kapp.k14s.io/v1alpha1, kind: Config, additionalLabels: {team: blue},
  rebaseRules: [{path: [data, theirs], type: copy, sources: [existing, new], resourceMatchers: [{apiVersionKindMatcher: {apiVersion: v1, kind: ConfigMap}}]}]}`
	manifests := func(value string) []string {
		return []string{
			config,
			annotated(configMap("last", "theirs: start"), "kapp.k14s.io/change-rule: upsert after upserting migration"),
			annotated(job("migrate", "", value), "kapp.k14s.io/change-group: migration, kapp.k14s.io/update-strategy: fallback-on-replace"),
			annotated(configMap("replaced", "value: "+value), "kapp.k14s.io/update-strategy: always-replace"),
			annotated(configMap("skipped", "value: "+value), "kapp.k14s.io/update-strategy: skip"),
			annotated(configMap("orphan", "value: "+value), "kapp.k14s.io/delete-strategy: orphan"),
			annotated(configMap("nonce", ""), `kapp.k14s.io/nonce: ""`),
			annotated(configMap("found", "value: "+value), "kapp.k14s.io/create-strategy: fallback-on-update"),
			annotated(configMap("awaited", ""), `kapp.k14s.io/exists: ""`),
			annotated(configMap("untouched", ""), `kapp.k14s.io/noop: ""`),
		}
	}
	a := newApp(t, manifests("one")...)
	a.kubectlApply(configMap("found", "value: old"), configMap("awaited", "a: b"))
	a.converge()
	created := a.order("create")
	assert.Less(t, slices.Index(created, "jobs/migrate"), slices.Index(created, "configmaps/last"))
	assert.Equal(t, "blue", a.field("configmap/last", ".metadata.labels.team"))
	assert.Nil(t, a.get("configmap/untouched"))

	a.kubectl("patch", "configmap/last", "-p", `{"data":{"theirs":"edited"}}`)
	a.RequireEmptyPlan()
	jobUID, replacedUID, nonce := a.get("job/migrate").UID(), a.get("configmap/replaced").UID(), a.get("configmap/nonce").ResourceVersion()
	a.manifests(manifests("two")...)
	assert.Contains(t, a.planText(), "ConfigMap/nonce")
	a.converge()
	assert.NotEqual(t, jobUID, a.get("job/migrate").UID())
	assert.NotEqual(t, replacedUID, a.get("configmap/replaced").UID())
	assert.NotEqual(t, nonce, a.get("configmap/nonce").ResourceVersion())
	assert.Equal(t, "one", a.field("configmap/skipped", ".data.value"))
	assert.Equal(t, "edited", a.field("configmap/last", ".data.theirs"))

	a.Destroy()
	assert.ElementsMatch(t, []string{"configmap/orphan", "configmap/awaited"}, a.leftovers())
	orphanUID := a.get("configmap/orphan").UID()
	a.converge()
	assert.Equal(t, orphanUID, a.get("configmap/orphan").UID(), "what the app left behind is taken back without adopt")
}

func TestKappFollowsWaitRules(t *testing.T) {
	a := newApp(t, crd("Widget", "Namespaced"), custom("Widget", "w", ""), `{apiVersion: kapp.k14s.io/v1alpha1, kind: Config, waitRules: [{
  resourceMatchers: [{apiGroupKindMatcher: {apiGroup: NS.example.com, kind: Widget}}],
  conditionMatchers: [{type: Broken, status: "True", failure: true}, {type: Ready, status: "True", success: true}]}]}`)
	apply := a.Start("apply", "-auto-approve")
	a.eventually("the widget exists", func() bool { return a.getCustom("Widget", "w") != nil })
	a.patchCustom("Widget", "w", `{"status":{"conditions":[{"type":"Broken","status":"True","reason":"OutOfCogs"}]}}`, "status")
	out, err := apply.Wait()
	require.Error(t, err)
	assert.Contains(t, harness.Unwrap(out), "Widget/w: Encountered failure condition Broken == True: OutOfCogs")

	a.patchCustom("Widget", "w", `{"status":{"conditions":[{"type":"Ready","status":"True"}]}}`, "status")
	a.converge()
}

func TestKappHonoursRawOptions(t *testing.T) {
	a := newApp(t, withMetadata(configMap("moved", "a: b"), "namespace: elsewhere"), deployment("stuck", "", "image: cluster.test/unpullable,"), service("skipped", ""))
	records := a.cluster.Namespace(t)
	options := `deploy { raw_options = ["--wait=false", "--into-ns=` + a.ns + `", "--labels=team=blue", "--app-changes-max-to-keep=1",
  "--filter-kind=ConfigMap,Deployment", "--apply-concurrency=1"%s] }`
	a.configure(fmt.Sprintf(options, ""))
	a.converge()
	assert.Equal(t, map[string]any{"ConfigMap/moved": "r1", "Deployment/stuck": "r1"}, a.objects())
	assert.Nil(t, a.get("service/skipped"))
	assert.Equal(t, "blue", a.field("configmap/app", ".metadata.labels.team"))

	a.manifests(configMap("moved", "a: c"))
	a.configure(fmt.Sprintf(options, `, "--patch"`))
	assert.Contains(t, a.converge(), "stay in the cluster")
	assert.NotNil(t, a.get("deployment/stuck"))
	assert.Len(t, strings.Fields(a.kubectl("get", "configmaps", "-l", "kapp.k14s.io/is-app-change", "-o", "name")), 1)

	a.configure(fmt.Sprintf(options, `, "--app-namespace=`+records+`"`))
	a.Apply()
	assert.NotNil(t, a.get("deployment/stuck"), "under --patch, the plan did not show it")
	assert.Contains(t, a.converge(), "not in the manifests")
	assert.Nil(t, a.get("configmap/app"))
	assert.Nil(t, a.get("deployment/stuck"))
	assert.Contains(t, a.cluster.Kubectl(t, "get", "configmaps", "-n", records, "-o", "name"), "configmap/app\n")

	a.manifests("")
	a.configure(fmt.Sprintf(options, `, "--app-namespace=`+records+`", "--dangerous-allow-empty-list-of-resources"`))
	a.converge()
	assert.Nil(t, a.get("configmap/moved"))
}

func TestKappChecksCRDUpgradesWhenAsked(t *testing.T) {
	withField := func(name string) string {
		return strings.Replace(crd("Widget", "Namespaced"), "x-kubernetes-preserve-unknown-fields: true", "properties: {"+name+": {type: string}}", 1)
	}
	a := newApp(t, withField("size"))
	a.configure(`deploy { raw_options = ["--preflight=CRDUpgradeSafety"] }`)
	a.Apply()
	a.manifests(withField("colour"))
	assert.Contains(t, a.failApply(), "NoExistingFieldRemoved")
}

func TestKappDeploysAnAppNamedByALabelOrLikeItsConfigMap(t *testing.T) {
	a := newApp(t, configMap("app", "a: b"))
	a.Write("label.tf", a.resource("label", "label:example.com/app="+a.ns, fmt.Sprintf("config_yaml = %q", deployment("web", "", ""))))
	a.converge()
	assert.Equal(t, "b", a.field("configmap/app", ".data.a"))
	assert.Contains(t, a.cluster.Kapp(t, "", "inspect", "-a", "app", "-n", a.ns), "ConfigMap")
	assert.Equal(t, a.ns, a.get("deployment/web").Labels()["example.com/app"])
	a.Destroy()
	assert.Empty(t, a.leftovers())

	a.Write("label.tf", a.resource("label", "label:!x", ""))
	assert.Contains(t, a.Fail("plan"), "not a valid app name")
}

func TestKappKeepsTheMeaningOfHelmHooks(t *testing.T) {
	manifests := func(image string) []string {
		return []string{
			"# Source: chart/templates/empty.yaml",
			annotated(job("after", "", image), `helm.sh/hook: "post-install,post-upgrade"`),
			deployment("web", "", ""), annotated(configMap("kept", ""), "helm.sh/resource-policy: keep"),
			annotated(job("second", "", image), `helm.sh/hook: pre-install, helm.sh/hook-weight: "5"`),
			annotated(job("upgrade", "", image), `helm.sh/hook: pre-upgrade, helm.sh/hook-weight: "1"`),
			annotated(job("first", "", image), `helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-weight: "-5"`),
			annotated(job("uninstall", "", image), "helm.sh/hook: pre-delete"), annotated(job("check", "", image), "helm.sh/hook: test"),
		}
	}
	a := newApp(t, manifests("one")...)
	assert.Contains(t, a.converge(), "are not deployed: Job/uninstall (pre-delete), Job/check (test)")
	assert.Equal(t, []string{"jobs/first", "jobs/second", "configmaps/kept", "deployments/web", "jobs/after"},
		slices.DeleteFunc(a.order("create"), func(name string) bool { return strings.HasPrefix(name, "configmaps/app") }))

	a.manifests(manifests("two")...)
	a.converge()
	assert.Equal(t, "two", a.field("job/first", ".spec.template.spec.containers[0].image"))
	a.Destroy()
	assert.Equal(t, []string{"configmap/kept"}, a.leftovers())
}

func TestKappRestartsOncePerChangeOfTriggers(t *testing.T) {
	a := newApp(t, deployment("web", "", ""), workload("DaemonSet", "agent", "", ""), configMap("settings", "a: b"))
	revision := func() any { return a.get("deployment/web").Annotations()["deployment.kubernetes.io/revision"] }
	a.configure(`restart_triggers = { build = "1" }`)
	a.converge()
	a.configure(`restart_triggers = { build = "2" }`)
	plan := a.planText()
	assert.Contains(t, plan, `"DaemonSet/agent" = "r1" -> "r2: spec.template.metadata.annotations"`)
	assert.NotContains(t, plan, "ConfigMap/settings")
	a.converge()
	assert.Equal(t, "2", revision())

	a.configure("")
	a.converge()
	assert.Equal(t, "2", revision())
}

func TestKappReadsAnIndentedHeredocAsKubectlWould(t *testing.T) {
	a := newApp(t)
	a.Write("main.tf", a.resource("app", "app", `config_yaml = <<EOF

    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
      labels: &common {tier: web, team: blue}

    data:
      <<: *common
      team: red
      operator: =
      twice: first
      twice: second
      script: |
        echo done
  EOF`))
	assert.Regexp(t, `config_yaml:13\b.*twice`, a.converge())
	assert.Equal(t, map[string]any{"tier": "web", "team": "red", "operator": "=", "twice": "second", "script": "echo done\n"},
		a.get("configmap/settings")["data"])
}
