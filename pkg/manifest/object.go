package manifest

import "github.com/carvel-dev/terraform-provider-carvel/pkg/object"

const kappGroup = "kapp.k14s.io"

// Object is one Kubernetes object, or one kapp Config document.
type Object struct {
	// Content holds the JSON types of unstructured.Unstructured. A whole
	// number is an int64 wherever it fits. No part of it is shared.
	Content object.Object
	// Place is "file:line".
	Place string
}

// IsKappConfig reports whether the document configures kapp. It is then not
// sent to a cluster, and needs no name.
func (o Object) IsKappConfig() bool { return o.Content.GroupKind().Group == kappGroup }
