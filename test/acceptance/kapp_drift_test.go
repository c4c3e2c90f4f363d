package acceptance

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/test/cluster"
)

func TestKappSeesNoDriftInWhatTheServerNormalises(t *testing.T) {
	a := newApp(t,
		strings.Replace(deployment("web", "", `resources: {limits: {cpu: "0.5", memory: 2048Mi}}, env: [], tty: false,`),
			"template: {metadata: {", "template: {metadata: {creationTimestamp: null, ", 1),
		"{apiVersion: v1, kind: Secret, metadata: {name: login, creationTimestamp: null}, stringData: {password: hunter2}}",
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NS, namespace: kube-system}, rules: []}",
		"{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}, status: {}}",
		crd("Gadget", "Cluster"))
	for _, arguments := range []string{"", "show_values = true"} {
		a.configure(arguments)
		a.converge()
		a.RequireEmptyPlan("-refresh-only")
	}
	assert.Contains(t, a.objects(), "ClusterRole/"+a.ns)
	a.asController("deployment/web", `{"metadata":{"labels":{"seen":"yes"}}}`)
	a.RequireEmptyPlan()
	a.Destroy()
}

func TestKappNamesAndRepairsDrift(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name string
		edit []string
		want string
	}{
		{"a changed value", []string{"patch", "configmap/settings", "-p", `{"data":{"colour":"red"}}`}, `"drifted: data.colour" -> "r1"`},
		{"a removed value", []string{"patch", "configmap/settings", "-p", `{"data":{"colour":null}}`}, `"drifted: data" -> "r1"`},
		{"an added key", []string{"patch", "configmap/settings", "-p", `{"data":{"size":"9"}}`}, "drifted: data.size"},
		{"scaling", []string{"scale", "deployment/web", "--replicas=5"}, "drifted: spec.replicas"},
		{"an added variable", []string{"set", "env", "deployment/web", "DEBUG=1"}, "drifted: spec.template.spec.containers[main].env"},
		{"a changed default", []string{"patch", "deployment/web", "-p", `{"spec":{"revisionHistoryLimit":1}}`}, "drifted: spec.revisionHistoryLimit"},
		{"an added port", []string{"patch", "service/web", "--type=json", "-p",
			`[{"op":"add","path":"/spec/ports/0/name","value":"a"},{"op":"add","path":"/spec/ports/-","value":{"name":"b","port":81}}]`}, "drifted: spec.ports"},
		{"a lost app label", []string{"label", "configmap/settings", "kapp.k14s.io/app-"}, `drifted: metadata.labels[\"kapp.k14s.io/app\"]`},
		{"a controller's change to a set field", []string{"patch", "configmap/settings", "--field-manager=x", "-p", `{"data":{"colour":"red"}}`}, "drifted: data.colour"},
		{"a deleted object", []string{"delete", "configmap/settings"}, `+ "ConfigMap/settings" = "r1"`},
	} {
		t.Run(c.name, func(t *testing.T) {
			a := newApp(t, configMap("settings", "colour: blue"), deployment("web", "replicas: 2,", ""), service("web", ""))
			a.Apply()
			state := func() []any {
				settings := a.get("configmap/settings")
				return []any{settings["data"], settings.Labels(), a.get("deployment/web")["spec"], a.get("service/web")["spec"]}
			}
			before := state()
			a.kubectl(c.edit...)
			assert.Contains(t, a.planText(), c.want)
			a.converge()
			assert.Equal(t, before, state())
		})
	}
}

func TestKappShowsValuesOnlyWhenAsked(t *testing.T) {
	a := newApp(t)
	configure := func(replicas int, arguments string) {
		a.Write("main.tf", `variable "token" {
  default   = "s3cr3t-token"
  sensitive = true
}
`+a.resource("app", "app", fmt.Sprintf("config_yaml = %q\n%s",
			deployment("web", fmt.Sprintf("replicas: %d,", replicas), `env: [{name: TOKEN, value: "${var.token}"}],`), arguments)))
	}
	configure(1, "")
	assert.NotContains(t, a.Apply(), "s3cr3t")
	configure(3, "")
	out := a.converge("-var", "token=s3cr3t-token")
	assert.Contains(t, out, `~ "Deployment/web" = "r1" -> "r2: spec.replicas"`)
	assert.NotContains(t, out+a.planText("-var", "token=s3cr3t-other"), "s3cr3t")

	configure(3, "show_values = true")
	a.converge()
	configure(2, "show_values = true")
	assert.Contains(t, a.converge(), "~ replicas = 3 -> 2")
	a.kubectl("scale", "deployment/web", "--replicas=7")
	assert.Contains(t, a.converge(), "~ replicas = 7 -> 2")
}

