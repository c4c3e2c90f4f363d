package acceptance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
)

func TestKappPrunesAWebhookThatIsDownAndInTheWay(t *testing.T) {
	// The API server does not trust its certificate.
	server := httptest.NewTLSServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	guard := fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: NS},
  webhooks: [{name: down.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: %q},
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}},
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [services], operations: [CREATE]}]}]}`, server.URL)
	a := newApp(t, guard)
	a.configure(`timeouts { update = "30s" }`)
	a.Apply()
	a.manifests(service("web", ""))
	a.converge()
	assert.NotNil(t, a.get("service/web"))
}

func TestKappLeavesTheOldReleaseWholeWhenItsSuccessorIsRefused(t *testing.T) {
	a := newApp(t, deployment("NS", "", ""))
	a.Apply()
	start := time.Now()
	a.manifests(deployment("NS", "", ""), configMap("settings", ""), withMetadata(configMap("lost", ""), "namespace: NS-nowhere"))
	out := a.failApply()
	assert.Regexp(t, "Nothing was changed.*lost: namespaces .* not found", out)
	assert.Equal(t, 1, strings.Count(out, "not found"), "the plan says nothing")

	a.webhook("Validating", func(r *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		return denial(http.StatusForbidden, "resource Deployment/"+r.Namespace+"/"+r.Name+" was blocked")
	})
	a.manifests(deployment("renamed", "", ""))
	assert.Contains(t, a.failApply(), "was blocked")
	assert.Empty(t, a.writesSince(start))
}

func TestKappWritesAFieldThatItsOwnOperatorAddsToACRD(t *testing.T) {
	a := newApp(t)
	operate := func(version, fields, spec string) {
		a.manifests(deployment("operator", "", "image: "+version+","), custom("Widget", "w", spec))
		apply := a.Start("apply", "-auto-approve")
		a.eventually("the operator is written", func() bool {
			return a.get("deployment/operator") != nil && a.field("deployment/operator", ".spec.template.spec.containers[0].image") == version
		})
		schema := "properties: {spec: {type: object, properties: {" + fields + "}}}"
		a.kubectlApply(strings.Replace(crd("Widget", "Namespaced"), "x-kubernetes-preserve-unknown-fields: true", schema, 1))
		out, err := apply.Wait()
		require.NoError(t, err, out)
	}
	operate("one", "size: {type: string}", "size: large")
	operate("two", "size: {type: string}, colour: {type: string}", "size: large, colour: red")
	assert.Equal(t, "red", a.getCustom("Widget", "w").Text("spec", "colour"))
}
