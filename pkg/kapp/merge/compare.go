package merge

import (
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Covers reports whether whole has every value that part has.
func Covers(whole, part any) bool {
	return covers(whole, part, func(whole, part []any) bool {
		for i, counterpart := range fieldpath.Pair(part, whole) {
			if !Covers(counterpart, part[i]) {
				return false
			}
		}
		return true
	})
}

// contains is Covers for a whole whose lists may have gained elements at any position.
func contains(whole, part any) bool {
	return covers(whole, part, func(whole, part []any) bool {
		return countPaired(pair(whole, part, nil)) == len(part)
	})
}

func covers(whole, part any, coversList func(whole, part []any) bool) bool {
	switch part := part.(type) {
	case map[string]any:
		wholeMap, _ := whole.(map[string]any)
		for key, value := range part {
			if !covers(wholeMap[key], value, coversList) {
				return false
			}
		}
		return true
	case []any:
		wholeList, _ := whole.([]any)
		return coversList(wholeList, part)
	}
	return whole == nil && isZero(part) || fieldpath.Equal(whole, part)
}

// isZero reports whether the server may drop the value as meaning nothing.
func isZero(value any) bool { return object.IsEmpty(value) || value == false || value == int64(0) }

// identity returns what tells an element from the others of its list: its keys, or else all of it.
func identity(element any, keys []string) any {
	fields, isMap := element.(map[string]any)
	if !isMap || len(keys) == 0 {
		return element
	}
	id := map[string]any{}
	for _, key := range keys {
		if value, set := fields[key]; set {
			id[key] = value
		} else if key == "protocol" {
			id[key] = "TCP"
		}
	}
	return id
}

const unpaired = -1

// pair returns, for each live element, the position of its counterpart in the other list. The other's
// elements may lack defaults, so an exact match comes first and a partial one second.
func pair(live, other []any, keys []string) []int {
	free := map[string][]int{}
	for j, element := range other {
		id := object.Canonical(identity(element, keys))
		free[id] = append(free[id], j)
	}
	positions := slices.Repeat([]int{unpaired}, len(live))
	for i, element := range live {
		if id := object.Canonical(identity(element, keys)); len(free[id]) > 0 {
			positions[i], free[id] = free[id][0], free[id][1:]
		}
	}
	pairRest(positions, len(other), func(i, j int) bool { return contains(identity(live[i], keys), identity(other[j], keys)) })
	return positions
}

// trace is pair for an earlier state of the same list, whose elements may have been edited since.
func trace(live, earlier []any, keys []string) []int {
	positions := pair(live, earlier, keys)
	if len(keys) == 0 {
		pairRest(positions, len(earlier), func(i, j int) bool { return resembles(live[i], earlier[j]) })
	}
	return positions
}

func pairRest(positions []int, others int, matches func(i, j int) bool) {
	for j := range others {
		if slices.Contains(positions, j) {
			continue
		}
		for i := range positions {
			if positions[i] == unpaired && matches(i, j) {
				positions[i] = j
				break
			}
		}
	}
}

// resembles reports whether two elements without keys agree on a field, such as the host of an Ingress's rule.
func resembles(a, b any) bool {
	for key, value := range filled(a).fields() {
		if !object.IsEmpty(value) && fieldpath.Equal(value, filled(b).fields()[key]) {
			return true
		}
	}
	return false
}

func countPaired(positions []int) (count int) {
	for _, position := range positions {
		if position != unpaired {
			count++
		}
	}
	return count
}
