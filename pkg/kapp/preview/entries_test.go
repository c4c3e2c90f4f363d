package preview

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
)

func TestAChartUpgradeStaysReadable(t *testing.T) {
	const chart, version = `metadata.labels["helm.sh/chart"]`, `metadata.labels["app.kubernetes.io/version"]`
	for want, texts := range map[string][]string{
		"version labels":                  {version, chart},
		"version labels, on its pods too": {chart, "spec.template." + version},
		"spec.containers[web].image, spec.replicas, metadata.annotations.note, version labels": {
			"metadata.annotations.note", chart, "spec.replicas", "spec.containers[web].image",
		},
	} {
		var paths []fieldpath.Path
		for _, text := range texts {
			path, err := fieldpath.Parse(text)
			require.NoError(t, err)
			paths = append(paths, path)
		}
		assert.Equal(t, want, listChanges(paths))
	}
}
