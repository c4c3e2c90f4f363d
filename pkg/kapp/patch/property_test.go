package patch_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/patch"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// A key always has a value of one type, as under a schema.
func drawMap(t *rapid.T, depth int, isPatch bool) map[string]any {
	fields := map[string]any{}
	for _, key := range []string{"text", "number", "args", "map", "named"} {
		switch choice := rapid.IntRange(0, 5).Draw(t, key); {
		case choice < 2, depth == 0 && (key == "map" || key == "named"):
		case choice == 5 && isPatch:
			fields[key] = nil
		case key == "map":
			fields[key] = drawMap(t, depth-1, isPatch)
		case key == "named":
			fields[key] = drawList(t, depth-1, isPatch)
		default:
			fields[key] = map[string]any{"text": "abcd"[:choice-1], "number": int64(choice), "args": []any{int64(choice)}}[key]
		}
	}
	return fields
}

func drawList(t *rapid.T, depth int, isPatch bool) (list []any) {
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 3, rapid.ID).Draw(t, "names") {
		element := drawMap(t, depth, isPatch)
		if element["name"] = name; isPatch && rapid.IntRange(0, 5).Draw(t, "delete") == 5 {
			element["$patch"] = "delete"
		}
		list = append(list, element)
	}
	return list
}

// editOthers makes one edit, to a field that no patch has, in both objects. It goes only where both have a map.
func editOthers(t *rapid.T, patched, untouched map[string]any) {
	var pairs [][2]map[string]any
	if child, found := untouched["map"].(map[string]any); found {
		pairs = append(pairs, [2]map[string]any{object.Object(patched).Map("map"), child})
	}
	for _, element := range object.Object(untouched).Maps("named") {
		for _, counterpart := range object.Object(patched).Maps("named") {
			if counterpart["name"] == element["name"] {
				pairs = append(pairs, [2]map[string]any{counterpart, element})
			}
		}
	}
	pairs = slices.DeleteFunc(pairs, func(pair [2]map[string]any) bool { return pair[0] == nil })
	if i := rapid.IntRange(-1, len(pairs)-1).Draw(t, "where"); i >= 0 {
		editOthers(t, pairs[i][0], pairs[i][1])
		return
	}
	value := rapid.SampledFrom([]string{"", "x", "z"}).Draw(t, "value")
	for _, fields := range []map[string]any{patched, untouched} {
		if fields["theirs"] = value; value == "" {
			delete(fields, "theirs")
		}
	}
}

// inOrder sorts named lists. Removed elements go back to their old positions, which others may have shifted.
func inOrder(fields object.Object) object.Object {
	if fields != nil {
		list, _ := fields["named"].([]any)
		slices.SortFunc(list, func(a, b any) int {
			return strings.Compare(object.Object(a.(map[string]any)).Text("name"), object.Object(b.(map[string]any)).Text("name"))
		})
		for _, child := range append(fields.Maps("named"), fields.Map("map")) {
			inOrder(child)
		}
	}
	return fields
}

func drawWidget(t *rapid.T, isPatch bool) object.Object {
	obj := parse(t, widget)
	obj["spec"] = drawMap(t, 2, isPatch)
	return obj
}

func TestAnObjectEndsAsItWouldHaveWithoutThePatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		untouched := drawWidget(t, false)
		target, err := try(t, patch.Target{Live: untouched}, one, drawWidget(t, true))
		require.NoError(t, err)
		for range rapid.IntRange(0, 4).Draw(t, "edits") {
			editOthers(t, target.Live.Map("spec"), untouched.Map("spec"))
		}
		require.Empty(t, target.Drift(one))
		require.Equal(t, untouched, takeOff(t, target, one).Live)
	})
}

func TestAnObjectEndsAsItWouldHaveWithoutTwoAppsThatChangeTheirPatches(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		untouched := drawWidget(t, false)
		target, apps := patch.Target{Live: untouched.Copy()}, []patch.Claimant{one, two}
		for range rapid.IntRange(1, 6).Draw(t, "steps") {
			app, manifest := rapid.SampledFrom(apps).Draw(t, "app"), drawWidget(t, true)
			next, err := try(t, target, app, manifest)
			if _, conflict := errors.AsType[*patch.ConflictError](err); conflict {
				target = takeOff(t, target, app)
				continue
			}
			require.NoError(t, err)
			target = next
			editOthers(t, target.Live.Map("spec"), untouched.Map("spec"))
			require.Empty(t, slices.Concat(target.Drift(one), target.Drift(two)))
			again, err := try(t, target, app, manifest)
			require.NoError(t, err)
			require.Equal(t, target.Live, again.Live, "a second apply changes nothing")
		}
		for _, app := range rapid.Permutation(apps).Draw(t, "order") {
			target = takeOff(t, target, app)
		}
		require.Empty(t, target.Live.Annotations())
		require.Equal(t, inOrder(untouched.Map("spec")), inOrder(target.Live.Map("spec")))
	})
}
