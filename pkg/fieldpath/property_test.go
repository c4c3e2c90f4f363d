package fieldpath

import (
	"reflect"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// Few words, so that two values often overlap.
var words = rapid.SampledFrom([]string{"a", "b.c", "0"})

func objects(depth int) *rapid.Generator[map[string]any] { return rapid.MapOf(words, values(depth)) }

func values(depth int) *rapid.Generator[any] {
	scalars := rapid.SampledFrom([]any{nil, true, "x", int64(1), 1.5})
	if depth == 0 {
		return scalars
	}
	inner := values(depth - 1)
	named := rapid.Custom(func(t *rapid.T) any {
		return map[string]any{"name": words.Draw(t, "name"), "v": inner.Draw(t, "v")}
	})
	return rapid.OneOf(scalars, objects(depth-1).AsAny(), rapid.SliceOfN(inner, 0, 2).AsAny(), rapid.SliceOfN(named, 0, 3).AsAny())
}

func TestChangedPathsAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after := objects(2).Draw(t, "before"), objects(2).Draw(t, "after")
		changed := Changed(before, after)
		require.Equal(t, reflect.DeepEqual(before, after), len(changed) == 0)
		require.Equal(t, changed, Changed(after, before))
		require.Empty(t, Changed(before, runtime.DeepCopyJSONValue(before)))
		for i, path := range changed {
			require.NotEqual(t, path.Get(before), path.Get(after), path)
			if i > 0 {
				previous := changed[i-1]
				require.False(t, len(previous) <= len(path) && slices.Equal(previous, path[:len(previous)]), "%v leads into %v", previous, path)
			}
			parsed, err := Parse(path.String())
			require.NoError(t, err)
			require.Equal(t, path, parsed)
		}
	})
}

func TestCopyFromSettlesAChangedPath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original, src := objects(2).Draw(t, "dst"), objects(2).Draw(t, "src")
		for _, path := range Changed(original, src) {
			dst := runtime.DeepCopyJSONValue(original).(map[string]any)
			path.CopyFrom(dst, src)
			require.Equal(t, path.Get(src), path.Get(dst), path)
		}
	})
}
