package plan

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// everyNamespaceHas names what Kubernetes, its distributions and service meshes put into each namespace.
var everyNamespaceHas = map[schema.GroupKind][]string{
	object.ServiceAccount:   {"default"},
	object.ConfigMap:        {"kube-root-ca.crt", "istio-ca-root-cert", "istio-ca-crl", "openshift-service-ca.crt"},
	{Kind: "ResourceQuota"}: {"gke-resource-quotas"},
}

var lease = schema.GroupKind{Group: "coordination.k8s.io", Kind: "Lease"}

// isDispensable reports whether an object in a Namespace is no reason to keep that: it is the app's own
// bookkeeping, or Kubernetes or a controller makes it again by itself. Whatever is not listed here is a reason.
func (cs *ChangeSet) isDispensable(obj object.Object) bool {
	kind, annotations := obj.GroupKind(), obj.Annotations()
	switch {
	case slices.Contains(everyNamespaceHas[kind], obj.Name()), cs.Record != nil && cs.Record.Covers(obj):
		return true
	case bundle.IsHook(obj) && !outlivesRelease(kind) && !obj.Labels().Has(object.AppLabel) && obj.Deployed():
		// A delete hook of this destroy.
		return true
	case obj.Deployed() || obj.Labels().Has(object.OrphanedLabel) || isKept(obj):
		return false
	case kind == lease, kind == object.ConfigMap && annotations.Has("control-plane.alpha.kubernetes.io/leader"):
		return true
	case kind == object.Endpoints:
		return merge.ByControllers(obj)
	case kind == object.Secret:
		return annotations.Has("kubernetes.io/service-account.name") || isOperatorsCertificate(obj)
	}
	return false
}

var (
	certificateKey  = regexp.MustCompile(`(?i)^(ca|cert|key|.+\.(crt|key|pem))$`)
	servingName     = regexp.MustCompile(`webhook|admission|serving`)
	certificateName = regexp.MustCompile(`(^|-)(certs?|tls)($|-)`)
)

// isOperatorsCertificate reports whether a Secret is one with which a controller serves, and which it makes anew
// when it starts. One that holds a key to data, or that cert-manager issued for a site or as a root, is not.
func isOperatorsCertificate(secret object.Object) bool {
	for key := range secret.Map("data") {
		if !certificateKey.MatchString(key) {
			return false
		}
	}
	issued := secret.Annotations().Has("cert-manager.io/certificate-name")
	return merge.ByControllers(secret) && (servingName.MatchString(secret.Name()) || !issued && certificateName.MatchString(secret.Name()))
}
