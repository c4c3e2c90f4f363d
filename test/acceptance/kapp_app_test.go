package acceptance

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

// app is a workspace with one resource, carvel_kapp.app, that deploys app.yml as "app" to a namespace of its own.
type app struct {
	*harness.Workspace
	t       *testing.T
	cluster *harness.Cluster
	ns      string
}

func newApp(t *testing.T, manifests ...string) *app {
	t.Helper()
	t.Parallel()
	return newAppOn(t, harness.SharedCluster(t), harness.Terraform, manifests...)
}

func newAppOn(t *testing.T, c *harness.Cluster, cli harness.CLI, manifests ...string) *app {
	t.Helper()
	a := &app{Workspace: c.Workspace(t, cli), t: t, cluster: c, ns: c.Namespace(t)}
	a.Write("provider.tf", harness.ProviderFromEnv)
	a.configure("")
	a.manifests(manifests...)
	return a
}

// sibling is another workspace for the same namespace.
func (a *app) sibling(name string, manifests ...string) *app {
	other := &app{Workspace: a.cluster.Workspace(a.t, harness.Terraform), t: a.t, cluster: a.cluster, ns: a.ns}
	other.Write("provider.tf", harness.ProviderFromEnv)
	other.Write("main.tf", other.resource("app", name, `files = ["app.yml"]`))
	other.manifests(manifests...)
	return other
}

func (a *app) resource(label, name, body string) string {
	return fmt.Sprintf("resource \"carvel_kapp\" %q {\napp = %q\nnamespace = %q\n%s\n}\n", label, name, a.ns, body)
}

func (a *app) configure(arguments string) {
	a.Write("main.tf", a.resource("app", "app", "files = [\"app.yml\"]\n"+arguments))
}

// manifests writes app.yml, with NS standing for the app's namespace.
func (a *app) manifests(documents ...string) { a.Write("app.yml", a.yaml(documents...)) }

var namespaceMark = regexp.MustCompile(`\bNS\b`)

func (a *app) yaml(documents ...string) string {
	return namespaceMark.ReplaceAllString(strings.Join(documents, "\n---\n"), a.ns) + "\n"
}

func (a *app) kubectl(args ...string) string {
	a.t.Helper()
	return a.cluster.Kubectl(a.t, append([]string{"-n", a.ns}, args...)...)
}

func (a *app) kubectlApply(documents ...string) {
	a.t.Helper()
	a.cluster.KubectlApply(a.t, a.ns, a.yaml(documents...))
}

// get reads an object such as "deployment/web", and returns nil if there is none.
func (a *app) get(name string) object.Object {
	a.t.Helper()
	var obj map[string]any
	if text := a.kubectl("get", name, "-o", "json", "--ignore-not-found", "--show-managed-fields"); text != "" {
		require.NoError(a.t, json.Unmarshal([]byte(text), &obj))
	}
	return obj
}

func (a *app) field(name, jsonPath string) string {
	a.t.Helper()
	return a.kubectl("get", name, "-o", "jsonpath={"+jsonPath+"}")
}

// asController patches an object under a field manager that is no known tool's.
func (a *app) asController(name, patch string, args ...string) {
	a.t.Helper()
	a.kubectl(append([]string{"patch", name, "--field-manager=some-controller", "-p", patch}, args...)...)
}

func (a *app) objects() map[string]any {
	a.t.Helper()
	objects, ok := a.State().Resources["carvel_kapp.app"].Attributes["objects"].(map[string]any)
	require.True(a.t, ok, "the state has no objects of carvel_kapp.app")
	return objects
}

// converge applies, and requires the next plan to be empty.
func (a *app) converge(args ...string) string {
	a.t.Helper()
	out := harness.Unwrap(a.Apply(args...))
	a.RequireEmptyPlan()
	return out
}

func (a *app) planText(args ...string) string {
	a.t.Helper()
	plan := a.Plan(args...)
	require.False(a.t, plan.Empty, "the plan is empty:\n%s", plan.Text)
	return harness.Unwrap(plan.Text)
}

func (a *app) failApply() string {
	a.t.Helper()
	return a.Fail("apply", "-auto-approve")
}

