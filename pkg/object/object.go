// Package object is the provider's vocabulary: Kubernetes objects as JSON values, and their names.
package object

import (
	"slices"

	ctlres "carvel.dev/kapp/pkg/kapp/resources"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Object is a manifest or a live object. Its getters copy nothing and accept nil.
type Object map[string]any

// Get returns the value under the keys, or nil.
func (o Object) Get(keys ...string) any {
	var value any = map[string]any(o)
	for _, key := range keys {
		parent, _ := value.(map[string]any)
		value = parent[key]
	}
	return value
}

// Map returns the map under the keys, or nil.
func (o Object) Map(keys ...string) Object {
	value, _ := o.Get(keys...).(map[string]any)
	return value
}

// Text returns the string under the keys, or "".
func (o Object) Text(keys ...string) string {
	value, _ := o.Get(keys...).(string)
	return value
}

// Int returns the whole number under the keys.
func (o Object) Int(keys ...string) (int64, bool) {
	value, ok := o.Get(keys...).(int64)
	return value, ok
}

// Maps returns the maps in the list under the keys.
func (o Object) Maps(keys ...string) []Object {
	list, _ := o.Get(keys...).([]any)
	maps := make([]Object, 0, len(list))
	for _, item := range list {
		if m, ok := item.(map[string]any); ok {
			maps = append(maps, m)
		}
	}
	return maps
}

// WithItems returns the object, after its items if it is a list.
func (o Object) WithItems() []Object { return append(o.Maps("items"), o) }

// Has reports whether the map has the key, even with an empty value.
func (o Object) Has(key string) bool {
	_, found := o[key]
	return found
}

// Ensure returns the map under the keys, creating it and its parents as needed.
func (o Object) Ensure(keys ...string) Object {
	for _, key := range keys {
		child := o.Map(key)
		if child == nil {
			child = Object{}
			o[key] = map[string]any(child)
		}
		o = child
	}
	return o
}

// APIVersion returns "group/version", or the version alone for the core group.
func (o Object) APIVersion() string { return o.Text("apiVersion") }

// Kind returns the kind.
func (o Object) Kind() string { return o.Text("kind") }

// Name returns the name.
func (o Object) Name() string { return o.Text("metadata", "name") }

// Namespace returns the namespace, if there is one.
func (o Object) Namespace() string { return o.Text("metadata", "namespace") }

// UID returns the UID of a live object.
func (o Object) UID() string { return o.Text("metadata", "uid") }

// ResourceVersion returns the resource version of a live object.
func (o Object) ResourceVersion() string { return o.Text("metadata", "resourceVersion") }

// Labels returns the labels, or nil.
func (o Object) Labels() Object { return o.Map("metadata", "labels") }

// Annotations returns the annotations, or nil.
func (o Object) Annotations() Object { return o.Map("metadata", "annotations") }

// Owners returns the owner references.
func (o Object) Owners() []Object { return o.Maps("metadata", "ownerReferences") }

// OwnedOnlyBy reports whether the object has owners, and all of them are among the UIDs.
// The garbage collector deletes it once those are gone.
func (o Object) OwnedOnlyBy(uids map[string]bool) bool {
	owners := o.Owners()
	return len(owners) > 0 && !slices.ContainsFunc(owners, func(owner Object) bool { return !uids[owner.Text("uid")] })
}

// Terminating reports whether the object's deletion has begun.
func (o Object) Terminating() bool { return o.Get("metadata", "deletionTimestamp") != nil }

// Finalizers returns the finalizers.
func (o Object) Finalizers() []string {
	finalizers, _, _ := unstructured.NestedStringSlice(o, "metadata", "finalizers")
	return finalizers
}

// Condition returns the status condition of a type, or nil.
func (o Object) Condition(conditionType string) Object {
	for _, condition := range o.Maps("status", "conditions") {
		if condition.Text("type") == conditionType {
			return condition
		}
	}
	return nil
}

// GVK returns the group, version and kind.
func (o Object) GVK() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(o.APIVersion(), o.Kind())
}

// GroupKind returns the group and kind.
func (o Object) GroupKind() schema.GroupKind { return o.GVK().GroupKind() }

// ID returns what identifies the object in a cluster.
func (o Object) ID() ID {
	return ID{GroupKind: o.GroupKind(), Namespace: o.Namespace(), Name: o.Name()}
}

// Copy returns a deep copy. A CRD's schemas are shared: they are huge, and nothing edits them in place.
func (o Object) Copy() Object {
	if o.GroupKind() != CRD {
		return runtime.DeepCopyJSON(o)
	}
	copied := Object(runtime.DeepCopyJSON(o.Outline()))
	versions := copied.Maps("spec", "versions")
	for i, version := range o.Maps("spec", "versions") {
		if version.Has("schema") {
			versions[i]["schema"] = version["schema"]
		}
	}
	return copied
}

// Resource wraps the object for kapp's packages, whose edits then show in it.
func (o Object) Resource() ctlres.Resource {
	return ctlres.NewResourceUnstructured(unstructured.Unstructured{Object: o}, ctlres.ResourceType{})
}
