package registry

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/stretchr/testify/require"
)

const chartsPath = "/repository/"

type indexEntry struct {
	Version string   `json:"version"`
	Digest  string   `json:"digest"`
	URLs    []string `json:"urls"`
}

// Archive returns a gzipped tar of the files, each under prefix.
func Archive(t testing.TB, prefix string, files map[string]string) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: prefix + name, Mode: 0o600, Size: int64(len(files[name]))}))
		_, err := archive.Write([]byte(files[name]))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	require.NoError(t, zipped.Close())
	return out.Bytes()
}

// Repository returns the URL of the chart repository.
func (r *Registry) Repository() string {
	return "http://" + r.Host + strings.TrimSuffix(chartsPath, "/")
}

// PushChart adds a chart to the repository, and to the registry under charts/name. It returns the pinned reference.
func (r *Registry) PushChart(name, version string, archive []byte) string {
	pinned := r.pushArtifact("charts/"+name, strings.ReplaceAll(version, "+", "_"),
		"application/vnd.cncf.helm.config.v1+json", "application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive)
	file := name + "-" + version + ".tgz"
	r.Put(file, archive)

	r.mu.Lock()
	r.index[name] = append(r.index[name], indexEntry{version, r.describe("", archive).Digest.Hex, []string{file}})
	index, err := json.Marshal(map[string]any{"apiVersion": "v1", "entries": r.index})
	r.mu.Unlock()
	require.NoError(r.t, err)
	r.Put("index.yaml", index)
	return pinned
}

// Put sets a file of the chart repository, whatever the index says of it.
func (r *Registry) Put(file string, data []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.files[chartsPath+file] = data
}

// PushBundle pushes an archive as imgpkg does, and returns its pinned reference.
func (r *Registry) PushBundle(repository, tag string, archive []byte) string {
	return r.pushArtifact(repository, tag, types.DockerConfigJSON, types.DockerLayer, archive)
}

// PushFluxArtifact pushes an archive as Flux does, and returns its pinned reference.
func (r *Registry) PushFluxArtifact(repository, tag string, archive []byte) string {
	return r.pushArtifact(repository, tag, "application/vnd.cncf.flux.config.v1+json", "application/vnd.cncf.flux.content.v1.tar+gzip", archive)
}

func (r *Registry) pushArtifact(repository, tag string, configType, layerType types.MediaType, archive []byte) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	layer := r.describe(layerType, archive)
	r.files["/v2/"+repository+"/blobs/"+layer.Digest.String()] = archive
	body, err := json.Marshal(v1.Manifest{
		SchemaVersion: 2, MediaType: types.OCIManifestSchema1, Config: r.describe(configType, []byte("{}")), Layers: []v1.Descriptor{layer},
	})
	require.NoError(r.t, err)
	return r.pinned(repository, r.tag(repository, tag, types.OCIManifestSchema1, body))
}

func (r *Registry) serveFile(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	data, found := r.files[req.URL.Path]
	r.mu.Unlock()
	if !found {
		http.NotFound(w, req)
		return
	}
	_, _ = w.Write(data)
}
