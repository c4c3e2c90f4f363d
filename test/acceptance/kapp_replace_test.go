package acceptance

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKappReplacesNothingWithWhatCannotBeCreated(t *testing.T) {
	manifest := func(data string) string {
		return annotated(configMap("settings", data), "kapp.k14s.io/update-strategy: fallback-on-replace")
	}
	a := newApp(t, manifest("a: good"))
	a.cluster.Needs(t, 30, "admission policies")
	a.kubectlApply(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: NS}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps], resourceNames: [settings]}]},
  validations: [{expression: "object.data.a != 'bad'"}]}}`,
		`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: NS}, spec: {policyName: NS,
  validationActions: [Deny], matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}}}}}`)
	a.Apply()
	uid := a.get("configmap/settings").UID()
	a.eventually("the policy is in force", func() bool {
		_, err := a.cluster.Run(t, "kubectl", "", "-n", a.ns, "patch", "configmap/settings", "--dry-run=server", "-p", `{"data":{"a":"bad"}}`)
		if err != nil {
			require.ErrorContains(t, err, "denied request")
		}
		return err != nil
	})
	keyTwice := strings.Replace(manifest("a: good"), " data:", " binaryData: {a: YQ==}, data:", 1)
	for invalid, want := range map[string]string{manifest("a: bad"): "denied request", keyTwice: "duplicate of key"} {
		a.manifests(invalid)
		assert.Contains(t, a.failApply(), want)
		assert.Equal(t, uid, a.get("configmap/settings").UID())
	}
}

func TestKappReplacesNothingWithWhatIsMalformedOrForbidden(t *testing.T) {
	const always = "kapp.k14s.io/update-strategy: always-replace"
	manifests := func(port, podSpec string) []string {
		return []string{
			annotated(configMap("settings", "port: "+port), always),
			annotated("{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {"+podSpec+" containers: [{name: main, image: one}]}}", always),
		}
	}
	a := newApp(t, manifests(`"80"`, "")...)
	a.Apply()
	a.manifests(manifests("81", "")...)
	assert.Contains(t, a.failApply(), "data.port must be text")
	// Only the server knows that it lacks this field.
	a.manifests(manifests(`"80"`, "gpuSharing: true,")...)
	assert.Contains(t, a.failApply(), `unknown field "spec.gpuSharing"`)
	a.manifests(manifests(`"80"`, "serviceAccountName: typo,")...)
	assert.Contains(t, a.failApply(), "forbidden")
	assert.Empty(t, a.order("delete"))
}

func TestKappDoesNotReplaceACRDThatHasObjects(t *testing.T) {
	a := newApp(t, crd("Widget", "Namespaced"))
	a.configure(`deploy { raw_options = ["--apply-default-update-strategy=fallback-on-replace"] }`)
	a.Apply()
	a.kubectlApply(custom("Widget", "theirs", ""))
	a.manifests(strings.Replace(crd("Widget", "Namespaced"), "name: v1,", "name: v2,", 1))
	assert.Contains(t, a.failApply(), "would replace it, but it holds Widget/theirs")
	assert.NotNil(t, a.getCustom("Widget", "theirs"))
}

func TestKappKeepsOthersKeysInASecretThatItReplaces(t *testing.T) {
	manifest := func(value string) string {
		return annotated("{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {ours: "+value+"}}", "kapp.k14s.io/update-strategy: always-replace")
	}
	a := newApp(t, manifest("a"))
	a.Apply()
	uid := a.get("secret/login").UID()
	a.asController("secret/login", `{"stringData":{"theirs":"c"}}`)
	a.manifests(manifest("b"))
	a.converge()
	assert.NotEqual(t, uid, a.get("secret/login").UID())
	assert.Equal(t, map[string]any{"ours": "Yg==", "theirs": "Yw=="}, a.get("secret/login")["data"])

	a.asController("secret/login", `{"metadata":{"labels":{"seen":"yes"}}}`)
	a.manifests(manifest("a"))
	a.converge()
	assert.Equal(t, map[string]any{"ours": "YQ==", "theirs": "Yw=="}, a.get("secret/login")["data"], "and at the next replacement")
}
