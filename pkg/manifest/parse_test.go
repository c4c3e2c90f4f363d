package manifest

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// head is four lines long.
const head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"

func files(texts ...string) []source.File {
	var result []source.File
	for i, text := range texts {
		result = append(result, source.File{Origin: fmt.Sprintf("%c.yml", 'a'+i), Data: []byte(text)})
	}
	return result
}

func configMap(name string) string { return strings.Replace(head, "name: a", "name: "+name, 1) }

func jsonConfigMap(name string) string {
	return `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "` + name + `"}}`
}

func TestParseFindsObjects(t *testing.T) {
	for name, tc := range map[string]struct {
		input string
		want  []string
	}{
		"nothing":                  {"", nil},
		"Helm's output":            {"---\n# Source: a\n\n---\n# Source: b\n" + head + "--- # c\n---\n{}\n---\nnull\n", []string{"ConfigMap/a a.yml:6"}},
		"CRLF":                     {strings.ReplaceAll(head+"---\n"+configMap("b"), "\n", "\r\n"), []string{"ConfigMap/a a.yml:1", "ConfigMap/b a.yml:6"}},
		"lone carriage returns":    {strings.ReplaceAll("# c\n"+head+"---\n"+configMap("b"), "\n", "\r"), []string{"ConfigMap/a a.yml:2", "ConfigMap/b a.yml:7"}},
		"directive and end marker": {"%YAML 1.1\n---\n" + head + "...\n---\n" + configMap("b"), []string{"ConfigMap/a a.yml:3", "ConfigMap/b a.yml:9"}},
		"content after the dashes": {head + "--- " + jsonConfigMap("b"), []string{"ConfigMap/a a.yml:1", "ConfigMap/b a.yml:5"}},
		"dashes in a scalar":       {head + "data:\n  x: |\n    ---\n    y\n", []string{"ConfigMap/a a.yml:1"}},
		"concatenated JSON":        {jsonConfigMap("a") + jsonConfigMap("b") + "\n\t" + jsonConfigMap("c"), []string{"ConfigMap/a a.yml:1", "ConfigMap/b a.yml:1", "ConfigMap/c a.yml:2"}},
		"YAML in flow style":       {"{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: b}}", []string{"Pod/b/a a.yml:1"}},
		"nested lists":             {"kind: List\napiVersion: v1\nitems:\n- " + jsonConfigMap("a") + "\n- kind: List\n  items:\n  - " + jsonConfigMap("b"), []string{"ConfigMap/a a.yml:4", "ConfigMap/b a.yml:7"}},
		"typed list":               {"kind: RoleList\napiVersion: rbac.authorization.k8s.io/v1\nitems:\n- metadata: {name: a}", []string{"Role/a a.yml:4"}},
		"empty list":               {"kind: List\napiVersion: v1\nitems:\n", nil},
		"kind that ends in List":   {"kind: AllowList\napiVersion: example.com/v1\nmetadata: {name: a}\nitems: [x]", []string{"AllowList/a a.yml:1"}},
		"two kapp Configs":         {strings.Repeat("---\napiVersion: kapp.k14s.io/v1alpha1\nkind: Config\n", 2), []string{"Config/ a.yml:2", "Config/ a.yml:5"}},
	} {
		t.Run(name, func(t *testing.T) {
			objects, warnings, err := Parse(t.Context(), files(tc.input))
			require.NoError(t, err)
			assert.Empty(t, warnings)
			var got []string
			for _, o := range objects {
				got = append(got, o.Content.ID().String()+" "+o.Place)
			}
			assert.Equal(t, tc.want, got)
		})
	}
}

