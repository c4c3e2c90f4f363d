package manifest

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Items returns the items of a List, or of a typed list such as a RoleList.
// A custom resource such as an AllowList has a name, and is not one.
func Items(list object.Object) (items []any, isList bool) {
	itemKind, hasSuffix := strings.CutSuffix(list.Kind(), "List")
	value, given := list["items"]
	items, ok := value.([]any)
	generic := itemKind == "" && list.GroupKind().Group == ""
	if !hasSuffix || !given || value != nil && !ok || !generic && list.Name() != "" {
		return nil, false
	}
	for _, item := range items {
		// The API server leaves the type out of a typed list's items.
		if m, _ := item.(map[string]any); len(m) > 0 && itemKind != "" && m["kind"] == nil && m["apiVersion"] == nil {
			m["kind"], m["apiVersion"] = itemKind, list.APIVersion()
		}
	}
	return items, true
}

func (r *reader) items(items []any, n *yaml.Node) ([]Object, error) {
	// Items that come from an alias have no nodes here.
	nodes := nodeAt(n, "items").Content
	var objects []Object
	for i, item := range items {
		if item == nil {
			continue
		}
		at := n
		if len(nodes) == len(items) {
			at = nodes[i]
		}
		some, err := r.objects(item, at)
		if err != nil {
			return nil, err
		}
		objects = append(objects, some...)
	}
	return objects, nil
}
