package cluster

import (
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// usualKinds are what a current cluster is likely to serve. Reads of them can go out beside discovery, and
// not a round trip after it. That saves 5% of destroying the guestbook, and over 10% of creating it.
// Only speed depends on this being right or complete.
var usualKinds = map[string]string{
	"v1": "ConfigMap Endpoints LimitRange Namespace Node PersistentVolume PersistentVolumeClaim Pod PodTemplate " +
		"ReplicationController ResourceQuota Secret Service ServiceAccount",
	"admissionregistration.k8s.io/v1": "MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding " +
		"ValidatingWebhookConfiguration",
	"apiextensions.k8s.io/v1":         "CustomResourceDefinition",
	"apiregistration.k8s.io/v1":       "APIService",
	"apps/v1":                         "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet",
	"autoscaling/v2":                  "HorizontalPodAutoscaler",
	"batch/v1":                        "CronJob Job",
	"certificates.k8s.io/v1":          "CertificateSigningRequest",
	"coordination.k8s.io/v1":          "Lease",
	"discovery.k8s.io/v1":             "EndpointSlice",
	"flowcontrol.apiserver.k8s.io/v1": "FlowSchema PriorityLevelConfiguration",
	"networking.k8s.io/v1":            "IPAddress Ingress IngressClass NetworkPolicy ServiceCIDR",
	"node.k8s.io/v1":                  "RuntimeClass",
	"policy/v1":                       "PodDisruptionBudget",
	"rbac.authorization.k8s.io/v1":    "ClusterRole ClusterRoleBinding Role RoleBinding",
	"resource.k8s.io/v1":              "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice",
	"scheduling.k8s.io/v1":            "PriorityClass",
	"storage.k8s.io/v1":               "CSIDriver CSINode CSIStorageCapacity StorageClass VolumeAttachment VolumeAttributesClass",
}

var usualTypes = sync.OnceValue(func() (types []object.Type) {
	for version, kinds := range usualKinds {
		for kind := range strings.FieldsSeq(kinds) {
			gvk := schema.FromAPIVersionAndKind(version, kind)
			plural, _ := meta.UnsafeGuessKindToResource(gvk)
			types = append(types, object.Type{
				Group: gvk.Group, Version: gvk.Version, Kind: kind, Resource: plural.Resource,
				Namespaced: !object.BuiltInClusterScoped(gvk.GroupKind()),
			})
		}
	}
	return types
})

// Usual returns the type that a cluster is likely to serve the kind as, if it is one of Kubernetes' own.
func Usual(kind schema.GroupKind) (object.Type, bool) {
	for _, t := range usualTypes() {
		if t.Kind == kind.Kind && t.Group == kind.Group {
			return t, true
		}
	}
	return object.Type{}, false
}
