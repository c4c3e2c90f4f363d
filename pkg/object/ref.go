package object

import (
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Type is a kind at one API version, with what it takes to address it. It is stored in state.
type Type struct {
	Group      string `json:"group,omitempty"`
	Version    string `json:"version"`
	Kind       string `json:"kind"`
	Resource   string `json:"resource"`
	Namespaced bool   `json:"namespaced,omitempty"`
}

// Types that every cluster serves.
var (
	Claims      = Type{Version: "v1", Kind: "PersistentVolumeClaim", Resource: "persistentvolumeclaims", Namespaced: true}
	ConfigMaps  = Type{Version: "v1", Kind: "ConfigMap", Resource: "configmaps", Namespaced: true}
	Events      = Type{Version: "v1", Kind: "Event", Resource: "events", Namespaced: true}
	Namespaces  = Type{Version: "v1", Kind: "Namespace", Resource: "namespaces"}
	Pods        = Type{Version: "v1", Kind: "Pod", Resource: "pods", Namespaced: true}
	ReplicaSets = Type{Group: "apps", Version: "v1", Kind: "ReplicaSet", Resource: "replicasets", Namespaced: true}
	Secrets     = Type{Version: "v1", Kind: "Secret", Resource: "secrets", Namespaced: true}
	CRDs        = Type{Group: CRD.Group, Version: "v1", Kind: CRD.Kind, Resource: "customresourcedefinitions"}
)

// DefinedBy returns the types that a CRD serves.
func DefinedBy(crd Object) []Type {
	var types []Type
	for _, version := range crd.Maps("spec", "versions") {
		if version["served"] == true {
			types = append(types, Type{
				Group:      crd.Text("spec", "group"),
				Version:    version.Text("name"),
				Kind:       crd.Text("spec", "names", "kind"),
				Resource:   crd.Text("spec", "names", "plural"),
				Namespaced: crd.Text("spec", "scope") == "Namespaced",
			})
		}
	}
	return types
}

// GVK returns the group, version and kind.
func (t Type) GVK() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: t.Group, Version: t.Version, Kind: t.Kind}
}

// GroupKind returns the group and kind.
func (t Type) GroupKind() schema.GroupKind { return t.GVK().GroupKind() }

// APIVersion returns the version as objects give it.
func (t Type) APIVersion() string { return t.GVK().GroupVersion().String() }

// CRDName returns the name that the type's CRD has, if there is one.
func (t Type) CRDName() string { return t.Resource + "." + t.Group }

// Ref returns the address of one object of the type.
func (t Type) Ref(namespace, name string) Ref {
	if !t.Namespaced {
		namespace = ""
	}
	return Ref{Type: t, Namespace: namespace, Name: name}
}

// Ref is the address of an object, or with no name, of a collection.
type Ref struct {
	Type
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// ID returns what identifies the object at the address.
func (r Ref) ID() ID {
	return ID{GroupKind: r.GroupKind(), Namespace: r.Namespace, Name: r.Name}
}

func (r Ref) String() string { return r.ID().String() }

// Label is a label's key and value.
type Label struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Selector selects objects that have the label.
func (l Label) Selector() string { return labels.Set{l.Key: l.Value}.String() }

// On reports whether the labels include this one.
func (l Label) On(labels Object) bool { return labels[l.Key] == l.Value }
