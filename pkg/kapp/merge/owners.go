package merge

import (
	"maps"
	"slices"
	"strings"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// owners are the managedFields sets that reach one place in an object.
type owners []owner

type owner struct {
	writer writer
	// domain is that of the labels and annotations which an editor writes as a controller would.
	domain string
	fields object.Object
}

func ownersOf(live object.Object) owners {
	var all owners
	for _, entry := range live.Maps("metadata", "managedFields") {
		all = append(all, classify(entry, live))
	}
	return all
}

func (o owners) field(keys ...string) owners {
	for _, key := range keys {
		prefix, _, prefixed := strings.Cut(key, "/")
		var narrowed owners
		for _, each := range o {
			if prefixed && each.domain != "" && inDomain(prefix, each.domain) && !isClaim(key) {
				each.writer = controller
			}
			each.fields = each.fields.Map("f:" + key)
			if each.fields != nil {
				narrowed = append(narrowed, each)
			}
		}
		o = narrowed
	}
	return o
}

// elementOwners are the owners of a list's elements.
type elementOwners struct {
	// keys are the fields that identify an element. A set of scalars has none.
	keys []string
	byID map[string]owners
}

func (o owners) elements() elementOwners {
	byID, keys := map[string]owners{}, map[string]any{}
	for _, each := range o {
		for name := range each.fields {
			var id any
			kind, text, _ := strings.Cut(name, ":")
			if kubejson.Unmarshal([]byte(text), &id) != nil {
				continue
			}
			if key, isMap := id.(map[string]any); isMap && kind == "k" {
				maps.Copy(keys, key)
			}
			byID[object.Canonical(id)] = append(byID[object.Canonical(id)], owner{writer: each.writer, domain: each.domain, fields: each.fields.Map(name)})
		}
	}
	return elementOwners{keys: slices.Sorted(maps.Keys(keys)), byID: byID}
}

func (e elementOwners) of(element any) owners {
	return e.byID[object.Canonical(identity(element, e.keys))]
}

// all returns the writers that own the place or anything below it.
func (o owners) all() writer {
	found := nobody
	for _, each := range o {
		found |= each.writer
	}
	return found
}

// creators returns the writers that own the place itself.
func (o owners) creators() writer {
	found := nobody
	for _, each := range o {
		if len(each.fields) == 0 || each.fields.Has(".") {
			found |= each.writer
		}
	}
	return found
}

// granular reports whether the parts of the value have owners of their own.
func (o owners) granular() bool {
	return slices.ContainsFunc(o, func(each owner) bool { return len(each.fields) > 0 })
}
