package preview_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/preview"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// plan returns the ledger as state would give it back.
func plan(ctx context.Context, t require.TestingT, prior *ledger.Ledger, options preview.Options, documents ...string) *ledger.Ledger {
	deploy, err := bundle.DeployOptions(nil)
	require.NoError(t, err)
	file := source.File{Name: "app.yml", Origin: "app.yml", Data: []byte(strings.Join(documents, "\n---\n"))}
	b, err := bundle.Load(ctx, bundle.Spec{Namespace: "home", Files: []source.File{file}, Options: deploy})
	require.NoError(t, err)

	untouched := prior.Encode()
	planned, err := preview.New(ctx, b, prior, options)
	require.NoError(t, err)
	require.Equal(t, untouched, prior.Encode(), "the prior ledger has changed")
	stored, err := ledger.Decode(planned.Ledger.Encode())
	require.NoError(t, err)
	return stored
}

func entries(l *ledger.Ledger) map[string]string { return preview.Objects(l, false) }

// manifests returns an object for each key, such as "Secret/a", with the value in its one field.
func manifests(values map[string]string) []string {
	var documents []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		kind, name, _ := strings.Cut(key, "/")
		field := map[string]string{"ConfigMap": "data", "Secret": "stringData"}[kind]
		documents = append(documents, fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: %s}, %s: {k: %s-%s}}", kind, name, field, kind, values[key]))
	}
	return documents
}

func TestAnEntryChangesExactlyWhenItsManifestDoes(t *testing.T) {
	keys := rapid.SampledFrom([]string{"ConfigMap/a", "ConfigMap/b", "Secret/a", "Secret/b"})
	apps := rapid.MapOfN(keys, rapid.SampledFrom([]string{"x", "y"}), 1, 4)
	rapid.Check(t, func(t *rapid.T) {
		options := preview.Options{ShowValues: rapid.Bool().Draw(t, "show values")}
		l, otherSalt := ledger.New(), ledger.New()
		var earlier map[string]string
		for _, app := range rapid.SliceOfN(apps, 2, 5).Draw(t, "applies") {
			before := entries(l)
			l = plan(t.Context(), t, l, options, manifests(app)...)
			after := entries(l)

			require.Len(t, after, len(app))
			for key, value := range app {
				require.Equal(t, earlier[key] == value, before[key] == after[key], "%s: %q, then %q", key, before[key], after[key])
				require.Equal(t, options.ShowValues && strings.HasPrefix(key, "ConfigMap"), strings.Contains(after[key], "-"+value))
				require.NotContains(t, after[key], base64.StdEncoding.EncodeToString([]byte("Secret-"+value)))
			}

			otherSalt = plan(t.Context(), t, otherSalt, options, rapid.Permutation(manifests(app)).Draw(t, "order")...)
			require.Equal(t, after, entries(otherSalt), "the salt or the order shows")
			earlier = app
		}
	})
}

const web = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
  spec: {template: {spec: {containers: [{name: main, envFrom: [{configMapRef: {name: settings}}]}]}}}}`

func TestANewVersionShowsInWhatRefersToIt(t *testing.T) {
	const settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, annotations: {kapp.k14s.io/versioned: ""}}, data: {k: %s}}`
	l := ledger.New()
	for _, value := range []string{"old", "new", "new"} {
		l = plan(t.Context(), t, l, preview.Options{}, web, fmt.Sprintf(settings, value))
	}
	assert.Equal(t, map[string]string{
		"ConfigMap/settings": "r2: data.k",
		"Deployment/web":     "r2: spec.template.spec.containers[main].envFrom[0].configMapRef.name",
	}, entries(l))
}

func TestOnlyAChangeOfTriggersRestarts(t *testing.T) {
	l := ledger.New()
	for _, step := range []struct {
		triggers map[string]string
		want     string
	}{
		{map[string]string{"a": "1"}, "r1"},
		{map[string]string{"a": "1"}, "r1"},
		{map[string]string{"a": "2"}, "r2"},
		{nil, "r2"},
	} {
		l = plan(t.Context(), t, l, preview.Options{RestartTriggers: step.triggers}, web)
		l.Input = "deployed"
		assert.Equal(t, step.want, preview.Objects(l, true)["Deployment/web"], step.triggers)
	}
}

func TestANewObjectDoesNotTakeTheKeyOfAPrunedOne(t *testing.T) {
	l := plan(t.Context(), t, ledger.New(), preview.Options{}, "{apiVersion: old.example.com/v1, kind: Widget, metadata: {name: w}}")
	l = plan(t.Context(), t, l, preview.Options{}, "{apiVersion: new.example.com/v1, kind: Widget, metadata: {name: w}}")
	assert.Equal(t, map[string]string{"Widget.new.example.com/w": "r1"}, entries(l))
}

func TestALongValueShowsAsADigestUnlessItIsSecret(t *testing.T) {
	long := strings.Repeat("x", 10_000)
	shown := entries(plan(t.Context(), t, ledger.New(), preview.Options{ShowValues: true}, manifests(map[string]string{"ConfigMap/a": long, "Secret/a": long})...))
	assert.Contains(t, shown["ConfigMap/a"], `"k":"(sha256:`)
	assert.Contains(t, shown["Secret/a"], `"k":"(sensitive, r1)"`)
}
