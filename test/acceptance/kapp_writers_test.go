package acceptance

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func (a *app) patchAs(manager, name, patch string, args ...string) {
	a.t.Helper()
	a.kubectl(append([]string{"patch", name, "--field-manager=" + manager, "-p", patch}, args...)...)
}

// labelled makes each manifest differ from its earlier revision.
func labelled(revision string, manifests ...string) []string {
	for i := range manifests {
		manifests[i] = withMetadata(manifests[i], "labels: {revision: "+revision+"}")
	}
	return manifests
}

func role(name, rules string) string {
	return "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: " + name + "}, rules: [" + rules + "]}"
}

// validators is a configuration of webhooks that match no request.
func validators(selector string, names ...string) string {
	var webhooks []string
	for _, name := range names {
		webhooks = append(webhooks, fmt.Sprintf(`{name: %s.example.com, sideEffects: None, admissionReviewVersions: [v1],
  namespaceSelector: {%s}, clientConfig: {service: {namespace: NS, name: hook}}}`, name, selector))
	}
	return "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: NS}, webhooks: [" + strings.Join(webhooks, ", ") + "]}"
}

func TestKappRepairsScriptsEditsAndAnyonesGrants(t *testing.T) {
	const readPods = `{apiGroups: [""], resources: [pods], verbs: [get]}`
	manifests := func(emptied string) []string {
		return []string{
			configMap("settings", "a: b"), configMap("steered", "a: b"), deployment("web", "", ""), service("web", ""),
			role("reader", readPods), role("emptied", emptied), role("none", ""),
			`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: reader}, subjects: [{kind: User, name: ann}],
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}}`,
			`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NS}, rules: [],
  aggregationRule: {clusterRoleSelectors: [{matchLabels: {NS: "true"}}]}}`,
		}
	}
	a := newApp(t, manifests(readPods)...)
	a.Apply()
	state := func() string {
		return a.field("configmap/settings", ".data") + a.field("configmap/steered", ".data") + a.field("deployment/web", ".spec") +
			a.field("service/web", ".spec") + a.field("role/reader", ".rules") + a.field("role/none", ".rules") + a.field("rolebinding/reader", ".subjects")
	}
	before := state()

	a.kubectlApply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NS-part, labels: {NS: "true"}}, rules: [` + readPods + `]}`)
	a.eventually("the role is aggregated", func() bool { return len(a.get("clusterrole/"+a.ns).Maps("rules")) > 0 })
	for _, manager := range []string{"curl", "Go-http-client", "OpenAPI-Generator", "unknown", "rancher"} {
		a.patchAs(manager, "configmap/settings", `{"data":{"`+manager+`":"x"}}`)
	}
	a.asController("configmap/steered", `{"data":{"a":"c"},"metadata":{"annotations":{"kapp.k14s.io/update-strategy":"skip"}}}`)
	a.asController("deployment/web", `{"spec":{"template":{"spec":{"hostPID":true,"serviceAccountName":"default","volumes":[{"name":"extra","emptyDir":{}}],
  "containers":[{"name":"extra","image":"x"},{"name":"main","command":["sh"],"securityContext":{"privileged":true},"volumeMounts":[{"name":"extra","mountPath":"/x"}]}]}}}}`)
	a.asController("service/web", `{"spec":{"type":"LoadBalancer","loadBalancerSourceRanges":["10.0.0.0/8"]}}`)
	const wide = `{"rules":[{"apiGroups":[""],"resources":["pods"],"verbs":["get"]},{"apiGroups":[""],"resources":["secrets"],"verbs":["get"]}]}`
	for _, name := range []string{"reader", "emptied", "none"} {
		a.asController("role/"+name, wide)
	}
	a.asController("rolebinding/reader", `[{"op":"add","path":"/subjects/-","value":{"kind":"User","name":"bob"}}]`, "--type=json")

	a.manifests(manifests("")...)
	plan := a.converge()
	for _, want := range []string{
		"drifted: data.Go-http-client, data.OpenAPI-Generator, data.curl, data.rancher, data.unknown", `"ConfigMap/steered" = "drifted: data.a, metadata.annotations`,
		"containers[extra]", "containers[main].command", "containers[main].securityContext", "hostPID", "serviceAccountName", "spec.volumes",
		"spec.type", `"Role/reader" = "drifted: rules"`, `"Role/none" = "drifted: rules"`, `"RoleBinding/reader" = "drifted: subjects[bob]"`,
	} {
		assert.Contains(t, plan, want)
	}
	assert.NotContains(t, plan, "ClusterRole/")
	assert.Equal(t, before, state())
	assert.Empty(t, a.get("role/emptied").Maps("rules"))
	assert.NotContains(t, a.get("configmap/steered").Annotations(), object.UpdateStrategy)
}

