package helm

import (
	"bytes"
	"errors"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"pgregory.net/rapid"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
	"github.com/carvel-dev/terraform-provider-carvel/test/registry"
)

func TestAnyTextPassesThroughSetString(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a0 ,={}[].\\\"'\n\té"))).Draw(t, "text")
		merged, err := Values{SetString: files{"a.b": text, "list[0]": text}}.Merge()
		require.NoError(t, err)
		require.Equal(t, map[string]any{"a": map[string]any{"b": text}, "list": []any{text}}, merged)
	})
}

func TestLaterValuesWin(t *testing.T) {
	merged, err := Values{
		Documents: []string{"{a: first, b: first, c: first, d: first, e: first}", "", "    b: second\r\n    ---\r\n    c: second\r\n"},
		Set:       files{"c": "3", "d": "set", "tag": "1.10", "zip": "01234", "on": "true"}, SetString: files{"d": "4", "e": "string"}, WriteOnly: "e: last",
	}.Merge()
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"a": "first", "b": "second", "c": int64(3), "d": "4", "e": "last", "tag": "1.10", "zip": "01234", "on": true}, merged)
}

func TestErrorsGiveThePlaceAndNoValue(t *testing.T) {
	const schema = `{"properties": {"password": {"pattern": "^x$", "format": "ipv4", "maxLength": 2}, "pin": {"maximum": 5}, "mode": {"enum": ["fast"]}}}`
	secret := Values{Set: files{"password": "hunter2'x", "pin": "987654", "mode": "hunter2", "text": "hunter2 {{ nope }}"}}
	template := func(text string) files { return files{"templates/a.yaml": "a: 1\n" + text} }
	for name, c := range map[string]struct {
		chart            files
		values           Values
		want             string
		dependsOnCluster bool
	}{
		"syntax":             {chart: template("{{ end }}"), want: "web/templates/a.yaml:2: unexpected {{end}}"},
		"nil":                {chart: template("{{ .Values.a.b }}"), want: "web/templates/a.yaml:2: at <.Values.a.b>: nil pointer"},
		"required":           {chart: template(`{{ required "give a host" .Values.host }}`), want: "web/templates/a.yaml:2: give a host"},
		"fail":               {chart: template(`{{ printf "bad %s %s" .Values.password (b64enc .Values.mode) | fail }}`), values: secret, want: "bad (sensitive) (sensitive)"},
		"made up":            {chart: template(`{{ randAlpha 20 | printf "bad %s" | fail }}`), want: "bad (sensitive)"},
		"looked up":          {chart: template(`{{ (lookup "v1" "Secret" "apps" "db").data.password | b64dec | fail }}`), want: "a.yaml:2: (sensitive)"},
		"tpl":                {chart: template(`{{ tpl .Values.text . }}`), values: secret, want: "in the text given to tpl"},
		"tpl of no text":     {chart: template(`{{ tpl .Values.pin . }}`), values: secret, want: "expected string"},
		"tpl of itself":      {chart: template(`{{ tpl .Values.a . }}`), values: Values{Set: files{"a": "hunter2 {{ . | tpl (print .Values.a) }}"}}, want: "tpl goes on without end"},
		"include of itself":  {chart: template(`{{ define "h" }}{{ include "h" . }}{{ end }}{{ include "h" . }}`), want: "nested reference name: h"},
		"template of itself": {chart: template(`{{ define "h" }}{{ template "h" . }}{{ end }}{{ include "h" . }}`), want: "exceeded maximum template depth"},
		"tpl and include":    {chart: template(`{{ define "h" }}{{ tpl "{{ include \"h\" . }}" . }}{{ end }}{{ include "h" . }}`), want: "tpl goes on without end"},
		"helper": {
			chart: files{"templates/a.yaml": `{{ include "h" . }}`, "templates/_h.tpl": "{{ define \"h\" }}\n\n{{ range .Values.mode }}{{ end }}{{ end }}"}, values: secret,
			want: "web/templates/a.yaml:1, then web/templates/_h.tpl:3: at <.Values.mode>: range can't iterate over (sensitive)",
		},
		"schema":        {chart: files{"values.schema.json": schema}, values: secret, want: "at '/pin': maximum: want 5"},
		"values syntax": {values: Values{Documents: []string{"", "a: 1\nb: hunter2: x"}}, want: "values[1]: line 2: mapping values are not allowed"},
		"values anchor": {values: Values{WriteOnly: "a: *hunter2"}, want: "values_wo is not valid YAML"},
		"values line 1": {values: Values{Documents: []string{"a: hunter2: x"}}, want: "values[0] is not valid YAML: check its first line"},
		"values braces": {values: Values{Documents: []string{"a: 1\nb: {{ hunter2 }}"}}, want: "values[0] is not valid YAML"},
		"values path":   {values: Values{Documents: []string{"hunter2.yaml"}}, want: "values[0] is not a YAML map; to use a file"},
		"set path":      {values: Values{Set: files{"a=b": "hunter2"}}, want: `set: "a=b" is not a path`},
		"set index":     {values: Values{Set: files{"a[x]": "hunter2"}}, want: `set: "a[x]" is not a path`},
		"library":       {chart: files{"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0, type: library}"}, want: "cannot be installed"},

		"after asking for an API": {chart: template(`{{ .Capabilities.APIVersions.Has "a/v1" }}{{ fail "no" }}`), want: "no"},
		"for want of an API":      {chart: template(`{{ if not (.Capabilities.APIVersions.Has "a/v1") }}{{ fail "no" }}{{ end }}`), want: "no", dependsOnCluster: true},
		"for want of an object":   {chart: template(`{{ (lookup "v1" "Secret" "apps" "none").data.x }}`), want: "nil pointer", dependsOnCluster: true},
		"Kubernetes version": {
			chart: files{"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0, kubeVersion: <1.20}"}, want: "needs Kubernetes <1.20, and not v1.34.0", dependsOnCluster: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := fakeCluster{objects: map[string]object.Object{"db": {"data": map[string]any{"password": "aHVudGVyMg=="}}}}
			_, err := tryRender(t, c.chart, Request{Release: Release{Values: c.values}, Cluster: cluster})
			require.ErrorContains(t, err, c.want)
			assert.NotRegexp(t, "hunter|987|carvel", err.Error())
			fault, _ := errors.AsType[*Error](err)
			assert.Equal(t, c.dependsOnCluster, fault != nil && fault.DependsOnCluster)
		})
	}
}

