package helm

import (
	"context"
	"maps"
	"os"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/manifest"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
	"github.com/carvel-dev/terraform-provider-carvel/test/property"
)

func TestMain(m *testing.M) { property.Main(m, 200) }

type files = map[string]string

// fakeCluster has objects by name.
type fakeCluster struct {
	apis    []string
	objects map[string]object.Object
}

func (c fakeCluster) Capabilities(context.Context) (Capabilities, error) {
	return Capabilities{KubeVersion: "v1.34.0", APIVersions: c.apis}, nil
}

func (c fakeCluster) Lookup(_ context.Context, query Query) (object.Object, error) {
	return c.objects[query.Name], nil
}

// writeChart adds a Chart.yaml if the files have none.
func writeChart(t *testing.T, content files) string {
	all := files{"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}"}
	maps.Copy(all, content)
	tree := fstest.MapFS{}
	for name, text := range all {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, tree))
	return dir
}

// tryRender fills in what the request leaves out.
func tryRender(t *testing.T, content files, req Request) (*Output, error) {
	chart, err := Load(t.Context(), source.Chart{Name: writeChart(t, content)})
	if err != nil {
		return nil, err
	}
	req.Name, req.Namespace, req.Revision = "demo", "apps", max(1, req.Revision)
	if req.Cluster == nil {
		req.Cluster = fakeCluster{}
	}
	return chart.Render(t.Context(), req)
}

// renderFields renders templates that are plain maps, and returns their keys together.
func renderFields(t *testing.T, content files, req Request) (map[string]any, *Output) {
	t.Helper()
	out, err := tryRender(t, content, req)
	require.NoError(t, err)
	documents, _, err := manifest.ParseValues(t.Context(), out.Manifests)
	require.NoError(t, err)
	fields := map[string]any{}
	for _, document := range documents {
		maps.Copy(fields, document.Content.(map[string]any))
	}
	return fields, out
}
