package fieldpath

import (
	"cmp"
	"math"
	"reflect"
	"slices"
)

// Changed returns the sorted paths at which two JSON values differ. No path
// leads into another: each ends at a scalar, at something that only one side
// has, or at a list whose elements cannot be paired.
//
// Lists of distinctly named maps are paired by name, and other lists by
// position if they are equally long. A named list whose shared elements
// change order is reported whole, as order matters to env and initContainers.
// 1 and 1.0 are equal; null and absent are not.
func Changed(before, after any) []Path {
	var d differ
	d.compare(make(Path, 0, 32), before, after)
	slices.SortFunc(d.changed, func(a, b Path) int { return slices.CompareFunc(a, b, compareSteps) })
	return d.changed
}

// Equal reports whether Changed finds no difference.
func Equal(a, b any) bool { return len(Changed(a, b)) == 0 }

type differ struct{ changed []Path }

// report copies the path, since the walk reuses its memory.
func (d *differ) report(at Path) { d.changed = append(d.changed, slices.Clone(at)) }

func (d *differ) compare(at Path, before, after any) {
	switch before := before.(type) {
	case map[string]any:
		if after, ok := after.(map[string]any); ok {
			d.compareMaps(at, before, after)
			return
		}
	case []any:
		if after, ok := after.([]any); ok {
			d.compareLists(at, before, after)
			return
		}
	case string:
		if after == before {
			return
		}
	default:
		if reflect.DeepEqual(wholeNumber(before), wholeNumber(after)) {
			return
		}
	}
	d.report(at)
}

func (d *differ) compareMaps(at Path, before, after map[string]any) {
	for key, value := range before {
		if other, ok := after[key]; ok {
			d.compare(append(at, Key(key)), value, other)
		} else {
			d.report(append(at, Key(key)))
		}
	}
	for key := range after {
		if _, ok := before[key]; !ok {
			d.report(append(at, Key(key)))
		}
	}
}

func (d *differ) compareLists(at Path, before, after []any) {
	beforeNames, beforeNamed := names(before)
	afterNames, afterNamed := names(after)
	switch named := beforeNamed && afterNamed; {
	case named && keepsOrder(before, afterNames):
		for name, i := range beforeNames {
			if j, ok := afterNames[name]; ok {
				d.compare(append(at, Named(name)), before[i], after[j])
			} else {
				d.report(append(at, Named(name)))
			}
		}
		for name := range afterNames {
			if _, ok := beforeNames[name]; !ok {
				d.report(append(at, Named(name)))
			}
		}
	case !named && len(before) == len(after):
		for i := range before {
			d.compare(append(at, Index(i)), before[i], after[i])
		}
	default:
		d.report(at)
	}
}

func keepsOrder(before []any, after map[string]int) bool {
	last := -1
	for _, element := range before {
		name, _ := nameOf(element)
		if position, ok := after[name]; ok {
			if position < last {
				return false
			}
			last = position
		}
	}
	return true
}

// wholeNumber converts towards int64, because float64 would make neighbours
// above 2^53 equal.
func wholeNumber(value any) any {
	switch n := value.(type) {
	case int:
		return int64(n)
	case float64:
		if n == math.Trunc(n) && n >= math.MinInt64 && n < math.MaxInt64 {
			return int64(n)
		}
	}
	return value
}

func compareSteps(a, b Step) int {
	return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.key, b.key), cmp.Compare(a.value, b.value), cmp.Compare(a.index, b.index))
}
