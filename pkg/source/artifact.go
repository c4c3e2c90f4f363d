package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// bundleMetadata is the folder in which imgpkg describes a bundle. Its documents are not for a cluster.
const bundleMetadata = ".imgpkg/"

// artifact lists an imgpkg bundle or a Flux artifact as a directory. After "//", location may name a part of it.
func (l *lister) artifact(ctx context.Context, location string) ([]Entry, error) {
	reference, part, _ := strings.Cut(strings.TrimPrefix(location, ociScheme), "//")
	registry, err := openRegistry(reference, Login{})
	if err != nil {
		return nil, err
	}
	files, err := l.unpackArtifact(ctx, registry)
	if err != nil {
		return nil, fmt.Errorf("fetching %s: %w", location, registry.explain(err))
	}

	part = strings.TrimPrefix(path.Clean("/"+part), "/")
	var entries []Entry
	for _, stored := range slices.Sorted(maps.Keys(files)) {
		entry := Entry{Origin: ociScheme + reference + "//" + stored, Read: func() ([]byte, error) { return files[stored], nil }}
		below, inside := strings.CutPrefix("/"+stored, path.Join("/", part)+"/")
		switch {
		case stored == part:
			entry.Name, entry.Named = path.Base(stored), true
		case part == "" && !strings.HasPrefix(stored, bundleMetadata):
			entry.Name = stored
		case inside:
			entry.Name = below
		default:
			continue
		}
		if entry.Named || !l.Manifests || IsYAMLOrJSON(stored) {
			entries = append(entries, entry)
		}
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s holds no file that can be used", location)
	}
	return entries, nil
}

func (l *lister) unpackArtifact(ctx context.Context, registry *registry) (map[string][]byte, error) {
	ctx, cancel := withFetchDeadline(ctx)
	defer cancel()
	manifest, err := registry.manifest(ctx, registry.reference)
	if err != nil {
		return nil, err
	}
	if _, isChart := chartLayer(manifest); isChart {
		return nil, errors.New("this is a Helm chart: give it as the chart of a helm block")
	}
	files := map[string][]byte{}
	for _, layer := range manifest.Layers {
		archive, err := registry.uncompressed(ctx, layer)
		if err != nil {
			return nil, err
		}
		if err := errors.Join(l.unpack(ctx, archive, files), archive.Close()); err != nil {
			return nil, err
		}
	}
	return files, nil
}
