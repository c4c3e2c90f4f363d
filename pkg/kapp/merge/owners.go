package merge

import (
	"reflect"
	"slices"
	"strings"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// writer is a kind of field manager.
type writer uint8

const (
	// self is the provider, or the kapp program deploying the same app.
	self writer = 1 << iota
	// editor is a tool with which people edit or deploy.
	editor
	// controller is every other manager.
	controller
)

var (
	editors = []string{
		"argocd-application-controller", "argocd-controller", "before-first-apply", "dashboard", "freelens", "hashicorp",
		"headlamp", "helm", "helm-controller", "k9s", "kubectl", "kustomize-controller", "lens", "mozilla",
		"node-fetch", "oc", "openlens", "skaffold", "terraform", "tilt",
	}
	editorPrefixes = []string{"kubectl-", "kubectl.", "helm.", "k9s.", "pulumi-", "terraform-provider-"}
)

func classify(manager string) writer {
	manager = strings.ToLower(manager)
	switch {
	case manager == object.FieldManager, manager == "kapp", manager == "kapp.exe":
		return self
	case slices.Contains(editors, manager),
		slices.ContainsFunc(editorPrefixes, func(prefix string) bool { return strings.HasPrefix(manager, prefix) }):
		return editor
	}
	return controller
}

// owners are the managedFields sets that reach one place in an object.
type owners []owner

type owner struct {
	writer writer
	fields object.Object
}

func ownersOf(live object.Object) owners {
	var all owners
	for _, entry := range live.Maps("metadata", "managedFields") {
		w := classify(entry.Text("manager"))
		// Whoever writes through the status subresource is a controller, whatever it is called.
		if entry.Text("subresource") == "status" {
			w = controller
		}
		all = append(all, owner{writer: w, fields: entry.Map("fieldsV1")})
	}
	return all
}

func (o owners) narrow(pick func(object.Object) object.Object) owners {
	var narrowed owners
	for _, each := range o {
		if fields := pick(each.fields); fields != nil {
			narrowed = append(narrowed, owner{writer: each.writer, fields: fields})
		}
	}
	return narrowed
}

func (o owners) field(keys ...string) owners {
	for _, key := range keys {
		o = o.narrow(func(fields object.Object) object.Object { return fields.Map("f:" + key) })
	}
	return o
}

// element returns the owners of a list element, and the fields that identify it in its list.
func (o owners) element(value any) (_ owners, key map[string]any) {
	narrowed := o.narrow(func(fields object.Object) object.Object {
		for name := range fields {
			var id any
			if len(name) < 2 || kubejson.Unmarshal([]byte(name[2:]), &id) != nil {
				continue
			}
			if fieldsOfKey, ok := id.(map[string]any); ok && name[0] == 'k' && hasKey(value, fieldsOfKey, false) {
				key = fieldsOfKey
				return fields.Map(name)
			}
			if name[0] == 'v' && reflect.DeepEqual(id, value) {
				return fields.Map(name)
			}
		}
		return nil
	})
	return narrowed, key
}

// hasKey reports whether a list element has these key fields. A manifest may leave some, such as a
// port's protocol, to their defaults.
func hasKey(element any, key map[string]any, mayDefault bool) bool {
	fields, _ := element.(map[string]any)
	matched := false
	for name, want := range key {
		got, set := fields[name]
		if set && !reflect.DeepEqual(got, want) || !set && !mayDefault {
			return false
		}
		matched = matched || set
	}
	return matched
}

// by reports whether one of these writers owns the place or anything below it.
func (o owners) by(writers writer) bool {
	return slices.ContainsFunc(o, func(each owner) bool { return each.writer&writers != 0 })
}

// createdBy reports whether one of these writers owns the place itself.
func (o owners) createdBy(writers writer) bool {
	return slices.ContainsFunc(o, func(each owner) bool {
		return each.writer&writers != 0 && (len(each.fields) == 0 || each.fields.Has("."))
	})
}

// granular reports whether the parts of the value have owners of their own.
func (o owners) granular() bool {
	return slices.ContainsFunc(o, func(each owner) bool { return len(each.fields) > 0 })
}

// Author names the tool or controller that made an object, or returns "".
func Author(live object.Object) string {
	for _, entry := range live.Maps("metadata", "managedFields") {
		if entry.Text("subresource") == "" {
			return entry.Text("manager")
		}
	}
	return ""
}