func TestParseRefusesWithPlaceAndWithoutValue(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString(head + "l0: &l0 [hunter2]\n")
	for i := 1; i < 30; i++ {
		fmt.Fprintf(&bomb, "l%d: &l%d [*l%d, *l%d]\n", i, i, i-1, i-1)
	}
	for _, tc := range []struct{ input, want string }{
		{"hunter2", "a.yml:1: expected a Kubernetes object, found text"},
		{head + "---\n- hunter2", "a.yml:6: expected a Kubernetes object, found a list"},
		{"kind: hunter2", "a.yml:1: the object has no apiVersion"},
		{"apiVersion: a/b/hunter2", "apiVersion must have the form"},
		{"apiVersion: v1", "the object has no kind"},
		{"apiVersion: v1\nkind: Pod", "the object has no metadata.name"},
		{"apiVersion: v1\nkind: Pod\nmetadata: hunter2", "metadata must be a map"},
		{"apiVersion: v1\nkind: Pod\nmetadata: {generateName: hunter2}", "generateName cannot be used"},
		{configMap("12"), "metadata.name must be a string, found a number"},
		{head + "  namespace: no", "metadata.namespace must be a string, found a boolean"},
		{head + "  labels: {b: 1, a: on}", `metadata.labels["a"] must be a string, found a boolean; put it in quotes`},
		{head + "  annotations: [hunter2]", "metadata.annotations must be a map"},
		{"kind: List\napiVersion: v1\nitem: []", "a List needs a list named items"},
		{"kind: List\nitems:\n- " + jsonConfigMap("a") + "\n- hunter2", "a.yml:4: expected a Kubernetes object"},
		{"\n" + head + "data:\n  a:\n    b: c\n    d: e\n   f: hunter2", "a.yml:10: invalid YAML: did not find expected key"},
		{head + "data: a: hunter2", "a.yml:5: invalid YAML: mapping values are not allowed"},
		{head + "data: \"hunter2\nmore: x\n", "a.yml:5: invalid YAML"},
		{head + "data: *hunter2", "a.yml:5: invalid YAML: an alias has no anchor"},
		{head + "...\n" + configMap("hunter2"), "invalid YAML"},
		{head + "data: !!int hunter2", "a.yml:5: the value is not a valid int"},
		{head + "data: .inf", "a.yml:5: JSON has no infinite"},
		{head + "data: {{ hunter2 }}", "a.yml:5: a map or list is used as a key"},
		{head + "null: hunter2", "a.yml:5: null is used as a key"},
		{head + "<<: hunter2", "a.yml:5: << takes a map"},
		{jsonConfigMap("a") + "\n{\n\"a\": hunter2}", "a.yml:3: invalid JSON"},
		{"{\n\"a\": [\"hunter2\"", "a.yml:2: invalid JSON: it ends too early"},
		{head + "data: &a {b: *a}", "a.yml:5: an alias contains itself"},
		{head + "data: &a {<<: *a}", "a.yml:5: an alias contains itself"},
		{head + "data: " + strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth), "a.yml:5: maps and lists nest deeper"},
		{head + "data: " + strings.Repeat("[", 1e6), "a.yml:5: maps and lists nest deeper"},
		{strings.Repeat(`{"a":`, 1e6), "a.yml:1: maps and lists nest deeper"},
		{bomb.String(), "aliases expand to more than"},
		{head + "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 100) + "]", "a.yml:6: aliases expand"},
		{strings.Repeat("---\nhunter2\n", 25), "and 15 more errors"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			objects, _, err := Parse(t.Context(), files(tc.input))
			require.ErrorContains(t, err, tc.want)
			assert.NotContains(t, err.Error(), "hunter2")
			assert.Empty(t, objects)
		})
	}
}

