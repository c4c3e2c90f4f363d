package merge

import (
	"reflect"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// keeper carries into a target the fields that controllers wrote and no manifest set.
type keeper struct {
	all bool
	// tracked is false if the object has no managedFields, so that a missing owner means nothing.
	tracked bool
}

// isBag reports whether a map under this key holds unrelated entries, which make sense one by one.
func isBag(key string) bool {
	return key == "metadata" || key == "labels" || key == "annotations" || key == "data"
}

func (k keeper) keepInMap(target, live, previous map[string]any, own owners, parent string) {
	for key, value := range live {
		wanted, set := target[key]
		before, had := previous[key]
		if had && !set && !isBag(key) && !object.IsEmpty(before) {
			continue
		}
		fieldOwners := own.field(key)
		liveMap, isMap := value.(map[string]any)
		liveList, isList := value.([]any)
		wantedMap, wantsMap := wanted.(map[string]any)
		wantedList, wantsList := wanted.([]any)

		switch {
		case isMap && (wantsMap || wanted == nil) && (fieldOwners.granular() || isBag(key) || k.all):
			if wantedMap == nil {
				wantedMap = map[string]any{}
			}
			beforeMap, _ := before.(map[string]any)
			if k.keepInMap(wantedMap, liveMap, beforeMap, fieldOwners, key); len(wantedMap) > 0 {
				target[key] = wantedMap
			}
		case isList && (wantsList || wanted == nil) && fieldOwners.granular() && (set || !k.all):
			beforeList, _ := before.([]any)
			if kept := k.keepInList(wantedList, liveList, beforeList, fieldOwners); len(kept) > 0 {
				target[key] = kept
			}
		case had && !set && (k.all || !object.IsEmpty(before)):
		case !set && k.all, fieldOwners.by(controller) && (object.IsEmpty(wanted) || key == "caBundle" && (previous == nil || reflect.DeepEqual(before, wanted))):
			// An empty value, or a CA bundle that the manifest has not changed, only holds the place for a controller.
			target[key] = value
		case !set && k.tracked && len(fieldOwners) == 0 && (parent == "labels" || parent == "annotations" || parent == "spec"):
			// Admission added it, perhaps on creation only.
			target[key] = value
		}
	}
}

func (k keeper) keepInList(target, live, previous []any, own owners) []any {
	if !own.by(controller) {
		return target
	}
	for i, value := range live {
		elementOwners, key := own.element(value)
		if !elementOwners.by(controller) {
			continue
		}
		same := func(other any) bool { return hasKey(other, key, true) || reflect.DeepEqual(other, value) }
		wanted, before := slices.IndexFunc(target, same), slices.IndexFunc(previous, same)
		switch {
		case wanted >= 0:
			var beforeMap map[string]any
			if before >= 0 {
				beforeMap, _ = previous[before].(map[string]any)
			}
			liveMap, _ := value.(map[string]any)
			if wantedMap, ok := target[wanted].(map[string]any); ok {
				k.keepInMap(wantedMap, liveMap, beforeMap, elementOwners, "")
			}
		case before < 0 && elementOwners.createdBy(controller):
			// At the same position, as a new order would restart pods.
			target = slices.Insert(target, min(i, len(target)), value)
		}
	}
	return target
}

// Covers reports whether whole has every value that part has.
func Covers(whole, part any) bool {
	switch part := part.(type) {
	case map[string]any:
		wholeMap, _ := whole.(map[string]any)
		for key, value := range part {
			if !Covers(wholeMap[key], value) {
				return false
			}
		}
		return true
	case []any:
		wholeList, _ := whole.([]any)
		for i, counterpart := range fieldpath.Pair(part, wholeList) {
			if !Covers(counterpart, part[i]) {
				return false
			}
		}
		return true
	}
	return whole == nil && isZero(part) || len(fieldpath.Changed(whole, part)) == 0
}

// isZero reports whether the server may drop the value as meaning nothing.
func isZero(value any) bool { return object.IsEmpty(value) || value == false || value == int64(0) }
