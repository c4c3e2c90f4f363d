package manifest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

var apiVersionForm = regexp.MustCompile(`^([^/\s]+/)?[^/\s]+$`)

// objects returns the object that a value is, or the objects that it lists.
func (r *reader) objects(value any, n *yaml.Node) ([]Object, error) {
	content, ok := value.(map[string]any)
	if !ok {
		return nil, r.errorf(n.Line, "expected a Kubernetes object, found %s", Describe(value))
	}
	// Templates leave "{}" behind, and kapp skips it too.
	if len(content) == 0 {
		return nil, nil
	}
	if items, isList := Items(content); isList {
		return r.items(items, n)
	}
	o := Object{Content: content, Place: r.document.place(n.Line)}
	if o.Content.GroupKind() == (schema.GroupKind{Kind: "List"}) {
		return nil, r.errorf(n.Line, "a List needs a list named items")
	}
	if err := validate(o); err != nil {
		return nil, r.errorf(n.Line, "%w", err)
	}
	if o.Content.GroupKind() == object.Secret {
		if err := r.checkSecret(o.Content, n); err != nil {
			return nil, err
		}
	}
	return []Object{o}, nil
}

func validate(o Object) error {
	if err := required(o.Content["apiVersion"], "apiVersion"); err != nil {
		return err
	}
	if !apiVersionForm.MatchString(o.Content.APIVersion()) {
		return errors.New(`apiVersion must have the form "version" or "group/version"`)
	}
	if err := required(o.Content["kind"], "kind"); err != nil {
		return err
	}
	if o.IsKappConfig() {
		return nil
	}

	metadata := o.Content.Map("metadata")
	if value := o.Content["metadata"]; value != nil && metadata == nil {
		return fmt.Errorf("metadata must be a map, found %s", Describe(value))
	}
	if o.Content.Name() == "" && metadata.Text("generateName") != "" {
		return errors.New("the object has no metadata.name; generateName cannot be used, as every deploy must find the " +
			"object again: give it a name, and the annotation kapp.k14s.io/versioned for a new object on each change")
	}
	if err := required(metadata["name"], "metadata.name"); err != nil {
		return err
	}
	if err := optional(metadata["namespace"], "metadata.namespace"); err != nil {
		return err
	}
	if err := textMap(metadata["labels"], "metadata.labels", o.Content.IsPatch()); err != nil {
		return err
	}
	return textMap(metadata["annotations"], "metadata.annotations", o.Content.IsPatch())
}

func required(value any, field string) error {
	if value == nil || value == "" {
		return fmt.Errorf("the object has no %s", field)
	}
	return optional(value, field)
}

func optional(value any, field string) error {
	switch value.(type) {
	case nil, string:
		return nil
	case map[string]any, []any:
		return fmt.Errorf("%s must be a string, found %s", field, Describe(value))
	default:
		return fmt.Errorf("%s must be a string, found %s; put it in quotes", field, Describe(value))
	}
}

// textMap checks labels or annotations, and turns a null into the empty
// string that the API server would store. In a patch, a null removes its key.
func textMap(value any, field string, keepNull bool) error {
	m, ok := value.(map[string]any)
	if value != nil && !ok {
		return fmt.Errorf("%s must be a map, found %s", field, Describe(value))
	}
	var wrong []string
	for key, v := range m {
		switch v.(type) {
		case string:
		case nil:
			if !keepNull {
				m[key] = ""
			}
		default:
			wrong = append(wrong, key)
		}
	}
	if len(wrong) == 0 {
		return nil
	}
	key := slices.Min(wrong)
	return optional(m[key], fmt.Sprintf("%s[%q]", field, key))
}

// Describe names the type of a JSON value, for a message that must not quote it.
func Describe(value any) string {
	switch value.(type) {
	case map[string]any:
		return "a map"
	case []any:
		return "a list"
	case string:
		return "text"
	case bool:
		return "a boolean"
	case nil:
		return "null"
	default:
		return "a number"
	}
}
