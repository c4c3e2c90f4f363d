package ytt

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
)

const loadData = "#@ load(\"@ytt:data\", \"data\")\n"

type texts = map[string]string

// inTree makes a new directory of files the working directory.
func inTree(t *testing.T, files texts) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func render(t *testing.T, req Request) *Result {
	t.Helper()
	result, err := Render(t.Context(), req)
	require.NoError(t, err)
	return result
}

func configMap(name, value string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\ndata:\n  k: %s\n", name, value)
}

func TestValuesApplyInYttsOrder(t *testing.T) {
	inTree(t, texts{"values/1.YML": "{a: file, b: file, c: file, d: file}", "values/README.md": "Not: values: here"})
	result := render(t, Request{
		ConfigYAML:  loadData + "--- #@ data.values\n",
		ValuesFiles: []string{"values"},
		DataValues:  []string{"{b: first, c: first, d: first}", "", `{"b":"text"}`},
		Values:      texts{"c": "1", "d": "1"},
		ValuesYAML:  texts{"d": "1", "e": "{f: 1, g: 1}", "e.f": "2"},
	})
	assert.Equal(t, "a: file\nb: text\nc: \"1\"\nd: 1\ne:\n  f: 2\n  g: 1\n", result.YAML)
}

func TestValuesReachAPrivateLibrary(t *testing.T) {
	inTree(t, texts{"lib.yml": "a: file\n"})
	result := render(t, Request{
		InlineFiles: texts{"_ytt_lib/app/app.yml": loadData + "--- #@ data.values\n"},
		ConfigYAML:  "#@ load(\"@ytt:library\", \"library\")\n#@ load(\"@ytt:template\", \"template\")\n--- #@ template.replace(library.get(\"app\").eval())\n",
		ValuesFiles: []string{"@app:lib.yml"},
		Values:      texts{"@app:b": "flag"},
	})
	assert.Equal(t, "a: file\nb: flag\n", result.YAML)
}

func TestOnlyParsedFilesAreCleaned(t *testing.T) {
	inTree(t, texts{
		"app.tpl":  "\ufeff#@ load(\"@ytt:base64\", \"base64\")\r\n" + loadData + "a: #@ base64.encode(data.read(\"blob.bin\"))\r\n",
		"blob.bin": "\xff\xfe\r\n\x00",
		"run.txt":  "echo (@= \"hi\" @)\r\n",
	})
	result := render(t, Request{Files: []string{"app.tpl", "blob.bin", "run.txt"}, FileMarks: []string{"app.tpl:type=yaml-template"}})
	assert.Equal(t, texts{"app.tpl": "a: //4NCgA=\n", "run.txt": "echo hi\r\n"}, result.OutputFiles)
	assert.Empty(t, result.Warnings)
}

func TestManifestsHoldEachObjectOnce(t *testing.T) {
	widget := func(group string) string { return "apiVersion: " + group + "/v1\nkind: Widget\nmetadata:\n  name: w\n" }
	result := render(t, Request{ConfigYAML: strings.Join([]string{
		configMap("a", "one"), configMap("a", "one"), configMap("b", "one"), configMap("b", "two"),
		widget("x.example"), widget("y.example"),
		"apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Secret, metadata: {name: s, namespace: ns}}\n",
		"apiVersion: kapp.k14s.io/v1alpha1\nkind: Config\n", "just: yaml\n", "- list\n",
	}, separator)})

	assert.Len(t, result.Documents, 10)
	assert.Equal(t, []Manifest{
		{"ConfigMap/a", configMap("a", "one")},
		{"ConfigMap/b", configMap("b", "two")},
		{"Widget.x.example/w", widget("x.example")},
		{"Widget.y.example/w", widget("y.example")},
		{"Secret/ns/s", "apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\n  namespace: ns\n"},
	}, result.Manifests)
	assert.Equal(t, []string{"ConfigMap/b is rendered more than once, differently; manifests holds the last"}, result.Warnings)
}

func TestManifestKeysNameTheGroupOnlyOnCollision(t *testing.T) {
	service := func(apiVersion, name string) string {
		return fmt.Sprintf("{apiVersion: %s, kind: Service, metadata: {name: %s, namespace: ns}}\n", apiVersion, name)
	}
	services := []string{service("v1", "a"), service("serving.knative.dev/v1", "a"), service("serving.knative.dev/v1", "b")}
	var keys []string
	for _, m := range render(t, Request{ConfigYAML: strings.Join(services, separator)}).Manifests {
		keys = append(keys, m.Key)
	}
	assert.Equal(t, []string{"Service/ns/a", "Service.serving.knative.dev/ns/a", "Service/ns/b"}, keys)
}

func TestManifestsReadListsAsKappDoes(t *testing.T) {
	result := render(t, Request{ConfigYAML: strings.Join([]string{
		"{apiVersion: v1, kind: SecretList, items: [{metadata: {name: typed}}, {}, null]}\n",
		"{apiVersion: v1, kind: List, metadata: {name: all}, items: [{apiVersion: v1, kind: Pod, metadata: {name: a}}]}\n",
		"{apiVersion: x.example/v1, kind: AllowList, metadata: {name: b}, items: [x]}\n",
	}, separator)})
	assert.Equal(t, []Manifest{
		{"Secret/typed", "apiVersion: v1\nkind: Secret\nmetadata:\n  name: typed\n"},
		{"Pod/a", "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n"},
		{"AllowList/b", result.Documents[2]},
	}, result.Manifests)
}

func TestCopiesThatDifferOnlyInKeyOrderAreOneManifest(t *testing.T) {
	inTree(t, texts{"app.yml": "{apiVersion: v1, kind: Service, metadata: {name: a}}\n---\n{kind: Service, metadata: {name: a}, apiVersion: v1}\n"})
	result := render(t, Request{Files: []string{"app.yml"}})
	assert.Len(t, result.Manifests, 1)
	assert.Empty(t, result.Warnings)
}

