// Package helm renders charts with Helm's own loader and engine, in this process.
//
// A render is a pure function of its arguments: the cluster is an interface, and what a chart would
// make up anew each time, such as a password, is kept in a value that the caller stores.
package helm

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// Chart is a chart with all its dependencies. It does not change, and is safe for concurrent use.
type Chart struct {
	// Digest covers every file, but not how they were packed.
	Digest []byte

	root *chartv2.Chart
	// marked holds each template with the markers that name its calls.
	marked func() map[*common.File]*common.File
	// crdAPIs holds a []string under each *common.File of crds/ that has been read.
	crdAPIs sync.Map
}

// Load reads a chart, and fetches the dependencies that it lacks without writing into its folder.
func Load(ctx context.Context, from source.Chart) (*Chart, error) {
	hideValuesInLog()
	root, err := load(ctx, from, 0)
	if err != nil {
		return nil, err
	}
	if kind := root.Metadata.Type; kind != "" && kind != "application" {
		return nil, fmt.Errorf("%s is a %s chart, which cannot be installed", root.Name(), kind)
	}
	if version := root.Metadata.Version; !from.ChoosesVersion() && !satisfies(version, from.Version) {
		return nil, fmt.Errorf("the chart %s has the version %s, and not %s: correct version, or leave it out", root.Name(), version, from.Version)
	}
	digest := sha256.New()
	normalize(root, digest)
	return &Chart{Digest: digest.Sum(nil), root: root, marked: sync.OnceValue(func() map[*common.File]*common.File { return markAll(root) })}, nil
}

// Name returns the name in Chart.yaml.
func (c *Chart) Name() string { return c.root.Name() }

// Templates returns the text of every template, those of subcharts included.
func (c *Chart) Templates() (texts [][]byte) {
	walk(c.root, func(chart *chartv2.Chart) {
		for _, file := range chart.Templates {
			texts = append(texts, file.Data)
		}
	})
	return texts
}

func load(ctx context.Context, from source.Chart, depth int) (*chartv2.Chart, error) {
	loaded, err := read(ctx, from)
	if err != nil {
		return nil, err
	}
	if version := loaded.Metadata.APIVersion; version != chartv2.APIVersionV1 && version != chartv2.APIVersionV2 {
		return nil, fmt.Errorf("Chart.yaml has the apiVersion %s, and only v1 and v2 can be read", version) //nolint:staticcheck // It starts with a file's name.
	}
	return loaded, addDependencies(ctx, loaded, from, depth)
}

func read(ctx context.Context, from source.Chart) (*chartv2.Chart, error) {
	if !from.Dir() {
		var loaded *chartv2.Chart
		err := from.ReadArchive(ctx, func(archive []byte) (err error) {
			loaded, err = loader.LoadArchive(bytes.NewReader(archive))
			return err
		})
		return loaded, err
	}
	// Helm would read the whole of a wrong folder before it said so.
	if _, err := os.Stat(filepath.Join(from.Name, "Chart.yaml")); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is no chart, as it has no Chart.yaml", from.Name)
	}
	return loader.LoadDir(from.Name)
}

// normalize sorts the subcharts, which Helm loads in a random order, and adds the files to the digest.
func normalize(chart *chartv2.Chart, digest hash.Hash) {
	byName := func(a, b *common.File) int { return cmp.Compare(a.Name, b.Name) }
	for _, file := range slices.SortedFunc(slices.Values(chart.Raw), byName) {
		if filepath.Ext(file.Name) == ".tgz" && filepath.Base(filepath.Dir(file.Name)) == "charts" {
			continue
		}
		_, _ = fmt.Fprintf(digest, "%q %d\n", file.Name, len(file.Data))
		digest.Write(file.Data)
	}
	slices.SortFunc(chart.Dependencies(), func(a, b *chartv2.Chart) int {
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Metadata.Version, b.Metadata.Version))
	})
	for _, subchart := range chart.Dependencies() {
		normalize(subchart, digest)
	}
}

func walk(chart *chartv2.Chart, visit func(*chartv2.Chart)) {
	visit(chart)
	for _, subchart := range chart.Dependencies() {
		walk(subchart, visit)
	}
}

// workingCopy returns a chart that a render may change, with the marked templates.
func (c *Chart) workingCopy(chart *chartv2.Chart) *chartv2.Chart {
	clone := *chart
	clone.Metadata = new(*chart.Metadata)
	clone.Metadata.Dependencies = slices.Clone(chart.Metadata.Dependencies)
	for i, dependency := range clone.Metadata.Dependencies {
		clone.Metadata.Dependencies[i] = new(*dependency)
	}
	clone.Templates = slices.Clone(chart.Templates)
	for i, file := range clone.Templates {
		clone.Templates[i] = c.marked()[file]
	}
	clone.SetDependencies()
	for _, subchart := range chart.Dependencies() {
		clone.AddDependency(c.workingCopy(subchart))
	}
	return &clone
}
