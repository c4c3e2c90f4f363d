package acceptance

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/cluster"
)

func asPatch(manifest string) string { return annotated(manifest, object.Patch+": ''") }

// containerPatch patches the container of the Deployment web.
func containerPatch(fields string) string {
	return asPatch(fmt.Sprintf("{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: main, %s}]}}}}", fields))
}

func (a *app) dataOf(configMap string) map[string]any {
	return a.get("configmap/" + configMap).Map("data")
}

func TestKappPatchesAndPutsBack(t *testing.T) {
	const labels = "{apiVersion: v1, kind: Service, metadata: {name: web, annotations: {terraform.carvel.dev/patch: null, old: null}, labels: {tier: front}}}"
	web := containerPatch(`env: [{name: B, value: ours}, {name: A, $patch: delete}], resources: {limits: {cpu: 0.5}}, livenessProbe: {tcpSocket: {port: 80}}`)
	const isDefault = "storageclass.kubernetes.io/is-default-class"
	noted, a := asPatch(configMap("noted", "a: ours")), newApp(t)
	class := "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: " + a.ns + ", annotations: {%s}}, %s}"
	a.manifests(asPatch(configMap("settings", "a: ours, b: null, c: ours, d: ours")), web, labels, noted,
		fmt.Sprintf(class, object.Patch+": '', "+isDefault+": null", ""))
	// It is never the default, which other tests' claims would get.
	a.kubectlApply(fmt.Sprintf(class, isDefault+": 'false'", "provisioner: example.com/none"), configMap("noted", "a: old"),
		configMap("settings", "a: old, b: old, other: old"), annotated(service("web", ""), "old: x"),
		deployment("web", "", "env: [{name: A, value: old}, {name: Z, value: old}],"))
	before, serviceBefore := a.get("deployment/web"), a.get("service/web").Content()

	a.converge()
	assert.Equal(t, map[string]any{"a": "ours", "c": "ours", "d": "ours", "other": "old"}, a.dataOf("settings"))
	assert.Empty(t, a.get("configmap/settings").Labels())
	assert.NotContains(t, a.get("service/web").Annotations(), "old")
	assert.NotContains(t, a.get("storageclass/"+a.ns).Annotations(), isDefault)
	patched := a.get("deployment/web")
	assert.Equal(t, "Z B", a.field("deployment/web", ".spec.template.spec.containers[0].env[*].name"))
	assert.Equal(t, before.PodLabels(), patched.PodLabels())
	assert.Equal(t, patched.Get("metadata", "generation"), patched.Get("status", "observedGeneration"))
	assert.EqualValues(t, 1, patched.Get("status", "updatedReplicas"))

	a.kubectl("patch", "configmap/settings", "-p", `{"data": {"other": "edited", "c": "edited"}}`)
	a.kubectl("label", "deployment/web", "edited=yes")
	a.kubectl("delete", "service/web")
	a.kubectlApply(annotated(service("web", ""), "old: x"))
	// An edit that also rewrites the note must not pass for the server's spelling of the patch.
	note := strings.Replace(a.get("configmap/noted").Annotations().Text(object.Patched), `"stored":"ours"`, `"stored":"edited"`, 1)
	a.kubectl("patch", "configmap/noted", "-p", fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}, "data": {"a": "edited"}}`, object.Patched, note))
	plan := a.planText()
	assert.Contains(t, plan, `"drifted: data.c" -> "r1"`)
	assert.Contains(t, plan, `"ConfigMap/noted" = "not patched as in state"`)
	assert.Contains(t, plan, `"Service/web" = "not patched as in state"`)
	assert.NotContains(t, plan, "Deployment/web")

	a.Write("main.tf", a.resource("app", "renamed", `files = ["app.yml"]`))
	a.manifests(asPatch(configMap("settings", "b: null, c: ours, d: ours")), web, noted)
	a.converge()
	assert.Equal(t, map[string]any{"a": "ours"}, a.dataOf("noted"))
	assert.Equal(t, "false", a.get("storageclass/"+a.ns).Annotations().Text(isDefault))
	assert.Equal(t, map[string]any{"a": "old", "c": "ours", "d": "ours", "other": "edited"}, a.dataOf("settings"))
	assert.Equal(t, serviceBefore["metadata"], a.get("service/web").Content()["metadata"])

	a.kubectl("patch", "configmap/settings", "-p", `{"data": {"d": "edited"}}`)
	a.Destroy()
	assert.Equal(t, map[string]any{"a": "old", "b": "old", "c": "edited", "d": "edited", "other": "edited"}, a.dataOf("settings"))
	assert.NotContains(t, a.get("configmap/settings").Annotations(), object.Patched)
	assert.Equal(t, before["spec"], a.get("deployment/web")["spec"])
}

func TestKappPatchesOfSeveralApps(t *testing.T) {
	a := newApp(t)
	owner := a.sibling("owner", configMap("shared", "a: owners, b: owners"), deployment("web", "", ""))
	owner.Apply()
	patching := func(name, data string) string {
		return a.resource(name, name, fmt.Sprintf("config_yaml = %q", asPatch(configMap("shared", data))))
	}
	a.manifests(containerPatch("workingDir: /ours, env: [{name: A, value: ours}]"))
	a.Write("others.tf", patching("one", "a: ours, one: x")+patching("two", "a: ours, two: x"))
	a.converge()
	assert.Equal(t, map[string]any{"a": "ours", "b": "owners", "one": "x", "two": "x"}, a.dataOf("shared"))
	unchanged := owner.Plan()
	assert.True(t, unchanged.Empty, unchanged.Text)
	assert.Contains(t, unchanged.Text, "ConfigMap/shared: data.a")

	owner.manifests(configMap("shared", "a: newer, b: newer"), deployment("web", "", "image: newer,"))
	assert.Regexp(t, `patches override the manifests.* ConfigMap/shared: data.a `, owner.converge())
	assert.Equal(t, "ours", a.field("deployment/web", ".spec.template.spec.containers[0].env[0].value"))
	a.RequireEmptyPlan()

	rival := a.sibling("rival", asPatch(configMap("shared", "a: rivals")), configMap("own", ""))
	assert.Regexp(t, `the app \S+/(one|two) patches data.a to another value`, rival.failApply())
	assert.Nil(t, a.get("configmap/own"))

	a.Write("others.tf", patching("two", "a: ours, two: x"))
	a.Apply()
	assert.Equal(t, map[string]any{"a": "ours", "b": "newer", "two": "x"}, a.dataOf("shared"))
	a.Destroy()
	assert.Equal(t, "newer", a.field("deployment/web", ".spec.template.spec.containers[0]['image','workingDir','env']"))
	owner.converge()
	assert.Equal(t, map[string]any{"a": "newer", "b": "newer"}, a.dataOf("shared"))
}

func TestKappPatchKeepsASecretsEarlierValuesInASecret(t *testing.T) {
	const earlier = "earlier-password"
	secret := func(data string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {" + data + "}}"
	}
	a := newApp(t, asPatch(secret("password: later-password, token: null")))
	a.configure("show_values = true")
	a.Write("provider.tf", strings.Replace(a.Read("provider.tf"), "kapp {", "kapp {\ndiff_output_file = \"diff.txt\"\n", 1))
	a.kubectl("create", "secret", "generic", "login", "--from-literal=password="+earlier, "--from-literal=token="+earlier)
	before := a.get("secret/login").Content()

	said := a.converge()
	login := a.get("secret/login")
	assert.Equal(t, map[string]any{"password": base64.StdEncoding.EncodeToString([]byte("later-password"))}, login["data"])
	metadata, err := json.Marshal([]any{login["metadata"], a.get("configmap/app")})
	require.NoError(t, err)
	said += string(metadata) + a.Read("terraform.tfstate") + a.Read("diff.txt")

	a.Write("main.tf", a.resource("app", "app", fmt.Sprintf("config_yaml_wo = %q\nconfig_yaml_wo_version = 1", asPatch(secret("password: third-password")))))
	said += a.converge()
	assert.Equal(t, before.Get("data", "token"), a.get("secret/login").Get("data", "token"))
	assert.Len(t, strings.Fields(a.kubectl("get", "secrets", "-o", "name")), 2)

	said += a.Read("terraform.tfstate") + a.Destroy()
	assert.NotContains(t, said, earlier)
	assert.NotContains(t, said, before.Text("data", "token"))
	assert.Equal(t, before, a.get("secret/login").Content())
	assert.Equal(t, []string{"secret/login"}, a.leftovers())
}

func TestKappPatchWaitsForItsObject(t *testing.T) {
	a := newApp(t, asPatch(custom("Widget", "w", "routes: [{host: b, to: ours}], parts: [{name: b}]")), asPatch(configMap("late", "a: ours")), deployment("maker", "", ""))
	apply := a.Start("apply", "-auto-approve")
	a.eventually("what would make the objects is deployed", func() bool { return a.get("deployment/maker") != nil })
	assert.Nil(t, a.get("configmap/late"))

	const schema = `properties: {spec: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {routes: {type: array,
	  x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [host], items: {type: object, required: [host], properties: {host: {type: string}, to: {type: string}}}}}}}`
	a.kubectlApply(strings.Replace(crd("Widget", "Namespaced"), "x-kubernetes-preserve-unknown-fields: true", strings.ReplaceAll(schema, "\t", ""), 1), configMap("late", "b: theirs"))
	a.eventually("the widget is made", func() bool {
		_, err := a.cluster.Run(t, "kubectl", a.yaml(custom("Widget", "w", "routes: [{host: a}, {host: b, to: old}], parts: [{name: a}]")), "-n", a.ns, "create", "-f", "-")
		return err == nil
	})
	out, err := apply.Wait()
	require.NoError(t, err, out)
	assert.Contains(t, out, "Objects to patch do not exist yet")
	spec := func() string {
		text, err := json.Marshal(a.getCustom("Widget", "w")["spec"])
		require.NoError(t, err)
		return string(text)
	}
	assert.JSONEq(t, `{"routes": [{"host": "a"}, {"host": "b", "to": "ours"}], "parts": [{"name": "a"}, {"name": "b"}]}`, spec())
	assert.Equal(t, map[string]any{"a": "ours", "b": "theirs"}, a.dataOf("late"))
	a.RequireEmptyPlan()

	a.kubectl("delete", "configmap/late")
	a.Destroy()
	assert.Nil(t, a.get("configmap/late"))
	assert.JSONEq(t, `{"routes": [{"host": "a"}, {"host": "b", "to": "old"}], "parts": [{"name": "a"}]}`, spec())
}

func TestKappPatchesOutlastFailuresAndALostState(t *testing.T) {
	first := asPatch(configMap("first", "a: ours"))
	a := newApp(t, first)
	a.kubectlApply(configMap("first", "a: old"), configMap("second", "a: old"), deployment("web", "", ""))
	a.Apply()

	a.manifests(first, containerPatch("imagePullPolicy: Sometimes"), asPatch(configMap("second", "a: ours")))
	assert.Contains(t, a.failApply(), "Nothing was changed")

	failing := []string{asPatch(configMap("first", "a: newer, b: newer")), asPatch(configMap("second", "a: ours")), containerPatch("image: " + cluster.ImageInvalid)}
	a.manifests(failing...)
	a.configure("rollback_on_failure = true")
	assert.Contains(t, a.failApply(), "Deployment/web")
	assert.Equal(t, map[string]any{"a": "ours"}, a.dataOf("first"))
	assert.Equal(t, map[string]any{"a": "old"}, a.dataOf("second"))
	assert.Equal(t, "nginx", a.field("deployment/web", ".spec.template.spec.containers[0].image"))

	a.configure("")
	a.failApply()
	assert.Equal(t, map[string]any{"a": "ours"}, a.dataOf("second"))

	a.Remove("terraform.tfstate")
	a.manifests(first)
	a.Write("import.tf", fmt.Sprintf("import {\nto = carvel_kapp.app\nid = \"%s/app\"\n}\n", a.ns))
	assert.Contains(t, a.converge(), `"ConfigMap/second" = "patched, and not in state" -> null`)
	assert.Equal(t, map[string]any{"a": "ours"}, a.dataOf("first"))
	assert.Equal(t, map[string]any{"a": "old"}, a.dataOf("second"))
	assert.Equal(t, "nginx", a.field("deployment/web", ".spec.template.spec.containers[0].image"))
	a.Destroy()
	assert.Equal(t, map[string]any{"a": "old"}, a.dataOf("first"))
}

func TestKappPatchBecomesAWholeManifestAndTheReverse(t *testing.T) {
	a := newApp(t, configMap("ours", "a: whole, b: whole"), asPatch(configMap("theirs", "a: patch")))
	a.kubectlApply(configMap("theirs", "a: old"))
	a.Apply()

	a.manifests(asPatch(configMap("ours", "a: patch")), configMap("theirs", "a: whole"))
	assert.Contains(t, a.failApply(), "set adopt = true")
	a.configure("adopt = true")
	a.converge()
	assert.Equal(t, map[string]any{"a": "patch", "b": "whole"}, a.dataOf("ours"))
	assert.Equal(t, map[string]any{"a": "whole"}, a.dataOf("theirs"))
	assert.NotContains(t, a.get("configmap/theirs").Annotations(), object.Patched)

	a.Destroy()
	assert.Equal(t, map[string]any{"a": "whole", "b": "whole"}, a.dataOf("ours"))
	assert.Equal(t, []string{"configmap/ours"}, a.leftovers())
}

func TestKappPatchesThatRace(t *testing.T) {
	a := newApp(t)
	a.kubectl("create", "secret", "generic", "shared", "--from-literal=contested=old")
	before := a.get("secret/shared").Content()
	const manifest = "{apiVersion: v1, kind: Secret, metadata: {name: shared}, stringData: {'${count.index < 2 ? \"contested\" : count.index}': v${count.index}}}"
	a.Write("main.tf", fmt.Sprintf("resource \"carvel_kapp\" \"app\" {\ncount = 6\napp = \"app${count.index}\"\nnamespace = %q\nconfig_yaml = <<-EOT\n%s\nEOT\n}\n", a.ns, asPatch(manifest)))

	assert.Equal(t, 1, strings.Count(a.failApply(), "patches data.contested to another value"))
	assert.Len(t, a.get("secret/shared").Map("data"), 5)
	a.Destroy()
	assert.Equal(t, before, a.get("secret/shared").Content())
	assert.Equal(t, "secret/shared", strings.TrimSpace(a.kubectl("get", "secrets", "-o", "name")))
}
