package validate_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/validate"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
	"github.com/carvel-dev/terraform-provider-carvel/test/property"
)

func TestMain(m *testing.M) { property.Main(m, 300) }

// load makes a file of each text, named a.yml, b.yml and so on.
func load(t *testing.T, texts ...string) *bundle.Bundle {
	t.Helper()
	var files []source.File
	for i, text := range texts {
		files = append(files, source.File{Origin: string(rune('a'+i)) + ".yml", Data: []byte(text)})
	}
	return loadFiles(t, files)
}

func loadFiles(t *testing.T, files []source.File) *bundle.Bundle {
	t.Helper()
	deploy, err := bundle.DeployOptions(nil)
	require.NoError(t, err)
	b, err := bundle.Load(t.Context(), bundle.Spec{Namespace: "home", Files: files, Options: deploy})
	require.NoError(t, err)
	return b
}

func run(t *testing.T, b *bundle.Bundle, changes []validate.Change, options validate.Options) validate.Report {
	t.Helper()
	report, err := validate.Check(t.Context(), b, changes, options)
	require.NoError(t, err)
	return report
}

func check(t *testing.T, texts ...string) validate.Report {
	t.Helper()
	b := load(t, texts...)
	return run(t, b, validate.All(b), validate.Options{})
}

// verdict is a manifest, and part of its one error or its one warning, if it has either.
type verdict struct{ text, err, warning string }

func (v verdict) assertOn(t *testing.T, report validate.Report) {
	t.Helper()
	for _, c := range []struct {
		want  string
		found []string
	}{{v.err, report.Errors}, {v.warning, report.Warnings}} {
		if c.want == "" {
			assert.Empty(t, c.found)
		} else if assert.Len(t, c.found, 1, "%+v", report) {
			assert.Contains(t, c.found[0], c.want)
		}
	}
}

func assertVerdicts(t *testing.T, verdicts map[string]verdict, others ...string) {
	for name, v := range verdicts {
		t.Run(name, func(t *testing.T) { v.assertOn(t, check(t, append([]string{v.text}, others...)...)) })
	}
}

// manifestOf takes "apiVersion kind". Its metadata is on line 3, and the rest follows.
func manifestOf(kind, metadata string, rest ...string) string {
	apiVersion, kind, _ := strings.Cut(kind, " ")
	return "apiVersion: " + apiVersion + "\nkind: " + kind + "\nmetadata: {" + metadata + "}\n" + strings.Join(rest, "\n") + "\n"
}

func deployment(spec string) string {
	return manifestOf("apps/v1 Deployment", "name: web", "spec:", "  "+spec)
}

func container(fields string) string {
	return manifestOf("v1 Pod", "name: web", "spec:", "  containers:", "  - name: web", "    "+fields)
}