func TestEveryFormOfTplStillRenders(t *testing.T) {
	for _, call := range []string{
		"tpl .Values.a .", ". | tpl .Values.a|trim", "tpl (print \")\" .Values.a | trimPrefix `)`) .", "tpl\n(.Values).a $", `tpl "{{ tpl .Values.a . }}" .`,
		`tpl (tpl "{{ .Values.a }}" .) .`, "(. | tpl $.Values.a)", ". | tpl .Values.a -",
	} {
		fields, _ := renderFields(t, files{"values.yaml": "a: '{{ .Release.Name }}'", "templates/a.yaml": "a: {{ " + call + "}}"}, Request{})
		assert.Equal(t, "demo", fields["a"], call)
	}
}

func TestALocalChartMustHaveTheVersionAskedFor(t *testing.T) {
	dir := writeChart(t, nil)
	for _, version := range []string{"", "1.0.0", "v1.0.0", "^1"} {
		_, err := Load(t.Context(), source.Chart{Name: dir, Version: version})
		assert.NoError(t, err, version)
	}
	_, err := Load(t.Context(), source.Chart{Name: dir, Version: "1.0.1"})
	assert.ErrorContains(t, err, "has the version 1.0.0, and not 1.0.1")
}

func TestCapabilitiesAndSkips(t *testing.T) {
	crd, err := os.ReadFile("testdata/shop/crds/order.yaml")
	require.NoError(t, err)
	chart := files{
		"crds/order.yaml":     string(crd),
		"templates/a.yaml":    `seen: {{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions | join " " }} {{ .Release.IsUpgrade }}`,
		"templates/hook.yaml": "metadata: {annotations: {helm.sh/hook: 'test, post-install'}}",
	}
	fields, out := renderFields(t, chart, Request{Cluster: fakeCluster{apis: []string{"v1"}}})
	assert.Equal(t, "34 example.com/v1 example.com/v1/Order v1 false", fields["seen"])
	assert.Len(t, out.Manifests, 2)
	assert.Len(t, out.CRDs, 1)

	fields, out = renderFields(t, chart, Request{Revision: 2, Release: Release{SkipCRDs: true, SkipHooks: true, KubeVersion: "1.30", APIVersions: []string{"a/v1"}}})
	assert.Equal(t, map[string]any{"seen": "30 a/v1 true"}, fields)
	assert.Empty(t, out.CRDs)

	assert.Subset(t, DefaultCapabilities().APIVersions, []string{"v1", "v1/Pod", "policy/v1/PodDisruptionBudget", "autoscaling/v2", "apiextensions.k8s.io/v1"})
	assert.NotContains(t, DefaultCapabilities().APIVersions, "policy/v1beta1")
}

