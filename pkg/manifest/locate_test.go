package manifest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/manifest"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

func TestLocateFindsTheLineOfAField(t *testing.T) {
	const head = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n"
	for name, c := range map[string]struct{ text, field, want string }{
		"a key, not its value":      {head + "spec:\n  a: 1\n", "spec", "f:4"},
		"in a list":                 {head + "spec:\n- a: 1\n- a: 2\n  b: 3\n", "spec[1].b", "f:7"},
		"the parent of what is not": {head + "spec:\n  a:\n    b: 1\n", "spec.a.c.d", "f:5"},
		"a later document":          {"# one\n---\nkind: A\napiVersion: v1\nmetadata: {name: b}\n---\n\n# two\n" + head + "spec: 1\n", "spec", "f:12"},
		"the last of two keys":      {head + "spec: 1\nspec: 2\n", "spec", "f:5"},
		"a key that is respelt":     {head + "spec:\n  a: 1\n  on: 2\n", "spec.true", "f:6"},
		"through an alias":          {head + "x: &x\n  a: 1\nspec: *x\n", "spec.a", "f:5"},
		"through a merge":           {head + "x: &x\n  a: 1\nz: &z\n  a: 2\nspec:\n  <<: [*x, *z]\n  b: 1\n", "spec.a", "f:5"},
		"over a merge":              {head + "x: &x\n  a: 1\nspec:\n  <<: *x\n  a: 2\n", "spec.a", "f:8"},
		"an item of a List":         {"apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  metadata: {name: a}\n  kind: Pod\n", "kind", "f:6"},
		"JSON":                      {`{"apiVersion": "v1", "kind": "A", "metadata": {"name": "b"}}` + "\n" + `{"apiVersion": "v1",` + "\n" + `"kind": "Pod", "metadata": {"name": "a"}}`, "kind", "f:3"},
	} {
		t.Run(name, func(t *testing.T) {
			files := []source.File{{Origin: "e", Data: []byte("kind: B\napiVersion: v1\nmetadata: {name: c}\n")}, {Origin: "f", Data: []byte(c.text)}}
			objects, _, err := manifest.Parse(t.Context(), files)
			require.NoError(t, err)
			field, err := fieldpath.Parse(c.field)
			require.NoError(t, err)
			assert.Equal(t, c.want, manifest.Locate(files, objects[len(objects)-1].Place, field))
		})
	}
}
