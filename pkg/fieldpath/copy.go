package fieldpath

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
)

// CopyFrom makes dst equal src at the path: it copies what src has there,
// creating parent maps, and deletes what src lacks. dst must not be nil, and
// shares no memory with src afterwards.
//
// A list element is added or removed only where the path ends at it, since a
// container made up of one copied field would be invalid. For the same reason
// an element that src lacks keeps all its fields. Under [*], elements are
// paired by name if both lists have distinct names, else by position.
func (p Path) CopyFrom(dst, src map[string]any) {
	if len(p) > 0 && p[0].kind == keyStep {
		p.copy(slot{dst, true}, slot{src, true})
	}
}

// slot tells an absent value from a null one.
type slot struct {
	value   any
	present bool
}

// copy returns what dst becomes.
func (p Path) copy(dst, src slot) slot {
	switch {
	case len(p) == 0:
		return slot{runtime.DeepCopyJSONValue(src.value), src.present}
	case p[0].kind == keyStep:
		return p.copyEntry(dst, src)
	}

	to, isList := dst.value.([]any)
	from, _ := src.value.([]any)
	if len(p) > 1 {
		p.copyInsideElements(to, from)
		return dst
	}
	if to = p[0].copyElements(to, from); isList || len(to) > 0 {
		return slot{to, true}
	}
	return dst
}

func (p Path) copyEntry(dst, src slot) slot {
	key := p[0].key
	to, _ := dst.value.(map[string]any)
	from, _ := src.value.(map[string]any)
	result := p[1:].copy(entry(to, key), entry(from, key))
	switch {
	case !result.present:
		delete(to, key)
	case to == nil:
		return slot{map[string]any{key: result.value}, true}
	default:
		to[key] = result.value
	}
	return dst
}

func (p Path) copyInsideElements(to, from []any) {
	step, rest := p[0], p[1:]
	targets, sources := step.positions(to), step.positions(from)
	_, targetsNamed := names(to)
	sourceByName, sourcesNamed := names(from)
	for nth, i := range targets {
		var src slot
		if step.kind == everyStep && targetsNamed && sourcesNamed {
			name, _ := nameOf(to[i])
			if j, ok := sourceByName[name]; ok {
				src = slot{from[j], true}
			}
		} else if nth < len(sources) {
			src = slot{from[sources[nth]], true}
		}
		if src.present {
			to[i] = rest.copy(slot{to[i], true}, src).value
		}
	}
}

// copyElements replaces the selected elements of to with those of from.
func (s Step) copyElements(to, from []any) []any {
	targets, sources := s.positions(to), s.positions(from)
	for nth, j := range sources {
		switch {
		case nth < len(targets):
			to[targets[nth]] = runtime.DeepCopyJSONValue(from[j])
		case s.kind != indexStep || s.index == len(to):
			to = slices.Insert(to, insertionPoint(j, to, targets, nth), runtime.DeepCopyJSONValue(from[j]))
		}
	}
	for _, i := range slices.Backward(targets[min(len(sources), len(targets)):]) {
		to = slices.Delete(to, i, i+1)
	}
	return to
}

// insertionPoint keeps a lone element where src has it, so that copying does
// not reorder a list that is otherwise equal. Further ones go last.
func insertionPoint(position int, to []any, targets []int, nth int) int {
	if len(targets) == 0 && nth == 0 {
		return min(position, len(to))
	}
	return len(to)
}

func entry(m map[string]any, key string) slot {
	value, present := m[key]
	return slot{value, present}
}
