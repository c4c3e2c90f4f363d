package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
	kjson "k8s.io/apimachinery/pkg/util/json"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
	"github.com/carvel-dev/terraform-provider-carvel/test/checkout"
)

// asKubectl reads YAML with the libraries and steps that kubectl uses.
func asKubectl(data []byte) ([]any, error) {
	var values []any
	documents := kyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return nil, err
		}
		text, err := yaml.YAMLToJSON(document)
		if err != nil {
			return nil, err
		}
		var value any
		if err := kjson.Unmarshal(text, &value); err != nil {
			return nil, err
		}
		if value != nil {
			values = append(values, value)
		}
	}
}

func requireAsKubectl(t *testing.T, file source.File) {
	t.Helper()
	want, err := asKubectl(file.Data)
	require.NoError(t, err)
	values, _, err := ParseValues(t.Context(), []source.File{file})
	require.NoError(t, err)
	var got []any
	for _, value := range values {
		got = append(got, value.Content)
	}
	require.Equal(t, want, got, file.Origin)
}

var scalars = []string{
	"", "~", "Null", "nULL", "y", "N", "yes", "oN", "Off", "TRUE", "=", "<<", "[-]", "+", ".", "_1",
	"0", "-0", "+1", "010", "0644", "089", "0o17", "0x1F", "-0x1f", "0b101", "-0b11", "1_000", "1__", "1:30", "0x", "0x1p4",
	"9007199254740993", "9223372036854775807", "-9223372036854775809", "123456789012345678901234567890",
	"1.0", "1.10", "-0.0", ".5", "-.5", "._5", "1.", "1e3", "1e-7", "1.5e18", "1e21", "1e999", "12e03", "1.2.3", "+inf", "-Infinity", "NaN",
	"2001-01-01", "2001-12-14T21:59:43.10-05:00", "2001-12-14 21:59:43", "500m", "2048Mi",
	`"on"`, `'1'`, `"\x41\u00e9\e"`, "!!str 1", "!!int '12'", "!!float 1", "!!bool 'yes'", "!!null ''", "!!timestamp 2001-01-01",
	"!!binary aGk=", "!!binary /w==", "!other 1", "|\n  a", "|-\n  a\n", "|+\n  a\n\n# c", ">\n  a\n  b\n\n  c", "a\n  b", "a #b", "a#b",
	"[a:b, http://c/d, e: f]", "{a:b, c}", "{<<: {a: 1}, a: 2}", "{a: 2, <<: {a: 1}}", `{"<<": {a: 1}}`, "{<<: [{a: 1}, {a: 2, b: 2}]}",
	"{on: 1, 0x10: 2, 1.50: 3, 1e3: 4, 2001-01-01: 5, .inf: 6, 3.141592653589793: 7}",
}

func TestScalarsAreReadAsKubectlDoes(t *testing.T) {
	for _, text := range scalars {
		t.Run(text, func(t *testing.T) { requireAsKubectl(t, files("v: " + text)[0]) })
	}
}

// FuzzParse looks for panics, and for content that cannot be sent as JSON.
func FuzzParse(f *testing.F) {
	for _, text := range scalars {
		f.Add(head + "v: " + text)
	}
	f.Add(jsonConfigMap("a") + jsonConfigMap("b"))
	f.Fuzz(func(t *testing.T, text string) {
		objects, _, err := Parse(t.Context(), files(text))
		if err != nil {
			require.Regexp(t, `^a\.yml:\d+: `, err.Error())
			require.NotContains(t, err.Error(), "the parser failed")
		}
		for _, object := range objects {
			_, err := json.Marshal(object.Content)
			require.NoError(t, err)
		}
	})
}

func corpus(t testing.TB, elem ...string) []source.File {
	t.Helper()
	path, err := checkout.Corpus(elem...)
	if errors.Is(err, checkout.ErrNoCorpus) {
		t.Skip(err)
	}
	require.NoError(t, err)
	loaded, err := source.Load(t.Context(), []string{path}, source.Options{Manifests: true})
	require.NoError(t, err)
	require.NotEmpty(t, loaded)
	return loaded
}

func TestCorpusIsReadAsKubectlDoes(t *testing.T) {
	for _, file := range corpus(t) {
		requireAsKubectl(t, file)
	}
}

func BenchmarkParseKubePrometheus(b *testing.B) {
	input := corpus(b, "kube-prometheus")
	for b.Loop() {
		_, _, err := Parse(b.Context(), input)
		require.NoError(b, err)
	}
}
