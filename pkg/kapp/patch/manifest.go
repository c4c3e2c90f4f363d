package patch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// directive, with the value "delete", removes an element from a list, as it does for kubectl.
const directive = "$patch"

// Check refuses a patch that no object could take.
func Check(manifest object.Object) error {
	annotations := manifest.Annotations()
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(annotations)), slices.Sorted(maps.Keys(manifest.Labels()))) {
		ofOwner := strings.HasPrefix(key, "kapp.k14s.io/") || strings.HasPrefix(key, "terraform.carvel.dev/") || key == object.HelmHook
		if ofOwner && !steers(key) {
			return fmt.Errorf("a patch cannot have %s, which is for the app that owns the object", key)
		}
	}
	content := body(manifest)
	switch {
	case annotations.Text(object.Patch) == "false":
		return fmt.Errorf("the annotation %s makes a patch whatever its value; remove it to deploy the whole object", object.Patch)
	case !object.IsEmpty(manifest["status"]):
		return errors.New("a patch cannot set status")
	case len(content) == 0:
		return fmt.Errorf("the patch has no fields; to only wait for an object, annotate it %s instead", object.Exists)
	}
	return nil
}

// steers reports whether an annotation is about how the patch is applied, and so is not written.
func steers(key string) bool {
	return key == object.Patch || strings.HasPrefix(key, "kapp.k14s.io/change-") || strings.HasPrefix(key, "kapp.k14s.io/disable-")
}

// body returns a patch without what only names or steers it.
func body(manifest object.Object) map[string]any {
	content := manifest.Content()
	metadata := content.Map("metadata")
	maps.DeleteFunc(content.Annotations(), func(key string, _ any) bool { return steers(key) })
	maps.DeleteFunc(metadata, func(key string, value any) bool { return key == "name" || key == "namespace" || object.IsEmpty(value) })
	maps.DeleteFunc(content, func(key string, _ any) bool {
		return key == "apiVersion" || key == "kind" || key == "metadata" && len(metadata) == 0
	})
	return content
}

// WithoutDirectives returns a patch in the form of its kind, for checks against that.
func WithoutDirectives(manifest object.Object) object.Object {
	var strip func(value any)
	strip = func(value any) {
		switch value := value.(type) {
		case map[string]any:
			delete(value, directive)
			for _, child := range value {
				strip(child)
			}
		case []any:
			for _, child := range value {
				strip(child)
			}
		}
	}
	stripped, _ := runtime.DeepCopyJSONValue(map[string]any(manifest)).(map[string]any)
	strip(stripped)
	return stripped
}

// Wanted takes a patch apart into the fields that it sets in the target.
func (t Target) Wanted(manifest object.Object) ([]Field, error) {
	var w wanted
	err := w.addMap(nil, body(manifest), t.shape())
	return w, err
}

type wanted []Field

func (w *wanted) addMap(at Path, fields map[string]any, s shape) error {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		path := at.child(Step{Key: key})
		if key == directive {
			return fmt.Errorf("%s: the only directive is %s: delete, in an element of a list that has keys", path, directive)
		}
		var err error
		switch value := fields[key].(type) {
		case map[string]any:
			if len(value) == 0 {
				*w = append(*w, Field{Path: path, Kind: Member})
			}
			err = w.addMap(path, value, s.field(key))
		case []any:
			err = w.addList(path, value, s.list(at, key, value))
		default:
			*w = append(*w, Field{Path: path, Wanted: value})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *wanted) addList(at Path, list []any, l listType) error {
	if !l.isSet && len(l.keys) == 0 {
		if strings.Contains(object.Canonical(list), object.Canonical(directive)+":") {
			return fmt.Errorf("%s has no keys, so %s cannot name an element; give the whole list", at, directive)
		}
		*w = append(*w, Field{Path: at, Wanted: list})
		return nil
	}
	seen := map[Step]bool{}
	for i, element := range list {
		step, rest, err := l.split(element)
		if err != nil {
			return fmt.Errorf("%s[%d] %w", at, i, err)
		}
		if seen[step] {
			return fmt.Errorf("%s[%d] has the keys of an earlier element", at, i)
		}
		seen[step] = true
		switch path := at.child(step); {
		case rest[directive] == "delete":
			*w = append(*w, Field{Path: path})
		case len(rest) == 0:
			*w = append(*w, Field{Path: path, Kind: Member})
		default:
			if err := w.addMap(path, rest, l.elements); err != nil {
				return err
			}
		}
	}
	return nil
}

// split returns the step that selects an element, and its other fields.
func (l listType) split(element any) (_ Step, rest map[string]any, _ error) {
	if element == nil {
		return Step{}, nil, errors.New("is null")
	}
	if l.isSet {
		return elementStep(element), nil, nil
	}
	fields, _ := element.(map[string]any)
	identity, rest := map[string]any{}, maps.Clone(fields)
	for _, key := range l.keys {
		value, optional := l.defaults[key]
		switch {
		case !object.IsEmpty(fields[key]):
			value = fields[key]
		case !optional:
			return Step{}, nil, fmt.Errorf("has no %s, by which the list is merged", key)
		}
		identity[key] = value
		delete(rest, key)
	}
	return elementStep(identity), rest, nil
}
