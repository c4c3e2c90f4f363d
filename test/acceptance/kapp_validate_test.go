package acceptance

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

func TestKappPlanFindsInvalidManifestsWithNoCluster(t *testing.T) {
	t.Parallel()
	a := &app{Workspace: harness.NewWorkspace(t, harness.Terraform), t: t, ns: "shop"}
	a.configure("")
	a.manifests(
		deployment("a", "replica: 3,", ""),
		deployment("b", `replicas: "2",`, "gpuSharing: true,"),
		strings.Replace(configMap("c", ""), "ConfigMap", "configmap", 1),
		configMap("my map", ""),
		"{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: e},\n  spec: {ingress: [{form: []}]}}",
		"{apiVersion: v1, kind: Secret, metadata: {name: f}, stringData: {pin: 987654}}",
		custom("Widget", "g", "size: large"),
		strings.Replace(crd("Widget", "Namespaced"), "x-kubernetes-preserve-unknown-fields: true",
			"properties: {spec: {type: object, properties: {size: {type: integer}}}}", 1),
	)
	out := a.Fail("plan")
	for _, finding := range []string{
		"app.yml:1: Deployment/a: spec.replica is an unknown field; did you mean replicas?",
		"app.yml:4: Deployment/b: spec.replicas must be a whole number, found text",
		"app.yml:7: configmap/c: kind is not a kind of Kubernetes; did you mean ConfigMap?",
		"app.yml:9: ConfigMap/my map: metadata.name must be",
		"app.yml:12: NetworkPolicy/e: spec.ingress[0].form is an unknown field; did you mean from?",
		"app.yml:14: Secret/f: an entry of stringData must be text",
		"app.yml:16: Widget/g: spec.size must be a whole number, found text",
		"If this stops a destroy, add -refresh=false",
		"Warning: Some manifests may be wrong (app shop/app)",
		"app.yml:5: Deployment/b: spec.template.spec.containers[0].gpuSharing is an unknown field",
	} {
		assert.Contains(t, out, finding)
	}
	assert.NotContains(t, out, "987654")
}

func TestKappValidatesOnlyWhatChanges(t *testing.T) {
	t.Parallel()
	misspelt := func(name, value string) string {
		return strings.Replace(configMap(name, "a: "+value), " data:", " immutible: false, data:", 1)
	}
	const finding = "ConfigMap/old: immutible is an unknown field; did you mean immutable?"
	for name, arguments := range map[string]func(manifests string) string{
		"unknown until apply": func(manifests string) string {
			return fmt.Sprintf("config_yaml = timestamp() == \"\" ? \"\" : %q\n", manifests)
		},
		"write-only": func(manifests string) string {
			return fmt.Sprintf("config_yaml_wo = %q\nconfig_yaml_wo_version = %d\n", manifests, len(manifests))
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := newApp(t)
			configure := func(more string, manifests ...string) {
				a.Write("main.tf", a.resource("app", "app", arguments(a.yaml(manifests...))+more))
			}
			configure("allow_unknown_fields = true", misspelt("old", "one"))
			a.Apply()

			configure("", misspelt("old", "one"), configMap("new", "a: one"))
			assert.NotContains(t, harness.Unwrap(a.Apply()), finding)
			assert.Equal(t, "one", a.field("configmap/new", ".data.a"))

			start := time.Now()
			configure("", configMap("new", "a: three"), misspelt("old", "three"))
			assert.Contains(t, a.failApply(), finding)
			assert.Empty(t, a.writesSince(start))
		})
	}
}

func TestKappKeepsAnEmptyPlanForAnUnknownFieldThatIsDeployed(t *testing.T) {
	manifest := strings.Replace(configMap("c", "a: b"), " data:", " immutible: false, data:", 1)
	a := newApp(t, manifest)
	a.configure("allow_unknown_fields = true")
	assert.Contains(t, harness.Unwrap(a.Apply()), "app.yml:1: ConfigMap/c: immutible is an unknown field")
	a.configure("")
	a.Apply()

	// The comment makes the plan read the manifests again.
	a.manifests(manifest + "\n# A comment.")
	plan := a.Plan()
	assert.True(t, plan.Empty, plan.Text)
	assert.NotContains(t, plan.Text, "Warning")
}
