package object

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kinds that have rules of their own.
var (
	CRD                   = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	ConfigMap             = schema.GroupKind{Kind: "ConfigMap"}
	CronJob               = schema.GroupKind{Group: "batch", Kind: "CronJob"}
	DaemonSet             = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	Deployment            = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	Endpoints             = schema.GroupKind{Kind: "Endpoints"}
	Ingress               = schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}
	Job                   = schema.GroupKind{Group: "batch", Kind: "Job"}
	Namespace             = schema.GroupKind{Kind: "Namespace"}
	PersistentVolume      = schema.GroupKind{Kind: "PersistentVolume"}
	PersistentVolumeClaim = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	Pod                   = schema.GroupKind{Kind: "Pod"}
	ReplicaSet            = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	ReplicationController = schema.GroupKind{Kind: "ReplicationController"}
	Secret                = schema.GroupKind{Kind: "Secret"}
	Service               = schema.GroupKind{Kind: "Service"}
	ServiceAccount        = schema.GroupKind{Kind: "ServiceAccount"}
	StatefulSet           = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
)

// IsWorkload reports whether objects of the kind run pods.
func IsWorkload(kind schema.GroupKind) bool {
	switch kind {
	case Deployment, StatefulSet, DaemonSet, ReplicaSet, ReplicationController, Job, CronJob, Pod:
		return true
	}
	return false
}

// Rolls reports whether objects of the kind replace their pods when the pod template changes.
func Rolls(kind schema.GroupKind) bool {
	return kind == Deployment || kind == StatefulSet || kind == DaemonSet
}

// PodTemplate returns what a workload makes its pods from, or nil. A Pod is its own.
func (o Object) PodTemplate() Object {
	switch kind := o.GroupKind(); {
	case kind == Pod:
		return o
	case kind == CronJob:
		return o.Map("spec", "jobTemplate", "spec", "template")
	case IsWorkload(kind):
		return o.Map("spec", "template")
	}
	return nil
}

// Containers returns the containers of a pod's spec, init containers first.
func (o Object) Containers() []Object {
	return append(o.Maps("initContainers"), o.Maps("containers")...)
}

// PodLabels returns the labels that a workload gives its pods, or nil.
func (o Object) PodLabels() Object { return o.PodTemplate().Labels() }

// builtIn lists Kubernetes' own groups with their cluster-scoped kinds, as a plan cannot ask a cluster.
var builtIn = map[string][]string{
	"": {"Namespace", "Node", "PersistentVolume"},
	"admissionregistration.k8s.io": {
		"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
		"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
	},
	"apiextensions.k8s.io":         {"CustomResourceDefinition"},
	"apiregistration.k8s.io":       {"APIService"},
	"apps":                         nil,
	"autoscaling":                  nil,
	"batch":                        nil,
	"certificates.k8s.io":          {"CertificateSigningRequest", "ClusterTrustBundle"},
	"coordination.k8s.io":          nil,
	"discovery.k8s.io":             nil,
	"events.k8s.io":                nil,
	"extensions":                   nil,
	"flowcontrol.apiserver.k8s.io": {"FlowSchema", "PriorityLevelConfiguration"},
	"networking.k8s.io":            {"IPAddress", "IngressClass", "ServiceCIDR"},
	"node.k8s.io":                  {"RuntimeClass"},
	"policy":                       {"PodSecurityPolicy"},
	"rbac.authorization.k8s.io":    {"ClusterRole", "ClusterRoleBinding"},
	"resource.k8s.io":              {"DeviceClass", "ResourceSlice"},
	"scheduling.k8s.io":            {"PriorityClass"},
	"storage.k8s.io":               {"CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"},
}

// BuiltIn reports whether the kind's group is Kubernetes' own, which no CRD can add to later.
func BuiltIn(kind schema.GroupKind) bool {
	_, found := builtIn[kind.Group]
	return found
}

// BuiltInClusterScoped reports whether the kind is one of Kubernetes' own that has no namespace.
func BuiltInClusterScoped(kind schema.GroupKind) bool {
	return slices.Contains(builtIn[kind.Group], kind.Kind)
}