func TestKappKeepsWhatControllersAddToAtomicValuesAndStatus(t *testing.T) {
	manifests := func(revision string, webhooks ...string) []string {
		return labelled(revision,
			strings.Replace(service("web", ""), "selector: {", "selector: {track: "+revision+", ", 1),
			validators("matchExpressions: [{key: "+revision+", operator: Exists}]", webhooks...),
			strings.Replace(crd("Backup", "Namespaced"), "subresources: {status: {}}, ", "", 1), custom("Backup", "b", "targets: [{host: a, port: "+revision+"}]"))
	}
	a := newApp(t, manifests("one", "a", "b")...)
	a.Apply()
	hook := "validatingwebhookconfiguration/" + a.ns
	a.patchAs("rollouts-controller", "service/web", `{"spec":{"selector":{"rollouts-pod-template-hash":"abc"}}}`)
	a.patchAs("admissionsenforcer", hook, `[{"op":"add","path":"/webhooks/1/namespaceSelector/matchExpressions/0","value":{"key":"control-plane","operator":"DoesNotExist"}}]`, "--type=json")
	a.patchAs("curl", hook, `{"webhooks":[{"name":"a.example.com","clientConfig":{"caBundle":"YQ=="}},{"name":"b.example.com","clientConfig":{"caBundle":"Yg=="}}]}`)
	a.patchCustom("Backup", "b", `{"status":{"phase":"Completed"},"spec":{"targets":[{"host":"a","port":"one","weight":"5"}]}}`)
	a.RequireEmptyPlan()

	// The first update makes the provider the manager of each atomic value.
	for _, revision := range []string{"two", "three"} {
		a.manifests(manifests(revision, "b", "c")...)
		assert.NotContains(t, a.Apply(), "drifted")
		assert.Equal(t, "abc "+revision, a.field("service/web", ".spec.selector.rollouts-pod-template-hash} {.spec.selector.track"))
		assert.Equal(t, "control-plane "+revision, a.field(hook, ".webhooks[0].namespaceSelector.matchExpressions[*].key"))
		assert.Equal(t, "Yg==,", a.field(hook, ".webhooks[0].clientConfig.caBundle},{.webhooks[1].clientConfig.caBundle"))
		backup := a.getCustom("Backup", "b")
		assert.Equal(t, "Completed", backup.Text("status", "phase"))
		assert.Equal(t, []object.Object{{"host": "a", "port": revision, "weight": "5"}}, backup.Maps("spec", "targets"))
	}

	a.kubectl("patch", "service/web", "-p", `{"spec":{"selector":{"by":"hand"}}}`)
	assert.Contains(t, a.converge(), `"drifted: spec.selector.by"`)
	assert.Equal(t, "abc", a.field("service/web", ".spec.selector.rollouts-pod-template-hash}{.spec.selector.by"))
}

func TestKappAdoptionRemovesNoField(t *testing.T) {
	manifests := func(revision, spec string) []string {
		return labelled(revision, configMap("aws-auth", "mapUsers: "+revision), deployment("web", spec, ""), service("web", ""))
	}
	a := newApp(t, manifests("one", "")...)
	a.kubectlApply(configMap("aws-auth", "mapUsers: old, mapRoles: nodes"),
		strings.Replace(deployment("web", "", "env: [{name: THEIRS, value: x}], command: [serve],"), "containers: [", "containers: [{name: proxy, image: proxy}, ", 1),
		strings.Replace(service("web", "type: NodePort,"), "port: 80", "port: 8080", 1))
	a.configure("adopt = true")
	a.converge()
	theirs := func() string {
		return a.field("deployment/web", ".spec.template.spec.containers[*].name} {..env[*].name} {..command[*]") + " " + a.field("service/web", ".spec.type} {.spec.ports[*].port")
	}
	assert.Equal(t, "proxy main THEIRS serve NodePort 80", theirs())
	assert.Equal(t, map[string]any{"mapUsers": "one", "mapRoles": "nodes"}, a.get("configmap/aws-auth")["data"])

	a.kubectl("patch", "configmap/aws-auth", "-p", `{"data":{"mapRoles":"more nodes","added":"later"}}`)
	a.manifests(manifests("two", "strategy: {type: Recreate},")...)
	plan := a.converge()
	assert.Contains(t, plan, `"drifted: data.added"`)
	assert.Equal(t, 1, strings.Count(plan, "drifted"))
	assert.Equal(t, "proxy main THEIRS serve NodePort 80", theirs())
	assert.Equal(t, map[string]any{"mapUsers": "two", "mapRoles": "more nodes"}, a.get("configmap/aws-auth")["data"])

	successor := a.sibling("app", configMap("aws-auth", "other: x"), deployment("web", "", ""), service("web", ""))
	successor.configure("adopt = true")
	successor.converge()
	assert.Equal(t, map[string]any{"mapUsers": "two", "mapRoles": "more nodes", "other": "x"}, a.get("configmap/aws-auth")["data"])
}

