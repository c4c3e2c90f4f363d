package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// PublicDigest names a large value that is not secret.
func PublicDigest(value any) string {
	sum := sha256.Sum256(object.Encode(value))
	return "(sha256:" + hex.EncodeToString(sum[:8]) + ")"
}

// Fold replaces a CRD's schemas by their digests, and returns any other object as it is.
func Fold(obj object.Object) object.Object {
	folded := obj.Outline()
	for i, schema := range obj.Schemas() {
		version := folded.Maps("spec", "versions")[i]
		if _, isMap := schema.(map[string]any); isMap {
			version["schema"] = PublicDigest(schema)
		} else if schema != nil {
			version["schema"] = schema
		}
	}
	return folded
}

// View returns the part of an object that fingerprints are taken of. It shares memory with the object.
func View(obj object.Object) object.Object {
	view := Fold(obj.Content())
	delete(view.Map("metadata"), "name")
	delete(view.Map("metadata"), "namespace")
	return view
}

// LiveView is View for an object in the cluster.
func (l *Ledger) LiveView(live object.Object) object.Object {
	view := View(live)
	// Every Deployment gains this, and leaving it out spares a closer look at each.
	delete(view.Annotations(), "deployment.kubernetes.io/revision")
	if len(view.Annotations()) == 0 {
		delete(view.Map("metadata"), "annotations")
	}
	// The kapp program adds the label to selectors where the provider does not.
	if selector := view.Map("spec", "selector"); view.GroupKind() == object.Service && l.Label.On(selector) {
		spec := maps.Clone(view.Map("spec"))
		selector = maps.Clone(selector)
		delete(selector, l.Label.Key)
		spec["selector"], view["spec"] = map[string]any(selector), map[string]any(spec)
	}
	return view
}