// leftovers lists what is in the namespace, other than what Kubernetes puts in each.
func (a *app) leftovers() []string {
	a.t.Helper()
	var names []string
	for name := range strings.FieldsSeq(a.kubectl("get", "all,configmaps,secrets,serviceaccounts,pvc,roles,endpointslices", "-o", "name")) {
		if name != "configmap/kube-root-ca.crt" && name != "serviceaccount/default" {
			names = append(names, name)
		}
	}
	return names
}

// writesSince returns the provider's writes in the namespace.
func (a *app) writesSince(start time.Time) []cluster.Request {
	return a.cluster.Requests(a.t, func(r cluster.Request) bool {
		return r.IsWrite() && r.Namespace == a.ns && r.UserAgent == object.FieldManager && r.Time.After(start)
	})
}

// order returns the names in the provider's requests of one verb, as "resource/name", in order of arrival.
func (a *app) order(verb string) []string {
	var names []string
	for _, r := range a.writesSince(time.Time{}) {
		if r.Verb == verb {
			names = append(names, r.Resource+"/"+r.Name)
		}
	}
	return names
}

func (a *app) eventually(what string, holds func() bool) {
	a.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		require.True(a.t, time.Now().Before(deadline), "never happened: %s", what)
	}
}

func configMap(name, data string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {%s}}", name, data)
}

// deployment has one container, named main. spec and container are further fields, each ending in a comma.
func deployment(name, spec, container string) string {
	return workload("Deployment", name, spec, container)
}

func workload(kind, name, spec, container string) string {
	if !strings.Contains(container, "image:") {
		container += " image: nginx,"
	}
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %[1]s, metadata: {name: %[2]s}, spec: {%[3]s selector: {matchLabels: {app: %[2]s}},
  template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{%[4]s name: main}]}}}}`, kind, name, spec, container)
}

func service(name, spec string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: %[1]s}, spec: {%[2]s selector: {app: %[1]s}, ports: [{port: 80}]}}", name, spec)
}

func job(name, spec, image string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, spec: {%s
  template: {spec: {restartPolicy: Never, containers: [{name: main, image: %s}]}}}}`, name, spec, image)
}

func namespace(name string) string {
	return "{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}"
}

// withMetadata adds fields to the metadata of a manifest from the functions here.
func withMetadata(manifest, fields string) string {
	return strings.Replace(manifest, "metadata: {", "metadata: {"+fields+", ", 1)
}

func annotated(manifest, annotations string) string {
	return withMetadata(manifest, "annotations: {"+annotations+"}")
}

// crd defines Widget in a group of the test's own: NS.example.com.
func crd(kind, scope string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[2]ss.NS.example.com},
  spec: {group: NS.example.com, scope: %[3]s, names: {kind: %[1]s, plural: %[2]ss}, versions: [{name: v1, served: true, storage: true,
  subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
		kind, strings.ToLower(kind), scope)
}

func custom(kind, name, spec string) string {
	return fmt.Sprintf("{apiVersion: NS.example.com/v1, kind: %s, metadata: {name: %s}, spec: {%s}}", kind, name, spec)
}

// customs is a client for a kind from crd. kubectl's cache would not know a new kind.
func (a *app) customs(kind string) dynamic.ResourceInterface {
	resource := schema.GroupVersionResource{Group: a.ns + ".example.com", Version: "v1", Resource: strings.ToLower(kind) + "s"}
	return a.cluster.Dynamic.Resource(resource).Namespace(a.ns)
}

func (a *app) patchCustom(kind, name, patch string, subresources ...string) {
	a.t.Helper()
	_, err := a.customs(kind).Patch(a.t.Context(), name, types.MergePatchType, []byte(patch),
		metav1.PatchOptions{FieldManager: "some-controller"}, subresources...)
	require.NoError(a.t, err)
}

// getCustom returns nil if there is no such object, or no such kind.
func (a *app) getCustom(kind, name string) object.Object {
	a.t.Helper()
	obj, err := a.customs(kind).Get(a.t.Context(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	require.NoError(a.t, err)
	return obj.Object
}
