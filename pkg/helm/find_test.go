package helm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

func TestAChartAmongManifestsIsRefused(t *testing.T) {
	refuse := func(text string) error {
		dir := writeChart(t, files{"Chart.yaml": text, "templates/a.yaml": "{{ .Values.a }}"})
		loaded, err := source.Load(t.Context(), []string{dir}, source.Options{Manifests: true})
		require.NoError(t, err)
		return Refuse(loaded)
	}
	assert.ErrorContains(t, refuse("{apiVersion: v2, name: web, version: 1.0.0}"), "replace it with the block helm { chart = ")
	assert.NoError(t, refuse("{apiVersion: example.com/v1, kind: Chart, metadata: {name: web}}"))
}
