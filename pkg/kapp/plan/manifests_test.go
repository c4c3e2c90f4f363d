package plan_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

// The field managers of a person and of a controller.
const (
	kubectl  = "kubectl-edit"
	operator = "some-operator"
)

// manifest returns an object of the core group. fields is the rest of its top level.
func manifest(kind, name, fields string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: %s}, %s}", kind, name, fields)
}

func configMap(name, data string) string { return manifest("ConfigMap", name, "data: {"+data+"}") }
func secret(name, data string) string    { return manifest("Secret", name, "stringData: {"+data+"}") }
func namespace(name string) string       { return manifest("Namespace", name, "") }

func claim(name string) string {
	return manifest("PersistentVolumeClaim", name, "spec: {resources: {requests: {storage: 1Gi}}}")
}

func service(name string) string {
	return manifest("Service", name, "spec: {selector: {app: "+name+"}, ports: [{port: 80}]}")
}

// workload has one container. spec and container are further fields, each ending in a comma.
func workload(kind, name, spec, container string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %[1]s, metadata: {name: %[2]s}, spec: {%[3]s selector: {matchLabels: {app: %[2]s}},
  template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{%[4]s name: main}]}}}}`, kind, name, spec, container)
}

func deployment(name, image string) string {
	return workload("Deployment", name, "", "image: "+image+",")
}

func job(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, spec: {%s
  template: {spec: {restartPolicy: Never, containers: [{name: main, image: one}]}}}}`, name, spec)
}

// widgetCRD defines Widget, whose spec has these fields.
func widgetCRD(properties string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
  spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {` + properties + `}}}}}}]}}`
}

const widgetCRDKey = "CustomResourceDefinition/widgets.example.com"

func widget(name, spec string) string {
	return fmt.Sprintf("{apiVersion: example.com/v1, kind: Widget, metadata: {name: %s}, spec: {%s}}", name, spec)
}

func withMetadata(manifest, fields string) string {
	return strings.Replace(manifest, "metadata: {", "metadata: {"+fields+", ", 1)
}

func in(namespace, manifest string) string { return withMetadata(manifest, "namespace: "+namespace) }

func annotated(manifest, annotation, value string) string {
	return withMetadata(manifest, fmt.Sprintf("annotations: {%s: %q}", annotation, value))
}

func ownedBy(manifest string, owner object.Object) string {
	return withMetadata(manifest, fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s}]",
		owner.APIVersion(), owner.Kind(), owner.Name(), owner.UID()))
}

// labelledAs copies an object's labels, as a controller does to what it makes.
func labelledAs(manifest string, source object.Object) string {
	return withMetadata(manifest, "labels: "+asJSON(source.Labels()))
}

// addAsKapp deploys one more object to an app behind its state's back.
func addAsKapp(t *testing.T, a *plantest.App, manifest string) {
	t.Helper()
	other := *a
	require.NoError(t, other.Flags("--patch").Manifests(manifest).Deploy())
}

func planOf(t *testing.T, a *plantest.App) *plan.ChangeSet {
	t.Helper()
	cs, err := a.Plan()
	require.NoError(t, err)
	return cs
}

// opsOf returns what a deploy would do, by key.
func opsOf(t *testing.T, a *plantest.App) map[string]plan.Op {
	t.Helper()
	cs, ops := planOf(t, a), map[string]plan.Op{}
	for _, c := range slices.Concat(cs.Upserts, cs.Removals) {
		ops[c.Key] = c.Op
	}
	return ops
}

// refusal returns all that a refusal says, and requires the error to be one.
func refusal(t *testing.T, err error) string {
	t.Helper()
	refused, is := errors.AsType[*plan.RefusalError](err)
	require.True(t, is, "not a refusal: %v", err)
	return fmt.Sprint(refused.Reason, refused.Objects)
}

// requireSettled requires that a refresh finds nothing to say, and that a deploy would write nothing.
func requireSettled(t *testing.T, a *plantest.App) {
	t.Helper()
	before := maps.Clone(a.Objects)
	require.Equal(t, before, a.Refresh().Objects)
	for key, op := range opsOf(t, a) {
		require.Contains(t, []plan.Op{plan.Keep, plan.Skip}, op, key)
	}
}

// uids returns the UID of every object but the records, by key.
func uids(c *plantest.Cluster) map[string]string {
	all := map[string]string{}
	for _, live := range c.All() {
		if !live.Labels().Has(object.IsAppLabel) {
			all[live.Ref.ID().Key(plantest.Namespace)] = live.UID()
		}
	}
	return all
}

// records returns the namespace and name of every record.
func records(c *plantest.Cluster) (names []string) {
	for _, live := range c.All() {
		if live.Labels().Has(object.IsAppLabel) {
			names = append(names, live.Namespace()+"/"+live.Name())
		}
	}
	return names
}