func TestKappDropsAConversionWebhookWithItsBundle(t *testing.T) {
	const conversion = `spec: {conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: NS, name: hook}}}}, `
	converted := func(kind string) string { return strings.Replace(crd(kind, "Namespaced"), "spec: {", conversion, 1) }
	a := newApp(t, converted("Widget"), converted("Gadget"))
	a.Apply()
	bundle := base64.StdEncoding.EncodeToString([]byte(a.get("configmap/kube-root-ca.crt").Text("data", "ca.crt")))
	names := []string{"crd/widgets." + a.ns + ".example.com", "crd/gadgets." + a.ns + ".example.com"}
	for _, name := range names {
		a.asController(name, `{"spec":{"conversion":{"webhook":{"clientConfig":{"caBundle":"`+bundle+`"}}}}}`, "--type=merge")
	}
	a.manifests(crd("Widget", "Namespaced"), strings.Replace(crd("Gadget", "Namespaced"), "spec: {", "spec: {conversion: {strategy: None}, ", 1))
	assert.NotContains(t, a.converge(), "drifted")
	for _, name := range names {
		assert.JSONEq(t, `{"strategy":"None"}`, a.field(name, ".spec.conversion"))
	}
}

func TestKappConvergesUnderAWebhookThatRewritesEveryWrite(t *testing.T) {
	a := newApp(t, deployment("web", "", "image: one,"))
	var writes atomic.Int32
	a.webhook("Mutating", func(r *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		var sent map[string]any
		assert.NoError(t, json.Unmarshal(r.Object.Raw, &sent))
		image := object.Object(sent).Maps("spec", "template", "spec", "containers")[0].Text("image")
		return &admissionv1.AdmissionResponse{Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch), Patch: fmt.Appendf(nil, `[
  {"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "mirror/%s"},
  {"op": "add", "path": "/spec/template/metadata/annotations", "value": {"write": "%d"}}]`, image, writes.Add(1))}
	})
	rollouts := func() string {
		return a.field("deployment/web", ".metadata.annotations.deployment\\.kubernetes\\.io/revision} {.spec.template.spec.containers[0].image")
	}
	a.converge()
	assert.Equal(t, "1 mirror/one", rollouts())
	a.manifests(deployment("web", "", "image: two,"))
	a.Apply()
	assert.Equal(t, "2 mirror/two", rollouts())

	a.asController("deployment/web", `{"metadata":{"annotations":{"seen":"yes"}}}`)
	a.RequireEmptyPlan()
	a.kubectl("set", "image", "deployment/web", "main=other")
	assert.Contains(t, a.planText(), `"drifted: spec.template.spec.containers[main].image"`)
}

func TestKappTreatsHeadlessnessAsImmutable(t *testing.T) {
	a := newApp(t, service("web", "clusterIP: None,"))
	a.Apply()
	a.manifests(service("web", ""))
	out := a.failApply()
	assert.Contains(t, out, "may not change once set")
	assert.Contains(t, out, "fallback-on-replace")
	require.Equal(t, "None", a.field("service/web", ".spec.clusterIP"))

	a.manifests(annotated(service("web", ""), "kapp.k14s.io/update-strategy: fallback-on-replace"))
	a.converge()
	assert.Regexp(t, `^[1-9]\d*\.`, a.field("service/web", ".spec.clusterIP"))
}