func TestMissingDependenciesAreFetchedAsLocked(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	server := registry.Start(t, registry.Options{})
	subchart := func(name, version string) files {
		return files{"Chart.yaml": "{apiVersion: v2, name: " + name + ", version: " + version + "}", "templates/a.yaml": "{{ .Chart.Name }}: {{ .Chart.Version }}"}
	}
	for _, version := range []string{"1.0.0", "1.1.0"} {
		server.PushChart("db", version, registry.Archive(t, "db/", subchart("db", version)))
		server.PushChart("queue", version, registry.Archive(t, "queue/", subchart("queue", version)))
	}
	chart := files{"Chart.yaml": `
apiVersion: v2
name: web
version: 1.0.0
dependencies:
- {name: db, version: 1.x, repository: "` + server.Repository() + `"}
- {name: db, version: 1.x, repository: "` + server.Repository() + `", alias: replica}
- {name: queue, version: 1.x, repository: "oci://` + server.Host + `/charts"}
- {name: near, version: 1.x, repository: "file://` + filepath.ToSlash(writeChart(t, subchart("near", "1.5.0"))) + `"}`}
	fields, _ := renderFields(t, chart, Request{})
	assert.Equal(t, map[string]any{"db": "1.1.0", "replica": "1.1.0", "queue": "1.1.0", "near": "1.5.0"}, fields)

	chart["Chart.lock"] = "dependencies: [{name: db, version: 1.0.0}, {name: queue, version: 1.0.0}]"
	fields, _ = renderFields(t, chart, Request{})
	assert.Equal(t, map[string]any{"db": "1.0.0", "replica": "1.0.0", "queue": "1.0.0", "near": "1.5.0"}, fields)
	dir := writeChart(t, chart)
	_, err := Load(t.Context(), source.Chart{Name: dir})
	require.NoError(t, err)
	assert.NoDirExists(t, filepath.Join(dir, "charts"))

	chart["Chart.lock"] = "dependencies: [{name: db, version: 0.9.0}]"
	_, err = tryRender(t, chart, Request{})
	assert.ErrorContains(t, err, "the dependency db of web: the lock file does not agree")
	for repository, want := range map[string]string{"file://.": "depend on each other", "file://../none": "no such file", "": "has no repository"} {
		_, err = tryRender(t, files{"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: web, repository: '" + repository + "'}]}"}, Request{})
		assert.ErrorContains(t, err, want)
	}
}

func TestADependencyCannotSendTheLoginToAnotherServer(t *testing.T) {
	parent := source.Chart{Name: "web", Repository: "https://charts.example.com", Login: source.Login{Username: "ann", Password: "hunter2"}}
	_, err := locate(&chartv2.Dependency{Name: "https://other.example.com/db.tgz", Repository: parent.Repository}, nil, parent)
	require.ErrorContains(t, err, "its name is a URL")
	location, err := locate(&chartv2.Dependency{Name: "db", Repository: "https://other.example.com"}, nil, parent)
	require.NoError(t, err)
	assert.Zero(t, location.Login)
}

func TestHelmsWarningsAreLoggedWithoutValues(t *testing.T) {
	hideValuesInLog()
	var logged bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(logFilter{&logged})
	renderFields(t, files{"values.yaml": "db: {a: {password: hunter2}, b: hunter2}"}, Request{Release: Release{Values: Values{Set: files{"db.a": "x", "db.b.c": "x"}}}})
	assert.Contains(t, logged.String(), "web.db.a")
	assert.Contains(t, logged.String(), "web.db.b")
	assert.NotContains(t, logged.String(), "hunter2")
}
