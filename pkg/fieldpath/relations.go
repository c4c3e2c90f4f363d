package fieldpath

import "slices"

// Child returns the path one step further. It shares no memory with p.
func (p Path) Child(step Step) Path { return append(slices.Clip(p), step) }

// HasPrefix reports whether p is the other path or leads through it.
func (p Path) HasPrefix(other Path) bool {
	return len(p) >= len(other) && slices.Equal(p[:len(other)], other)
}

// Overlaps reports whether either path leads through the other.
func (p Path) Overlaps(other Path) bool { return p.HasPrefix(other) || other.HasPrefix(p) }

// IsNamed reports whether all elements of a list are maps with distinct names.
func IsNamed(list []any) bool {
	_, named := names(list)
	return named
}

// Elements returns the step to each element of a list: its name if all have distinct names, else its position.
func Elements(list []any) []Step {
	steps := make([]Step, len(list))
	if byName, named := names(list); named {
		for name, i := range byName {
			steps[i] = Named(name)
		}
		return steps
	}
	for i := range list {
		steps[i] = Index(i)
	}
	return steps
}

// Pair returns, for each element of list, its counterpart in other, or nil. Like Changed, it pairs
// by name where it can, and otherwise by position.
func Pair(list, other []any) []any {
	paired := make([]any, len(list))
	byName, named := names(list)
	otherByName, otherNamed := names(other)
	if !named || !otherNamed {
		copy(paired, other)
		return paired
	}
	for name, i := range byName {
		if j, found := otherByName[name]; found {
			paired[i] = other[j]
		}
	}
	return paired
}
