package patch

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Path leads to a field. Unlike a fieldpath.Path, it can select an element by several keys, and can make it.
type Path []Step

// Step is a map's key, or a list's element.
type Step struct {
	Key string `json:"key,omitempty"`
	// Element is JSON: a map of the element's keys, or for a set, the element itself.
	Element string `json:"element,omitempty"`
}

func elementStep(identity any) Step { return Step{Element: object.Canonical(identity)} }

func (s Step) identity() (identity any) {
	_ = kubejson.Unmarshal([]byte(s.Element), &identity) // What does not parse matches no element.
	return identity
}

// positionIn returns where the step's element is, or -1.
func (s Step) positionIn(list []any) int {
	identity := s.identity()
	keys, keyed := identity.(map[string]any)
	return slices.IndexFunc(list, func(element any) bool {
		fields, isMap := element.(map[string]any)
		if !keyed || !isMap {
			return fieldpath.Equal(element, identity)
		}
		for key, value := range keys {
			if !fieldpath.Equal(fields[key], value) {
				return false
			}
		}
		return true
	})
}

// in returns the step's value in a map or a list, or nil.
func (s Step) in(parent any) any {
	if s.Element == "" {
		fields, _ := parent.(map[string]any)
		return fields[s.Key]
	}
	list, _ := parent.([]any)
	if i := s.positionIn(list); i >= 0 {
		return list[i]
	}
	return nil
}

// newElement returns an element that has only its keys.
func (s Step) newElement() any {
	identity := s.identity()
	if keys, keyed := identity.(map[string]any); keyed {
		maps.DeleteFunc(keys, func(_ string, value any) bool { return value == nil })
	}
	return identity
}

func (p Path) child(step Step) Path { return append(slices.Clip(p), step) }
func (p Path) parent() Path         { return p[:len(p)-1] }
func (p Path) isElement() bool      { return p[len(p)-1].Element != "" }

func (p Path) within(other Path) bool {
	return len(p) >= len(other) && slices.Equal(p[:len(other)], other)
}

func (p Path) overlaps(other Path) bool { return p.within(other) || other.within(p) }

// get returns the value at the path. Kubernetes stores no null, so nil stands for none.
func (p Path) get(value any) any {
	for _, step := range p {
		value = step.in(value)
	}
	return value
}

// position returns where the path's element is in its list, or 0.
func (p Path) position(root any) int {
	list, _ := p.parent().get(root).([]any)
	return max(p[len(p)-1].positionIn(list), 0)
}

// put stores a value in parent, or removes it if it is nil, and returns parent. A new element goes to the position.
// It makes the maps and lists on the way, and does nothing if an element on the way is gone.
func (p Path) put(parent, value any, position int) any {
	if len(p) == 0 {
		return runtime.DeepCopyJSONValue(value)
	}
	step, rest := p[0], p[1:]
	current := step.in(parent)
	if current == nil && (value == nil || step.Element != "" && len(rest) > 0) {
		return parent
	}
	child := rest.put(current, value, position)
	if child == nil && current == nil {
		return parent
	}
	if step.Element == "" {
		return withEntry(parent, step.Key, child)
	}
	list, _ := parent.([]any)
	switch i := step.positionIn(list); {
	case i < 0:
		return slices.Insert(list, min(max(position, 0), len(list)), child)
	case child == nil:
		return slices.Delete(list, i, i+1)
	default:
		list[i] = child
		return list
	}
}

func withEntry(parent any, key string, value any) any {
	fields, _ := parent.(map[string]any)
	if fields == nil {
		fields = map[string]any{}
	}
	if fields[key] = value; value == nil {
		delete(fields, key)
	}
	return fields
}

// Fields returns the path as plans name it. An element of a set stands for its list.
func (p Path) Fields() (path fieldpath.Path) {
	for _, step := range p {
		keys, keyed := step.newElement().(map[string]any)
		switch {
		case step.Element == "":
			path = append(path, fieldpath.Key(step.Key))
		case !keyed || len(keys) == 0:
			return path
		default:
			key := slices.Min(slices.Collect(maps.Keys(keys)))
			if keys["name"] != nil {
				key = "name"
			}
			path = append(path, fieldpath.Where(key, fmt.Sprint(keys[key])))
		}
	}
	return path
}

func (p Path) String() string { return p.Fields().String() }