func TestKappLeavesScalingAndRestartsAlone(t *testing.T) {
	const autoscaler = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: scaled},
  spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: scaled}}}`
	manifests := func(image string) []string {
		image = "image: " + image + ","
		return []string{deployment("unset", "", image), deployment("by-hand", "", image), deployment("scaled", "replicas: 1,", image), autoscaler}
	}
	a := newApp(t, manifests("one")...)
	a.Apply()
	a.asController("deployment/unset", `{"spec":{"replicas":3}}`, "--subresource=scale", "--type=merge")
	a.asController("deployment/scaled", `{"spec":{"replicas":4}}`, "--subresource=scale", "--type=merge")
	a.kubectl("scale", "deployment/by-hand", "--replicas=2")
	a.kubectl("rollout", "restart", "deployment/unset")
	restarted := a.field("deployment/unset", ".spec.template.metadata.annotations")
	a.RequireEmptyPlan()

	a.manifests(manifests("two")...)
	a.converge()
	assert.Equal(t, "2 4 3", a.field("deployments", ".items[*].spec.replicas"))
	assert.Equal(t, restarted, a.field("deployment/unset", ".spec.template.metadata.annotations"))
}

func TestKappKeepsWhatControllersWrite(t *testing.T) {
	manifests := func(label string) []string {
		documents := []string{
			"{apiVersion: v1, kind: Secret, metadata: {name: empty}}",
			`{apiVersion: v1, kind: Secret, metadata: {name: tls}, type: kubernetes.io/tls, data: {tls.crt: "", tls.key: ""}}`,
			"{apiVersion: v1, kind: Secret, metadata: {name: mixed}, stringData: {" + label + ": mine}}",
			"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}",
			deployment("web", "", "ports: [{containerPort: 80}], env: [{name: "+label+", value: x}],"),
			`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: NS}, webhooks: [{name: a.example.com,
  sideEffects: None, admissionReviewVersions: [v1], clientConfig: {caBundle: Cg==, service: {namespace: NS, name: hook}}}]}`,
		}
		for i := range documents {
			documents[i] = withMetadata(documents[i], "labels: {"+label+": x}")
		}
		return documents
	}
	a := newApp(t, manifests("first")...)
	a.Apply()
	hook := "validatingwebhookconfiguration/" + a.ns
	a.asController("secret/empty", `{"stringData":{"token":"filled"}}`)
	a.asController("secret/tls", `{"stringData":{"tls.crt":"filled","tls.key":"filled"}}`)
	a.kubectl("patch", "secret/mixed", "-p", `{"stringData":{"byHand":"filled"}}`)
	a.asController("pvc/data", `{"metadata":{"annotations":{"volume.kubernetes.io/selected-node":"node"}}}`)
	a.asController(hook, `{"webhooks":[{"name":"a.example.com","clientConfig":{"caBundle":"ZmlsbGVk"}}]}`)
	a.asController("deployment/web", `{"spec":{"template":{"spec":{"containers":[
  {"name":"main","env":[{"name":"INJECTED","value":"y"}],"ports":[{"containerPort":9090}]}]}}}}`)
	a.RequireEmptyPlan()

	a.manifests(manifests("second")...)
	a.converge()
	filled := base64.StdEncoding.EncodeToString([]byte("filled"))
	assert.Equal(t, map[string]any{"token": filled}, a.get("secret/empty")["data"])
	assert.Equal(t, map[string]any{"tls.crt": filled, "tls.key": filled}, a.get("secret/tls")["data"])
	assert.Equal(t, map[string]any{"byHand": filled, "second": "bWluZQ=="}, a.get("secret/mixed")["data"])
	assert.Equal(t, "node", a.get("pvc/data").Annotations()["volume.kubernetes.io/selected-node"])
	assert.Equal(t, filled, a.field(hook, ".webhooks[0].clientConfig.caBundle"))
	assert.ElementsMatch(t, []string{"INJECTED", "second"}, strings.Fields(a.field("deployment/web", ".spec.template.spec.containers[0].env[*].name")))
	assert.ElementsMatch(t, []string{"80", "9090"}, strings.Fields(a.field("deployment/web", ".spec.template.spec.containers[0].ports[*].containerPort")))
	assert.NotContains(t, a.get("secret/empty").Labels(), "first", "a field removed from the manifest is removed")
	a.Destroy()
}

func TestKappLeavesIgnoredFieldsToOthers(t *testing.T) {
	manifest := func(theirs, ours string) string {
		return annotated(configMap("settings", "theirs: "+theirs+", ours: "+ours), "a.b/c: "+theirs)
	}
	a := newApp(t, manifest("start", "one"))
	a.configure(`ignore_fields {
  kind  = "ConfigMap"
  paths = ["data.theirs", "metadata.annotations[\"a.b/c\"]"]
}`)
	a.converge()
	assert.Equal(t, "start", a.field("configmap/settings", ".data.theirs"))
	a.kubectl("patch", "configmap/settings", "-p", `{"data":{"theirs":"edited"},"metadata":{"annotations":{"a.b/c":null}}}`)
	a.manifests(manifest("changed", "one"))
	a.RequireEmptyPlan()

	a.manifests(manifest("changed", "two"))
	assert.Contains(t, a.converge(), `"r2: data.ours"`)
	assert.Equal(t, map[string]any{"theirs": "edited", "ours": "two"}, a.get("configmap/settings")["data"])
	assert.NotContains(t, a.get("configmap/settings").Annotations(), "a.b/c")
}

func TestKappHandlesCRDsAroundTheAnnotationLimit(t *testing.T) {
	sized := func(kind string, size int) string {
		return annotated(strings.Replace(crd(kind, "Namespaced"), "{type: object,", "{type: object, description: "+strings.Repeat("x", size)+",", 1),
			"notes: "+strings.Repeat("y", 3000))
	}
	a := newApp(t, sized("Over", 300<<10), sized("Under", 256<<10-4500))
	a.converge()
	for _, kind := range []string{"over", "under"} {
		name := "crd/" + kind + "s." + a.ns + ".example.com"
		a.kubectl("patch", name, "--type=json", "-p", `[{"op":"replace","path":"/spec/versions/0/schema/openAPIV3Schema/description","value":"short"}]`)
		assert.Contains(t, a.converge(), "drifted: spec.versions[v1].schema")
		assert.Greater(t, len(a.field(name, ".spec.versions[0].schema.openAPIV3Schema.description")), 200_000)
	}
	a.Destroy()
}

func TestKappDoesNotRunAnExpiredJobAgain(t *testing.T) {
	a := newApp(t, job("once", "ttlSecondsAfterFinished: 0,", "one"), configMap("settings", "a: one"))
	runs := func() int { return strings.Count(strings.Join(a.order("create"), " "), "jobs/once") }
	a.Apply()
	a.eventually("the Job expires", func() bool { return a.get("job/once") == nil })
	a.RequireEmptyPlan()
	a.manifests(job("once", "ttlSecondsAfterFinished: 0,", "one"), configMap("settings", "a: two"))
	a.converge()
	assert.Equal(t, 1, runs())

	a.manifests(job("once", "ttlSecondsAfterFinished: 0,", "two"))
	a.converge()
	assert.Equal(t, 2, runs())

	a.eventually("the Job expires", func() bool { return a.get("job/once") == nil })
	a.manifests(job("once", "ttlSecondsAfterFinished: 0,", "three"))
	a.configure(`deploy { raw_options = ["--wait=false"] }`)
	a.Apply()
	a.eventually("the Job expires", func() bool { return a.get("job/once") == nil })
	assert.Contains(t, a.planText(), `+ "Job/once"`, "its success was never seen")
}

func TestKappDoesNotTakeUnreadinessForDrift(t *testing.T) {
	a := newApp(t, deployment("stuck", "", "image: "+cluster.ImageCrashing+","))
	a.configure(`deploy { raw_options = ["--wait=false"] }`)
	a.converge()
}

func TestKappPlansEveryChangeUnderAnUnchangedPath(t *testing.T) {
	a := newApp(t)
	a.Write("main.tf", a.resource("app", "app", `files = ["config"]`))
	a.Write("config/a.yml", configMap("a", "value: one"))
	a.converge()
	a.Write("config/a.yml", "\ufeff# A comment.\r\n"+configMap("a", "value: one")+"\r\n")
	a.RequireEmptyPlan()

	a.Write("config/a.yml", configMap("a", "value: two"))
	a.Write("config/B.YAML", configMap("b", ""))
	plan := a.converge()
	assert.Contains(t, plan, `~ "ConfigMap/a" = "r1" -> "r2: data.value"`)
	assert.Contains(t, plan, `+ "ConfigMap/b" = "r1"`)
	a.Remove("config/a.yml")
	assert.Contains(t, a.converge(), `- "ConfigMap/a" = "r2: data.value" -> null`)
}

func TestKappPlansWithReadOnlyCredentials(t *testing.T) {
	a := newApp(t, configMap("settings", "a: b"), deployment("web", "", ""))
	a.Apply()
	a.kubectl("create", "rolebinding", "reader", "--clusterrole=view", "--serviceaccount="+a.ns+":reader")
	a.Setenv("KUBECONFIG", a.cluster.ServiceAccountKubeconfig(t, a.ns, "reader"))
	start := time.Now()
	a.RequireEmptyPlan()
	a.kubectl("patch", "configmap/settings", "-p", `{"data":{"a":"c"}}`)
	a.manifests(configMap("settings", "a: b"), configMap("new", ""))
	assert.Contains(t, a.planText(), "drifted: data.a")
	require.Empty(t, a.writesSince(start))
}
