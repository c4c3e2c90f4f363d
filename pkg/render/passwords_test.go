package render

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func TestAFieldKeepsItsPasswordWhenTheCallsAreNamedAnew(t *testing.T) {
	const (
		first  = "  {{- $p := randAlpha 20 }}\n  a: {{ $p | FILTER | quote }}\n"
		second = "  {{- $p := randAlpha 20 }}\n  b: {{ $p | FILTER | quote }}\n"
	)
	for name, c := range map[string]struct{ before, after string }{
		"a call is added before it": {second, first + second},
		"the call before it goes":   {first + second, second},
		"the calls swap":            {first + second, second + first},
		"its variable is renamed":   {second, strings.ReplaceAll(second, "$p", "$q")},
		"it moves into a helper":    {second, `{{ define "h" }}{{ $x := randAlpha 20 }}{{ $x }}{{ end }}  b: {{ include "h" . | FILTER | quote }}`},
	} {
		for _, filter := range []string{"trim", "b64enc", "sha256sum", "upper | b64enc"} {
			t.Run(name+", "+filter, func(t *testing.T) {
				w := newWorld(t, strings.ReplaceAll(c.before, "FILTER", filter))
				before := w.apply()
				w.write(strings.ReplaceAll(c.after, "FILTER", filter))
				assert.Equal(t, before["b"], w.plan(time.Now())["b"])
				after := w.apply()
				assert.Equal(t, before["b"], after["b"])
				assert.NotEqual(t, after["a"], after["b"])
				assert.Equal(t, after, w.plan(time.Now()))

				w.write(strings.ReplaceAll(c.before, "FILTER", filter))
				assert.Equal(t, before, w.apply(), "after a downgrade")
			})
		}
	}
}

func TestAFieldKeepsItsPasswordWhenItsTemplateMovesToASubchart(t *testing.T) {
	w := newWorld(t, `  password: {{ randAlpha 20 }}`)
	before := w.apply()
	top := w.sources.Releases[0].Chart.Name
	subchart := filepath.Join(top, "charts", "db")
	require.NoError(t, os.MkdirAll(subchart, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(subchart, "Chart.yaml"), []byte("{apiVersion: v2, name: db, version: 1.0.0}"), 0o600))
	require.NoError(t, os.Rename(filepath.Join(top, "templates"), filepath.Join(subchart, "templates")))
	assert.Equal(t, before, w.apply())
}

func TestOnlyTheUsersValuesGiveAPasswordAnotherLength(t *testing.T) {
	w := newWorld(t, `  password: {{ randAlpha 10 }}`)
	before := w.apply()
	w.write(`  password: {{ randAlpha (.Values.length | default 20 | int) }}`)
	assert.Equal(t, before, w.plan(time.Now()))
	assert.Equal(t, before, w.apply())
	w.sources.Releases[0].Values.Set = map[string]string{"unused": "a"}
	assert.Equal(t, before, w.apply())
	w.sources.Releases[0].Values.Set["length"] = "30"
	assert.Len(t, w.apply()["password"], 30)
}

func TestALineOfAFileKeepsItsPasswordWhenAnotherIsAddedBeforeIt(t *testing.T) {
	w := newWorld(t, `  file: {{ printf "db = %s\n" (randAlpha 20) | quote }}`)
	before := w.apply().Text("file")
	w.write(`  file: {{ printf "cache = %s\ndb = %s\n" (randAlpha 20) (randAlpha 20) | quote }}`)
	assert.Contains(t, w.apply().Text("file"), before)
}

func TestAPasswordThatTheChartHashedOutlivesItsVault(t *testing.T) {
	w := newWorld(t, `
  {{- $p := randAlpha (.Values.length | default 20 | int) | sha256sum | trunc 24 }}
  bare: {{ $p | b64enc }}
  url: db://web:{{ $p }}@{{ .Values.host }}
  file: {{ printf "host = %v\nkey = %s\n" .Values.host (randAlpha 20) | quote }}`)
	set := map[string]string{"host": "one"}
	w.sources.Releases[0].Values.Set = set
	before := w.apply()
	delete(w.objects, VaultOf("apps", "web").Name)
	set["host"] = "two"
	want := object.Object{"bare": before["bare"]}
	for _, key := range []string{"url", "file"} {
		want[key] = strings.NewReplacer("@one", "@two", "= one\n", "= two\n").Replace(before.Text(key))
	}
	assert.Equal(t, want, w.plan(time.Now()))
	assert.Equal(t, want, w.apply())
	assert.Equal(t, want, w.plan(time.Now()))

	set["unused"] = "upgrade"
	assert.Equal(t, want, w.apply())
	result, _ := w.render(Plan)
	password, _ := base64.StdEncoding.DecodeString(before.Text("bare"))
	assert.Contains(t, result.Sensitive, string(password))

	set["length"] = "30"
	assert.NotEqual(t, want["bare"], w.apply()["bare"])
}

func TestARemovedReleasesPasswordsAreItsAlone(t *testing.T) {
	w := newWorld(t, `  password: {{ randAlpha 20 }}`)
	deployAs := func(name string) any {
		delete(w.objects, "own")
		w.sources.Releases[0].Name = name
		return w.apply()["password"]
	}
	first := deployAs("one")
	assert.NotEqual(t, first, deployAs("two"))
	assert.Equal(t, first, deployAs("one"))
}