func TestOutputFilesOfOneNameAreJoined(t *testing.T) {
	inTree(t, texts{"a/app.yml": "a: 1\n", "b/app.yml": "b: 1\n", "c/app.yml": ""})
	assert.Equal(t, texts{"app.yml": "a: 1\n---\nb: 1\n"}, render(t, Request{Files: []string{"a", "b", "c"}}).OutputFiles)
}

func TestBranchesAreNotRepeatedKeys(t *testing.T) {
	result := render(t, Request{ConfigYAML: "#@ if True:\na: 1\n#@ else:\na: 2\n#@ end\n"})
	assert.Equal(t, "a: 1\n", result.YAML)
	assert.Empty(t, result.Warnings)
}

func TestDocumentsSurviveAnyContent(t *testing.T) {
	fragment := rapid.SampledFrom([]string{"---", "\n", "\n---\n", "...", " ", "a", "#@", ": ", "é", strings.Repeat("word ", 20)})
	rapid.Check(t, func(t *rapid.T) {
		var want []string
		req := Request{ConfigYAML: loadData, Values: texts{}}
		for i, parts := range rapid.SliceOfN(rapid.SliceOfN(fragment, 0, 6), 1, 4).Draw(t, "documents") {
			want = append(want, strings.Join(parts, ""))
			req.Values[fmt.Sprint("v", i)] = want[i]
			req.ConfigYAML += fmt.Sprintf("--- #@ data.values.v%d\n", i)
		}
		result, err := Render(context.Background(), req)
		require.NoError(t, err)
		require.Equal(t, result.YAML, strings.Join(result.Documents, separator))
		got := make([]string, len(result.Documents))
		for i, document := range result.Documents {
			require.NoError(t, yaml.Unmarshal([]byte(document), &got[i]))
		}
		require.Equal(t, want, got)
	})
}

func TestBadInputGetsAClearError(t *testing.T) {
	levels := []string{"a0: &a0 [x, x, x, x, x, x, x, x, x, x]"}
	for i := 1; i < 10; i++ {
		levels = append(levels, fmt.Sprintf("a%d: &a%[1]d [%s]", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10)))
	}
	bomb := strings.Join(levels, "\n")
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	inTree(t, texts{"latin1.yml": "a: 1\nb: caf\xe9\n"})

	for name, c := range map[string]struct {
		req  Request
		want string
	}{
		"aliases that multiply":    {Request{ConfigYAML: bomb}, "stdin.yml:6: aliases expand to more than"},
		"the same in a value":      {Request{ValuesYAML: texts{"k": bomb}}, `values_yaml["k"]:6: aliases expand`},
		"deep nesting":             {Request{ConfigYAML: nested(501) + "\n---\n" + nested(600)}, "nest deeper than 500 levels"},
		"very deep nesting":        {Request{ConfigYAML: nested(100_000)}, "nest deeper than 500 levels"},
		"another encoding":         {Request{Files: []string{"latin1.yml"}}, "latin1.yml: line 2 is not UTF-8"},
		"an equals sign in keys":   {Request{Values: texts{"a=b": "c"}}, `values: the key "a=b"`},
		"an ordinary comment":      {Request{ConfigYAML: "a: #@ 1\n# note\n"}, "ignore_unknown_comments = true"},
		"a pasted line separator":  {Request{ConfigYAML: "a: 1\nb: \"x\u2028y\"\nc: 1"}, "stdin.yml:2: ytt cannot read a Unicode line separator"},
		"a panic inside a builtin": {Request{ConfigYAML: "#@ load('@ytt:json', 'json')\na: #@ json.encode({1: 2})"}, "stdin.yml:2"},
		"an inline name":           {Request{InlineFiles: texts{"../a.yml": "a: 1"}}, "plain relative path"},
		"a mark with no file":      {Request{FileMarks: []string{"a.yml:exclude=true"}}, "to match at least one file"},
		"on: in values":            {Request{DataValues: []string{"a: 1\non: push\n"}}, "data_values[0]:2: on"},
		"on: in a schema":          {Request{ConfigYAML: "#@data/values-schema\n---\non: push\n"}, "stdin.yml:3: on"},
		"endless recursion":        {Request{ConfigYAML: "#@ def f(n):\n#@   return f(n + 1)\n#@ end\na: #@ f(0)\n"}, "function f called recursively"},
		"files that load each other": {
			Request{InlineFiles: texts{"a.star": `load("b.star", "b")`, "b.star": `load("a.star", "a")`}},
			"files load each other without end",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Render(t.Context(), c.req)
			require.ErrorContains(t, err, c.want)
			assert.Less(t, len(err.Error()), 1000)
		})
	}

	t.Run("deep recursion that ends still works afterwards", func(t *testing.T) {
		result := render(t, Request{ConfigYAML: "#@ def f(n):\n#@   return n and 1 + f(n - 1)\n#@ end\na: #@ f(5000)\n"})
		assert.Equal(t, "a: 5000\n", result.YAML)
	})
}

func TestTwentyRendersAtOnce(t *testing.T) {
	var renders sync.WaitGroup
	for i := range 20 {
		renders.Go(func() {
			result, err := Render(t.Context(), Request{
				ConfigYAML: "#@ load(\"@ytt:math\", \"math\")\n" + loadData + "a: #@ math.floor(data.values.a + 0.5)\n",
				ValuesYAML: texts{"a": fmt.Sprint(i)},
			})
			if assert.NoError(t, err) {
				assert.Equal(t, fmt.Sprintf("a: %d\n", i), result.YAML)
			}
		})
	}
	renders.Wait()
}
