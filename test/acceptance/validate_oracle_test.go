package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/validate"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// verdicts returns what the offline check says of the manifests, and what the server says of the last.
func (a *app) verdicts(resource metav1.APIResource, manifests ...string) (validate.Report, error) {
	a.t.Helper()
	deploy, err := bundle.DeployOptions(nil)
	require.NoError(a.t, err)
	files := []source.File{{Origin: "app.yml", Data: []byte(a.yaml(manifests...))}}
	b, err := bundle.Load(a.t.Context(), bundle.Spec{Namespace: a.ns, Files: files, Options: deploy})
	require.NoError(a.t, err)
	report, err := validate.Check(a.t.Context(), b, validate.All(b), validate.Options{})
	require.NoError(a.t, err)

	last, err := b.Items[len(b.Items)-1].Placed(resource.Namespaced)
	require.NoError(a.t, err)
	client := a.cluster.Dynamic.Resource(last.GVK().GroupVersion().WithResource(resource.Name)).Namespace(last.Namespace())
	options := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict}
	_, err = client.Create(a.t.Context(), &unstructured.Unstructured{Object: last}, options)
	return report, err
}

func TestValidationRefusesOnlyNamesThatTheServerRefuses(t *testing.T) {
	a := newApp(t)
	// Other tests' API services may be down.
	lists, _ := a.cluster.Client.Discovery().ServerPreferredResources()
	// The server looks at these kinds' other fields first, or at what their names become.
	bodies := map[string]string{
		"Job":         "spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}",
		"RoleBinding": "roleRef: {kind: Role, name: a}",
	}
	refused := 0
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"create", "list"}}, lists) {
		for _, resource := range list.APIResources {
			if !object.BuiltIn(schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind).GroupKind()) {
				continue
			}
			for _, name := range []string{"a b", "A", "a:b", "a_b", "a.b", "1", strings.Repeat("a", 53), strings.Repeat("a", 64)} {
				manifest := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %q}, %s}", list.GroupVersion, resource.Kind, name, bodies[resource.Kind])
				report, err := a.verdicts(resource, manifest)
				if len(report.Errors) > 0 {
					refused++
					assert.Regexp(t, `metadata\.name: Invalid|labels: Invalid`, fmt.Sprint(err), manifest)
				}
				assert.Empty(t, report.Warnings, manifest)
			}
		}
	}
	assert.Greater(t, refused, 100)
}

func TestValidationJudgesCustomResourcesAsTheServerDoes(t *testing.T) {
	a := newApp(t)
	definition := strings.Replace(crd("Widget", "Namespaced"), "x-kubernetes-preserve-unknown-fields: true", `properties: {spec: {
  type: object, required: [mode], properties: {
    mode: {type: string, default: fast, enum: [fast, slow]},
    size: {type: integer, format: int32, minimum: 1},
    ratio: {type: number},
    note: {type: string, nullable: true, default: a},
    port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}], pattern: '^[a-z]+$'},
    since: {type: string, format: date-time},
    nested: {type: object, default: {a: 2}, required: [a], properties: {a: {type: integer, default: 1}}},
    free: {x-kubernetes-preserve-unknown-fields: true},
    loose: {type: object, additionalProperties: true},
    counts: {type: object, additionalProperties: {type: integer}},
    weights: {type: array, items: {type: integer, default: 1}},
    tags: {type: array, x-kubernetes-list-type: set, items: {type: string}},
    source: {type: object, properties: {a: {type: string}, b: {type: string}}, oneOf: [{required: [a]}, {required: [b]}]}}}}`, 1)
	a.kubectlApply(definition)
	a.eventually("the CRD is served", func() bool {
		_, err := a.customs("Widget").List(t.Context(), metav1.ListOptions{})
		return err == nil
	})

	fields := []string{"mode", "size", "ratio", "note", "port", "since", "nested", "free", "loose", "counts", "weights", "tags", "source"}
	values := []string{"null", "0", "1.5", "true", "slow", "'2024-01-02T03:04:05Z'", "[]", "[null]", "[a, a]", "{}", "{a: null}", "{a: a, b: b}", "{a: {b: 1}}"}
	for _, field := range fields {
		for _, value := range values {
			spec := field + ": " + value
			report, err := a.verdicts(metav1.APIResource{Name: "widgets", Namespaced: true}, definition, custom("Widget", "w", spec))
			findings := slices.Concat(report.Errors, report.Warnings)
			assert.Equal(t, err != nil, len(findings) > 0, "%s\nthe server: %v\nthe check: %v", spec, err, findings)
		}
	}
}