func TestParseValuesOfFields(t *testing.T) {
	for name, tc := range map[string]struct {
		input   string
		want    any
		warning string
	}{
		"integer above 2^53":  {input: "9007199254740993", want: int64(9007199254740993)},
		"bare equals sign":    {input: "=", want: "="},
		"last newline":        {input: "|\n  a\n", want: "a\n"},
		"key on":              {input: "{on: 1}", want: map[string]any{"true": int64(1)}},
		"repeated key":        {"\n  a: hunter2\n  a: b", map[string]any{"a": "b"}, `a.yml:7: key "a" is given twice; the last one counts`},
		"override after <<":   {input: "{<<: {a: x, b: x}, a: z}", want: map[string]any{"a": "z", "b": "x"}},
		"override before <<":  {"{a: z, <<: {a: x}}", map[string]any{"a": "x"}, "a.yml:5: << overrides 1 of the keys before it, as in kubectl; put it first to keep them"},
		"first of << wins":    {input: "{<<: [{a: x}, {a: z}]}", want: map[string]any{"a": "x"}},
		"warned at an anchor": {"[&a {k: x, k: z}, *a]", []any{map[string]any{"k": "z"}, map[string]any{"k": "z"}}, `a.yml:5: key "k" is given twice; the last one counts`},
	} {
		t.Run(name, func(t *testing.T) {
			objects, warnings, err := Parse(t.Context(), files(head+"data: "+tc.input))
			require.NoError(t, err)
			assert.Equal(t, tc.want, objects[0].Content["data"])
			assert.Equal(t, tc.warning, strings.Join(warnings, "\n"))
		})
	}
}

func TestJSONKeepsLargeIntegersAndReportsRepeatedKeys(t *testing.T) {
	values, warnings, err := ParseValues(t.Context(), files("{\"a\": 1,\n\"a\": 9007199254740993, \"b\": \"\\/\\ud83d\\ude00\"}"))
	require.NoError(t, err)
	assert.Equal(t, []Value{{Content: map[string]any{"a": int64(9007199254740993), "b": "/😀"}, Place: "a.yml:1"}}, values)
	assert.Equal(t, []string{`a.yml:2: key "a" is given twice; the last one counts`}, warnings)
}

func TestNullLabelIsEmpty(t *testing.T) {
	objects, _, err := Parse(t.Context(), files(head+"  annotations:\n  labels:\n    a:\n"))
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"a": ""}, objects[0].Content.Map("metadata")["labels"])
}

func TestAliasesShareNoMemory(t *testing.T) {
	objects, _, err := Parse(t.Context(), files(head+"  labels: &l {a: b}\nselector: *l"))
	require.NoError(t, err)
	objects[0].Content.Map("metadata")["labels"].(map[string]any)["app"] = "1"
	assert.Equal(t, map[string]any{"a": "b"}, objects[0].Content["selector"])
}

func TestRepeatedObjects(t *testing.T) {
	t.Run("identical copies count once", func(t *testing.T) {
		objects, _, err := Parse(t.Context(), files(configMap("b")+"---\n"+head, jsonConfigMap("a")))
		require.NoError(t, err)
		require.Len(t, objects, 2)
		assert.Equal(t, "a.yml:6", objects[1].Place, "the first copy is the one kept")
	})
	t.Run("differing copies name both places", func(t *testing.T) {
		_, _, err := Parse(t.Context(), files(head, "\n"+head+"data: {}"))
		assert.ErrorContains(t, err, "b.yml:2: the same object is defined differently at a.yml:1")
	})
}

func TestSplitLeavesOutWhatDoesNotAffectContent(t *testing.T) {
	assert.Equal(t, []document{{Origin: "a.yml", Line: 3, Data: []byte("a: 1\n")}, {Origin: "a.yml", Line: 6, Data: []byte("b: 2")}},
		split(files("---\n# note\na: 1\n---\n---\nb: 2")))
}

func TestParseStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err := Parse(ctx, files(head))
	assert.ErrorIs(t, err, context.Canceled)
}

func BenchmarkParseConfigMaps(b *testing.B) {
	var text strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&text, "---\n%sdata:\n  colour: blue\n", configMap(fmt.Sprint("c", i)))
	}
	input := files(text.String())
	for b.Loop() {
		_, _, err := Parse(b.Context(), input)
		require.NoError(b, err)
	}
}
