package acceptance

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// webhook serves admission for the app's namespace, and returns once the API server calls it.
// A nil answer drops the connection, as a webhook that is still starting does.
func (a *app) webhook(kind string, answer func(*admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse) {
	var called atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if !assert.NoError(a.t, json.NewDecoder(r.Body).Decode(&review)) {
			return
		}
		called.Store(true)
		review.Response = &admissionv1.AdmissionResponse{Allowed: true}
		if review.Request.Name != "probe" {
			if review.Response = answer(review.Request); review.Response == nil {
				panic(http.ErrAbortHandler)
			}
		}
		review.Response.UID = review.Request.UID
		assert.NoError(a.t, json.NewEncoder(w).Encode(review))
	}))
	a.t.Cleanup(server.Close)
	bundle := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	a.kubectlApply(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: %sWebhookConfiguration, metadata: {name: NS},
  webhooks: [{name: test.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %s},
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}}, rules: [
    {apiGroups: [NS.example.com], apiVersions: [v1], resources: ["*"], operations: [CREATE, UPDATE]},
    {apiGroups: ["", apps], apiVersions: [v1], resources: [secrets, deployments], operations: [CREATE, UPDATE]}]}]}`, kind, server.URL, bundle))
	a.eventually("the webhook is called", func() bool {
		a.kubectl("create", "secret", "generic", "probe", "--dry-run=server")
		return called.Load()
	})
}

func denial(code int32, message string) *admissionv1.AdmissionResponse {
	return &admissionv1.AdmissionResponse{Result: &metav1.Status{Code: code, Message: message}}
}

func TestKappRetriesAWebhookThatIsStarting(t *testing.T) {
	a := newApp(t, crd("Widget", "Namespaced"), custom("Widget", "w", "size: 1"))
	var calls, denials atomic.Int32
	a.webhook("Validating", func(request *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		switch {
		case denials.Load() == 0 && (*request.DryRun || calls.Add(1) < 3):
			return nil
		case denials.Load() > 0:
			denials.Add(1)
			return denial(http.StatusInternalServerError, "widgets this size are not allowed")
		}
		return &admissionv1.AdmissionResponse{Allowed: true}
	})
	a.converge()
	assert.GreaterOrEqual(t, calls.Load(), int32(3))

	denials.Store(1)
	a.manifests(crd("Widget", "Namespaced"), custom("Widget", "w", "size: 2"))
	assert.Contains(t, a.failApply(), "widgets this size are not allowed")
	// It is asked once by the plan, and once by the apply.
	assert.Equal(t, int32(1+2), denials.Load(), "a denial is not retried, whatever its code")
}

func TestKappSeesNoDriftInWhatAWebhookAdds(t *testing.T) {
	a := newApp(t, deployment("web", "", "image: one,"))
	a.webhook("Mutating", func(r *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
		response := &admissionv1.AdmissionResponse{Allowed: true}
		if r.Operation == admissionv1.Create {
			response.PatchType, response.Patch = new(admissionv1.PatchTypeJSONPatch), []byte(`[
  {"op": "add", "path": "/metadata/labels/injected", "value": "yes"},
  {"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "mirror/one"},
  {"op": "add", "path": "/spec/template/spec/containers/-", "value": {"name": "sidecar", "image": "proxy"}}]`)
		}
		return response
	})
	a.converge()
	a.asController("deployment/web", `{"metadata":{"annotations":{"seen":"yes"}}}`)
	a.RequireEmptyPlan()
	a.manifests(deployment("web", "", "image: two,"))
	a.converge()
	assert.Equal(t, "yes", a.get("deployment/web").Labels()["injected"])
	assert.Equal(t, "main sidecar", a.field("deployment/web", ".spec.template.spec.containers[*].name"))
}
