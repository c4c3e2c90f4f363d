package helm

import (
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/manifest"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
	"github.com/carvel-dev/terraform-provider-carvel/test/checkout"
)

// requireAsHelm renders a chart here and with the helm program. Both must fail, or give the same documents.
func requireAsHelm(t *testing.T, path string, values Values, flags ...string) (rendered bool) {
	program, err := checkout.Tool("helm")
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), program, slices.Concat(
		[]string{"template", "demo", path, "--namespace=apps", "--kube-version=1.34.0", "--include-crds", "--skip-tests"}, flags)...)
	command.Env = []string{"HOME=" + t.TempDir()}
	printed, theirErr := command.Output()

	var out *Output
	chart, err := Load(t.Context(), source.Chart{Name: path})
	if err == nil {
		release := Release{Name: "demo", Namespace: "apps", Values: values}
		out, err = chart.Render(t.Context(), Request{Release: release, Revision: 1, Cluster: fakeCluster{apis: common.DefaultVersionSet}})
	}
	var got []any
	if err == nil {
		got, err = documentsOf(t, slices.Concat(out.CRDs, out.Manifests))
	}
	if exit, failed := errors.AsType[*exec.ExitError](theirErr); failed {
		require.Error(t, err, "helm says: %s", exit.Stderr)
		return false
	}
	require.NoError(t, errors.Join(err, theirErr))
	want, err := documentsOf(t, []source.File{{Data: printed}})
	require.NoError(t, err)
	require.ElementsMatch(t, want, got)
	return true
}

func documentsOf(t *testing.T, text []source.File) (documents []any, _ error) {
	values, _, err := manifest.ParseValues(t.Context(), text)
	for _, value := range values {
		if _, isMap := value.Content.(map[string]any); !isMap {
			return nil, errors.New("a document is no object")
		}
		documents = append(documents, value.Content)
	}
	return documents, err
}

func TestTheChartsInHelmsModuleRenderAsWithHelm(t *testing.T) {
	module, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "helm.sh/helm/v4").Output()
	require.NoError(t, err)
	paths, err := filepath.Glob(filepath.Join(strings.TrimSpace(string(module)), "pkg/cmd/testdata/testcharts/*"))
	require.NoError(t, err)
	rendered := 0
	for _, path := range paths {
		if !lacksDependencies(path) {
			t.Run(filepath.Base(path), func(t *testing.T) {
				if requireAsHelm(t, path, Values{}) {
					rendered++
				}
			})
		}
	}
	assert.Greater(t, rendered, 20)
}

// lacksDependencies picks out the charts for which helm would fail, and this package would go to the network.
func lacksDependencies(path string) bool {
	chart, err := loader.Load(path)
	return err == nil && slices.ContainsFunc(chart.Metadata.Dependencies, func(wanted *chartv2.Dependency) bool {
		return !slices.ContainsFunc(chart.Dependencies(), func(subchart *chartv2.Chart) bool { return subchart.Name() == wanted.Name })
	})
}

func TestOurOwnChartRendersAsWithHelm(t *testing.T) {
	require.True(t, requireAsHelm(t, "testdata/shop", Values{}))
	require.True(t, requireAsHelm(t, "testdata/shop",
		Values{
			Documents: []string{"sessions: {enabled: true}\nglobal: {tier: gold}"},
			Set:       files{"greeting": "null", "users[1]": "7", `labels.a\.b/c`: "true"}, SetString: files{"cache.size": "010"},
		},
		`--set-json={"sessions": {"enabled": true}, "global": {"tier": "gold"}}`, `--set=greeting=null,users[1]=7,labels.a\.b/c=true`, "--set-string=cache.size=010"))
}
