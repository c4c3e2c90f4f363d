package ytt

import (
	"fmt"
	"reflect"

	"carvel.dev/ytt/pkg/yamlmeta"
	"go.yaml.in/yaml/v3"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/manifest"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Manifest is one Kubernetes object, under the key that carvel_kapp gives it.
type Manifest struct {
	Key  string
	YAML string
}

func (r *Result) findManifests(documents []*yamlmeta.Document) error {
	var ids []object.ID
	places := map[object.ID]int{}
	for i, document := range documents {
		for _, value := range listItems(document.Value) {
			obj := identify(value)
			id := obj.ID()
			if obj.APIVersion() == "" || id.Kind == "" || id.Name == "" || (manifest.Object{Content: obj}).IsKappConfig() {
				continue
			}
			text := r.Documents[i]
			if value != document.Value {
				data, err := (&yamlmeta.Document{Value: value}).AsYAMLBytes()
				if err != nil {
					return err
				}
				text = string(data)
			}
			if at, repeated := places[id]; !repeated {
				places[id] = len(ids)
				ids, r.Manifests = append(ids, id), append(r.Manifests, Manifest{YAML: text})
			} else if !sameContent(r.Manifests[at].YAML, text) {
				r.Manifests[at].YAML = text
				r.Warnings = append(r.Warnings, fmt.Sprintf("%s is rendered more than once, differently; manifests holds the last", id))
			}
		}
	}
	r.assignKeys(ids)
	return nil
}

// assignKeys names the group in all keys that would be equal, so that none depends on the order.
func (r *Result) assignKeys(ids []object.ID) {
	uses := make(map[string]int, len(ids))
	for _, id := range ids {
		uses[id.String()]++
	}
	for i, id := range ids {
		// The core group has no name.
		r.Manifests[i].Key = id.UniqueKey("", func(key string) bool { return uses[key] > 1 && id.Group != "" })
	}
}

// sameContent compares two printed objects whatever the order of their keys.
func sameContent(a, b string) bool {
	var first, second any
	return a == b || yaml.Unmarshal([]byte(a), &first) == nil && yaml.Unmarshal([]byte(b), &second) == nil && reflect.DeepEqual(first, second)
}

// listItems returns the items of a Kubernetes List, or else the value alone.
func listItems(value any) []any {
	array, ok := field(value, "items").(*yamlmeta.Array)
	if !ok {
		return []any{value}
	}
	identities := make([]any, len(array.Items))
	for i, item := range array.Items {
		identities[i] = map[string]any(identify(item.Value))
	}
	list := identify(value)
	list["items"] = identities
	if _, isList := manifest.Items(list); !isList {
		return []any{value}
	}
	var all []any
	for i, item := range array.Items {
		all = append(all, listItems(withType(item.Value, identities[i].(map[string]any)))...)
	}
	return all
}

// withType gives an item of a typed list the type that manifest.Items put in its identity.
func withType(item any, identity map[string]any) any {
	m, ok := item.(*yamlmeta.Map)
	if !ok || field(m, "kind") == identity["kind"] {
		return item
	}
	typed := &yamlmeta.Map{Items: []*yamlmeta.MapItem{
		{Key: "apiVersion", Value: identity["apiVersion"]},
		{Key: "kind", Value: identity["kind"]},
	}}
	for _, entry := range m.Items {
		if entry.Key != "apiVersion" && entry.Key != "kind" {
			typed.Items = append(typed.Items, entry)
		}
	}
	return typed
}

// identify copies only the fields that make an object's key.
func identify(value any) object.Object {
	metadata := field(value, "metadata")
	return object.Object{
		"apiVersion": field(value, "apiVersion"),
		"kind":       field(value, "kind"),
		"metadata":   map[string]any{"name": field(metadata, "name"), "namespace": field(metadata, "namespace")},
	}
}

func field(value any, key string) any {
	if m, ok := value.(*yamlmeta.Map); ok {
		for _, item := range m.Items {
			if item.Key == key {
				return item.Value
			}
		}
	}
	return nil
}
