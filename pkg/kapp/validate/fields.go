package validate

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
)

// shape is what JSON decoding makes of a Go type.
type shape struct {
	// fields are a struct's, by their names in JSON.
	fields map[string]reflect.Type
	// decodesItself is true of quantities, times and the like.
	decodesItself bool
	homes         func() map[string][]fieldpath.Path
}

// shapes holds a *shape for each reflect.Type that has been met.
var shapes sync.Map

func shapeOf(goType reflect.Type) *shape {
	if known, found := shapes.Load(goType); found {
		return known.(*shape)
	}
	s := &shape{decodesItself: reflect.PointerTo(goType).Implements(reflect.TypeFor[json.Unmarshaler]())}
	s.homes = sync.OnceValue(func() map[string][]fieldpath.Path { return homesIn(goType) })
	if goType.Kind() == reflect.Struct && !s.decodesItself {
		s.fields = map[string]reflect.Type{}
		for field := range goType.Fields() {
			switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
			case name == "" && field.Anonymous:
				maps.Copy(s.fields, shapeOf(pointee(field.Type)).fields)
			case name != "" && name != "-":
				s.fields[name] = field.Type
			}
		}
	}
	shapes.Store(goType, s)
	return s
}

func pointee(goType reflect.Type) reflect.Type {
	if goType.Kind() == reflect.Pointer {
		return goType.Elem()
	}
	return goType
}

// homeOf returns where a type has a field of this name, as near to a path as can be, or nil.
func homeOf(name string, near fieldpath.Path, root reflect.Type) fieldpath.Path {
	homes := shapeOf(root).homes()[name]
	if len(homes) == 0 {
		return nil
	}
	return slices.MinFunc(homes, func(a, b fieldpath.Path) int { return stepsBetween(a, near) - stepsBetween(b, near) })
}

// homesIn returns the paths of a type's fields, by name. It leaves out status, which no manifest means to set.
func homesIn(root reflect.Type) map[string][]fieldpath.Path {
	homes := map[string][]fieldpath.Path{}
	var visit func(at fieldpath.Path, goType reflect.Type, parents []reflect.Type)
	visit = func(at fieldpath.Path, goType reflect.Type, parents []reflect.Type) {
		goType = pointee(goType)
		// A CRD's schema contains itself.
		if slices.Contains(parents, goType) {
			return
		}
		parents = append(parents, goType)
		if goType.Kind() == reflect.Slice {
			visit(at.Child(fieldpath.Every()), goType.Elem(), parents)
		}
		fields := shapeOf(goType).fields
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			child := at.Child(fieldpath.Key(key))
			homes[key] = append(homes[key], child)
			if key != "status" {
				visit(child, fields[key], parents)
			}
		}
	}
	visit(nil, root, nil)
	return homes
}

// stepsBetween counts the steps from one field to another, taking all elements of a list as one.
func stepsBetween(a, b fieldpath.Path) int {
	for len(a) > 0 && len(b) > 0 {
		keyA, _ := a[0].AsKey()
		keyB, _ := b[0].AsKey()
		if keyA != keyB {
			break
		}
		a, b = a[1:], b[1:]
	}
	return len(a) + len(b)
}
