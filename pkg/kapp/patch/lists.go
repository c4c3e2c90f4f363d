package patch

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// shape is what is known of the type of one place in an object.
type shape struct {
	// builtIn has the tags of Kubernetes' own types, and schema is that of a CRD.
	builtIn strategicpatch.LookupPatchMeta
	schema  object.Object
	// managed holds the place's sets in managedFields. They name the keys of a kind whose CRD cannot be read.
	managed []object.Object
}

func (t Target) shape() (s shape) {
	if typed, err := scheme.Scheme.New(t.Live.GVK()); err == nil && object.BuiltIn(t.Live.GroupKind()) {
		s.builtIn, _ = strategicpatch.NewPatchMetaFromStruct(typed)
	}
	for _, version := range t.CRD.Maps("spec", "versions") {
		if version.Text("name") == t.Live.GVK().Version {
			s.schema = version.Map("schema", "openAPIV3Schema")
		}
	}
	for _, entry := range t.Live.Maps("metadata", "managedFields") {
		s.managed = append(s.managed, entry.Map("fieldsV1"))
	}
	return s
}

func (s shape) field(key string) (child shape) {
	if s.builtIn != nil {
		child.builtIn, _, _ = s.builtIn.LookupPatchMetadataForStruct(key)
	}
	if child.schema = s.schema.Map("properties", key); child.schema == nil {
		child.schema = s.schema.Map("additionalProperties")
	}
	for _, set := range s.managed {
		child.managed = append(child.managed, set.Map("f:"+key))
	}
	return child
}

// listType says how a list merges. One that is no set and has no keys is replaced whole.
type listType struct {
	isSet bool
	keys  []string
	// defaults holds the keys that an element may leave out, with what they then are.
	defaults map[string]any
	elements shape
}

// list returns the type of the list under a key, given what the patch has in it.
func (s shape) list(parent Path, key string, wanted []any) listType {
	own := s.field(key)
	l := listType{defaults: map[string]any{"protocol": "TCP"}, elements: shape{schema: own.schema.Map("items")}}
	l.readManaged(own.managed)
	switch declared := own.schema.Text("x-kubernetes-list-type"); {
	case slices.Equal(parent, Path{{Key: "metadata"}}):
		l.isSet = key == "finalizers"
		if !l.isSet {
			l.keys = []string{"uid"}
		}
	case declared != "":
		l.readSchema(own.schema, declared)
		return l
	case s.builtIn != nil:
		l.readTags(s.builtIn, key)
	}
	if !l.isSet && len(l.keys) == 0 && len(wanted) > 0 && fieldpath.IsNamed(wanted) {
		l.keys = []string{"name"}
	}
	return l
}

func (l *listType) readManaged(sets []object.Object) {
	for _, set := range sets {
		for name := range set {
			l.isSet = l.isSet || strings.HasPrefix(name, "v:")
			if identity, keyed := strings.CutPrefix(name, "k:"); keyed {
				keys, _ := Step{Element: identity}.identity().(map[string]any)
				l.keys = slices.AppendSeq(l.keys, maps.Keys(keys))
				l.elements.managed = append(l.elements.managed, set.Map(name))
			}
		}
	}
	slices.Sort(l.keys)
	l.keys = slices.Compact(l.keys)
}

func (l *listType) readSchema(schema object.Object, declared string) {
	l.isSet, l.keys, l.defaults = declared == "set", nil, map[string]any{}
	keys, _ := schema["x-kubernetes-list-map-keys"].([]any)
	for _, key := range keys {
		name, _ := key.(string)
		l.keys = append(l.keys, name)
		if value := schema.Get("items", "properties", name, "default"); value != nil {
			l.defaults[name] = value
		}
	}
}

func (l *listType) readTags(parent strategicpatch.LookupPatchMeta, key string) {
	elements, tags, err := parent.LookupPatchMetadataForSlice(key)
	if err != nil {
		// The cluster may be newer than the linked types.
		return
	}
	l.elements.builtIn = elements
	// The tags allow for one key only, which does not tell all elements apart.
	switch mergeKey := tags.GetPatchMergeKey(); {
	case mergeKey == "port" || mergeKey == "containerPort":
		l.keys = []string{mergeKey, "protocol"}
	case mergeKey == "topologyKey":
		l.keys = []string{mergeKey, "whenUnsatisfiable"}
	case mergeKey != "":
		l.keys = []string{mergeKey}
	case elements == strategicpatch.PatchMetaFromStruct{T: reflect.TypeFor[rbacv1.Subject]()}:
		l.keys, l.defaults["namespace"] = []string{"kind", "name", "namespace"}, nil
	default:
		l.isSet = l.isSet || slices.Contains(tags.GetPatchStrategies(), "merge")
	}
}
