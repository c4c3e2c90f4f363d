// Package kustomize builds kustomizations with Kustomize's own library, in this process.
package kustomize

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

const timeLimit = 5 * time.Minute

// building is held for a whole build, as the library keeps a kustomization's OpenAPI schema in a global variable.
var building parallel.Mutex

// Build returns what `kubectl kustomize` prints.
func Build(ctx context.Context, dir string) (source.File, error) {
	if _, err := os.Stat(dir); err != nil {
		return source.File{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, fmt.Errorf("not built after %s: check that its remote bases can be reached", timeLimit))
	defer cancel()
	release, err := building.Lock(ctx)
	if err != nil {
		return source.File{}, err
	}
	var text []byte
	done := make(chan error, 1)
	// The library takes no context, and may be waiting for a remote base.
	go func() {
		defer release()
		done <- parallel.Safely(func() (err error) {
			text, err = build(dir)
			return err
		})
	}()
	select {
	case <-ctx.Done():
		return source.File{}, context.Cause(ctx)
	case err := <-done:
		return source.File{Name: "kustomized.yaml", Origin: filepath.ToSlash(dir) + " (built)", Data: text}, err
	}
}

func build(dir string) ([]byte, error) {
	defer forgetSchema(openapi.GetSchemaVersion())
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	files := &disk{FileSystem: filesys.MakeFsOnDisk()}
	built, err := krusty.MakeKustomizer(options).Run(files, dir)
	if err != nil {
		return nil, files.explain(err)
	}
	text, err := built.AsYaml()
	if err != nil {
		return nil, files.explain(err)
	}
	return text, nil
}

// forgetSchema keeps one kustomization's schema from the next. The usual one is slow to parse, so it stays.
func forgetSchema(usual string) {
	if openapi.GetSchemaVersion() != usual {
		openapi.ResetOpenAPI()
	}
}

// disk holds a build to the limits of any other input, and remembers what it read.
type disk struct {
	filesys.FileSystem
	bytes int64
	read  [][]byte
}

func (d *disk) ReadFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is not a regular file", path)
		}
		if d.bytes += info.Size(); d.bytes > source.MaxBytes {
			return nil, fmt.Errorf("over the limit of %d MiB of input", source.MaxBytes>>20)
		}
	}
	data, err := d.FileSystem.ReadFile(path)
	d.read = append(d.read, data)
	return data, err
}
