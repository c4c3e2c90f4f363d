package acceptance

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

// These examples install CRDs and webhooks under fixed names, none of them the same.
// No operator runs on the local cluster, so each test plays that part.
func TestExamplesWithCustomResources(t *testing.T) {
	t.Parallel()
	c := harness.PrivateCluster(t)
	for name, test := range map[string]func(*testing.T, *harness.Cluster){
		"cert-manager": exampleCertManager,
		"crossplane":   exampleCrossplane,
		"hcl-objects":  exampleHCLObjects,
		"openfaas":     exampleOpenFaaS,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

// exampleInstallCRD installs a CRD that accepts any content.
func exampleInstallCRD(t *testing.T, c *harness.Cluster, apiVersion, kind, scope string) {
	t.Helper()
	group, version, _ := strings.Cut(apiVersion, "/")
	plural := strings.ToLower(kind) + "s"
	c.KubectlApply(t, "default", fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  scope: %[5]s
  names: {plural: %[1]s, kind: %[4]s}
  versions:
  - name: %[3]s
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`, plural, group, version, kind, scope))
}

// exampleAwait returns once a running apply has made the object.
func exampleAwait(t *testing.T, c *harness.Cluster, apply *harness.Process, namespace, object string) {
	t.Helper()
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		_, err := c.Run(t, "kubectl", "", "get", "--namespace", namespace, object)
		assert.NoError(collect, err, apply.Output())
	}, 2*time.Minute, 200*time.Millisecond)
}

func exampleMarkReady(t *testing.T, c *harness.Cluster, namespace, object string) {
	t.Helper()
	c.Kubectl(t, "patch", "--namespace", namespace, object, "--subresource=status", "--type=merge",
		`--patch={"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`)
}

// exampleWebhook allows everything, once it has failed a few calls as a starting webhook does.
// It returns an overlay that sends a manifest's webhooks to it, and the count of what it allowed.
func exampleWebhook(t *testing.T) (overlay string, allowed *atomic.Int32) {
	var calls atomic.Int32
	allowed = new(atomic.Int32)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if calls.Add(1) <= 5 || json.NewDecoder(r.Body).Decode(&review) != nil {
			http.Error(w, "starting", http.StatusServiceUnavailable)
			return
		}
		allowed.Add(1)
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		assert.NoError(t, json.NewEncoder(w).Encode(review))
	}))
	t.Cleanup(server.Close)
	clientConfig, err := json.Marshal(map[string]any{
		"url":      server.URL,
		"caBundle": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
	})
	require.NoError(t, err)
	return `#@ load("@ytt:overlay", "overlay")
#@overlay/match by=overlay.subset({"apiVersion": "admissionregistration.k8s.io/v1"}), expects=2
---
webhooks:
#@overlay/match by=overlay.all
-
  #@overlay/replace
  clientConfig: ` + string(clientConfig), allowed
}

// The second run also takes back the CRDs that the first left in place.
func exampleCertManager(t *testing.T, c *harness.Cluster) {
	t.Run("an outline of the release", func(t *testing.T) {
		outline, err := filepath.Abs("testdata/cert-manager.yml")
		require.NoError(t, err)
		exampleCertManagerFrom(t, c, outline)
	})
	t.Run("the published release", func(t *testing.T) {
		exampleCertManagerFrom(t, c, harness.Corpus(t, "cert-manager", "cert-manager.yaml"))
	})
}

func exampleCertManagerFrom(t *testing.T, c *harness.Cluster, manifest string) {
	w := exampleWorkspace(t, c, harness.Terraform, "cert-manager")
	overlay, allowed := exampleWebhook(t)
	w.Write("webhook.yml", overlay)
	w.Write("terraform.tfvars", fmt.Sprintf(`
manifest = %q
overlays = ["webhook.yml"]
email    = "admin@example.com"
domain   = "www.example.com"
`, manifest))

	apply := w.Start("apply", "-auto-approve")
	for _, issuer := range []string{"clusterissuer/letsencrypt-staging", "clusterissuer/letsencrypt-production"} {
		exampleAwait(t, c, apply, "web", issuer)
		exampleMarkReady(t, c, "web", issuer)
	}
	out, err := apply.Wait()
	require.NoError(t, err, out)
	assert.GreaterOrEqual(t, allowed.Load(), int32(3), "both issuers and the certificate went through the webhook")

	c.Kubectl(t, "patch", "--namespace=web", "secret/web-tls", "--field-manager=cert-manager-certificates-issuing",
		`--patch={"data": {"tls.crt": "Y3J0", "tls.key": "a2V5"}}`)
	w.RequireEmptyPlan()
	w.Apply("-var=issuer=letsencrypt-production")
	assert.Equal(t, "letsencrypt-production", exampleField(t, c, "web", "certificate/web", ".spec.issuerRef.name"))

	w.Destroy()
	assert.NotContains(t, c.Kubectl(t, "get", "namespaces,validatingwebhookconfigurations", "--output=name"), "cert-manager")
	assert.Empty(t, c.Kubectl(t, "get", "clusterissuers,certificates", "--all-namespaces", "--output=name"), "the CRDs stay, empty")
	assert.Equal(t, "a2V5", exampleField(t, c, "web", "secret/web-tls", `.data.tls\.key`))
}

func exampleOpenFaaS(t *testing.T, c *harness.Cluster) {
	w := harness.NewWorkspace(t, harness.OpenTofu)
	w.Copy(exampleRoot+"/openfaas", ".")
	w.Setenv("TF_VAR_cluster", fmt.Sprintf("{server = %q, ca_cert = %q, client_cert = %q, client_key = %q}",
		c.Config.Host, c.Config.CAData, c.Config.CertData, c.Config.KeyData))
	w.Apply()
	w.RequireEmptyPlan()

	plan := w.Plan(`-var=labels={"com.openfaas.scale.min" = "2"}`, `-var=limits={memory = "128Mi"}`)
	assert.Contains(t, harness.Unwrap(plan.Text), `+ labels = { + "com.openfaas.scale.min" = "2" } + limits = { + memory = "128Mi" }`)
	w.Apply(plan.File)
	assert.Equal(t, "128Mi", exampleField(t, c, "openfaas-fn", "functions.openfaas.com/nodeinfo", ".spec.limits.memory"))

	w.Destroy()
	assert.NotContains(t, c.Kubectl(t, "get", "crds,namespaces", "--output=name"), "openfaas")
}

func exampleHCLObjects(t *testing.T, c *harness.Cluster) {
	exampleInstallCRD(t, c, "cloud.google.com/v1", "BackendConfig", "Namespaced")
	w := exampleWorkspace(t, c, harness.Terraform, "hcl-objects")
	w.Apply()
	w.RequireEmptyPlan()

	assert.Contains(t, harness.Unwrap(w.Apply("-var=timeout_seconds=90", "-var=cdn=true")), "~ timeoutSec = 40 -> 90")
	assert.JSONEq(t, `{"timeoutSec": 90, "cdn": {"enabled": true}}`, exampleField(t, c, "default", "backendconfig/web", ".spec"))
}
