package validate

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/manifest"
)

var (
	objectMeta  = reflect.TypeFor[metav1.ObjectMeta]()
	podTemplate = reflect.TypeFor[corev1.PodTemplateSpec]()
	schemaProps = reflect.TypeFor[apiextensionsv1.JSONSchemaProps]()
	byteSlice   = reflect.TypeFor[[]byte]()
)

// How messages name what a field takes.
const (
	aMap         = "a map"
	aList        = "a list"
	aText        = "text"
	aBoolean     = "true or false"
	aNumber      = "a number"
	aWholeNumber = "a whole number"
	anIntOrText  = "a whole number or text"
)

// typeWalk follows a manifest through its Go type. A decoder would stop at the first wrong type,
// leave out positions in lists, and quote values.
type typeWalk struct {
	*checker
	root reflect.Type
	// rootPath is where the root type is in the manifest.
	rootPath fieldpath.Path
	// lenient is set where even a strict server drops unknown fields without a word.
	lenient bool
}

func (c *checker) checkTyped(at fieldpath.Path, value any, goType reflect.Type) {
	const usualDepth = 64
	w := typeWalk{checker: c, root: goType, rootPath: at}
	w.walk(append(make(fieldpath.Path, 0, usualDepth), at...), value, goType)
}

func (c *checker) checkMetadataKeys() {
	w, fields := typeWalk{checker: c, root: objectMeta, rootPath: metadataPath}, shapeOf(objectMeta).fields
	for key, value := range c.Item.Manifest.Map("metadata") {
		if fields[key] == nil {
			w.unknown(metadataPath, key, value, fields)
		}
	}
}

func (w typeWalk) walk(at fieldpath.Path, value any, goType reflect.Type) {
	// Any field takes null.
	if value == nil {
		return
	}
	goType = pointee(goType)
	switch kind := goType.Kind(); {
	case kind == reflect.String:
		expect[string](w, at, value, aText)
	case kind == reflect.Bool:
		expect[bool](w, at, value, aBoolean)
	case kind == reflect.Int32 || kind == reflect.Int64:
		if number, ok := expect[int64](w, at, value, aWholeNumber); ok && goType.OverflowInt(number) {
			w.report(certain, at, "does not fit in %d bits", goType.Bits())
		}
	case kind == reflect.Float64:
		if _, whole := value.(int64); !whole {
			expect[float64](w, at, value, aNumber)
		}
	case goType == byteSlice || shapeOf(goType).decodesItself:
		w.decode(at, value, goType)
	case kind == reflect.Slice:
		list, _ := expect[[]any](w, at, value, aList)
		for i, element := range list {
			w.walk(append(at, fieldpath.Index(i)), element, goType.Elem())
		}
	case kind == reflect.Map:
		entries, _ := expect[map[string]any](w, at, value, aMap)
		for key, entry := range entries {
			w.walk(append(at, fieldpath.Key(key)), entry, goType.Elem())
		}
	case kind == reflect.Struct:
		w.walkStruct(at, value, goType)
	}
}

func expect[T any](w typeWalk, at fieldpath.Path, value any, wanted string) (T, bool) {
	typed, ok := value.(T)
	if !ok {
		w.report(certain, at, "%s", wrongType(wanted, value))
	}
	return typed, ok
}

func wrongType(wanted string, value any) string {
	problem := "must be " + wanted + ", found " + manifest.Describe(value)
	switch value.(type) {
	case bool, int64, float64:
		if wanted == aText {
			return problem + "; put it in quotes"
		}
	}
	return problem
}

func (w typeWalk) walkStruct(at fieldpath.Path, value any, goType reflect.Type) {
	entries, _ := expect[map[string]any](w, at, value, aMap)
	fields := shapeOf(goType).fields
	for key, entry := range entries {
		if fieldType, known := fields[key]; known {
			w.walk(append(at, fieldpath.Key(key)), entry, fieldType)
		} else {
			w.unknown(at, key, entry, fields)
		}
	}
	if goType == podTemplate {
		metadata, _ := entries["metadata"].(map[string]any)
		w.checkLabels(at.Child(fieldpath.Key("metadata")), metadata)
	}
}

// unknown tells a mistake from a field that another release of Kubernetes might have.
func (w typeWalk) unknown(parent fieldpath.Path, key string, value any, fields map[string]reflect.Type) {
	at, level := parent.Child(fieldpath.Key(key)), certain
	if w.lenient {
		level = doubtful
	}
	if meant := nearMiss(key, maps.Keys(fields)); meant != "" {
		w.reportUnknown(level, at, value, "did you mean "+meant+"?")
	} else if home := homeOf(key, at[len(w.rootPath):], w.root); home != nil {
		w.reportUnknown(level, at, value, "did you mean "+slices.Concat(w.rootPath, home).String()+"?")
	} else {
		w.reportUnknown(doubtful, at, value, "the server drops it, unless its release of Kubernetes has it")
	}
}

// decode leaves a value to its type's own decoder.
func (w typeWalk) decode(at fieldpath.Path, value any, goType reflect.Type) {
	wanted, target := "valid", reflect.New(goType).Interface()
	switch target.(type) {
	case *apiextensionsv1.JSONSchemaPropsOrArray, *apiextensionsv1.JSONSchemaPropsOrBool, *apiextensionsv1.JSONSchemaPropsOrStringArray:
		// Decoding would go over a large schema once for each level of it.
		if _, isSchema := value.(map[string]any); isSchema {
			w.lenient = true
			w.walkStruct(at, value, schemaProps)
			return
		}
		wanted = "a schema"
	case *[]byte:
		wanted = "text in base64"
	case *resource.Quantity:
		wanted = "a quantity such as 2, 500m or 1Gi"
	case *intstr.IntOrString:
		wanted = anIntOrText
	case *metav1.Time:
		wanted = "a time such as 2006-01-02T15:04:05Z"
	case *metav1.MicroTime:
		wanted = "a time such as 2006-01-02T15:04:05.000000Z"
	}
	encoded, err := json.Marshal(value)
	if err != nil || json.Unmarshal(encoded, target) != nil {
		w.report(certain, at, "must be %s", wanted)
	}
}
