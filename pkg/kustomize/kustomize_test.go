package kustomize

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
	"github.com/carvel-dev/terraform-provider-carvel/test/checkout"
)

func TestABuildEqualsThatOfKubectl(t *testing.T) {
	kubectl, err := checkout.Tool("kubectl")
	require.NoError(t, err)
	// The schema of the first merges lists of Widgets by name, and must not reach the builds after it.
	for _, dir := range []string{"testdata/schema", "testdata/widgets", "testdata/base", "testdata/production"} {
		want, err := exec.CommandContext(t.Context(), kubectl, "kustomize", dir).Output()
		require.NoError(t, err, dir)
		got, err := Build(t.Context(), dir)
		require.NoError(t, err, dir)
		assert.Equal(t, string(want), string(got.Data), dir)
	}
}

func TestErrorsQuoteNoData(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, stringData: {password: hunter2}}"
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	for want, kustomization := range map[string]string{
		"/remote.yaml":               "resources: ['http://ann:hunter2@" + server.Listener.Addr().String() + "/remote.yaml']",
		"invalid literal source":     "secretGenerator: [{name: a, literals: [password=hunter2, hunter2x]}]",
		"missing metadata.name":      "resources: [secret.yaml]",
		"unable to parse SM or JSON": "patches: [{patch: '" + secret + "'}]",
		"missing.yaml":               "resources: [missing.yaml]",
		"is not in or below":         "configMapGenerator: [{name: a, files: [../outside]}]",
		"helm block":                 "helmCharts: [{name: web}]",
		"unknown field":              "resource: []",
	} {
		dir := t.TempDir()
		require.NoError(t, os.CopyFS(dir, fstest.MapFS{
			"app/kustomization.yaml": {Data: []byte(kustomization)}, "app/secret.yaml": {Data: []byte(secret)}, "outside": {},
		}))
		_, err := Build(t.Context(), filepath.Join(dir, "app"))
		if assert.ErrorContains(t, err, want) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
	_, err := Build(t.Context(), "testdata/missing")
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestAKustomizationAmongManifestsIsRefused(t *testing.T) {
	for text, refused := range map[string]bool{
		"resources: [a.yaml]": true,
		"apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component":   true,
		"apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization": false,
	} {
		err := Refuse([]source.File{{Name: "app/kustomization.yaml", Origin: "config/app/kustomization.yaml", Data: []byte(text)}})
		if refused {
			assert.ErrorContains(t, err, `kustomize { path = "config/app" }`)
		} else {
			assert.NoError(t, err)
		}
	}
}

func TestAKustomizationAtAURLIsNotOfferedAsAPath(t *testing.T) {
	err := Refuse([]source.File{{Name: "kustomization.yaml", Origin: "https://example.com/app/kustomization.yaml", Data: []byte("resources: [a.yaml]")}})
	assert.ErrorContains(t, err, `kustomize { path = "a local copy of its folder" }`)
}
