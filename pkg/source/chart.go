package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Chart says where a Helm chart is.
type Chart struct {
	// Name is a path, a URL, an oci:// reference, a name in Repository, or "saved/name" after `helm repo add`.
	Name string
	// Repository is a URL, an oci:// prefix, or a name from `helm repo add`.
	Repository string
	// Version is a version or a range. Empty stands for the latest release.
	Version string
	Login   Login
}

// Dir reports whether the chart is a directory on this machine.
func (c Chart) Dir() bool { return c.Repository == "" && isDir(c.Name) }

// ChoosesVersion reports whether Version picks the chart from among others. A path or a URL has only one.
func (c Chart) ChoosesVersion() bool { return c.Repository != "" || isOCI(c.Name) }

// ReadArchive gives load a chart that is no directory, once its size and paths have been checked. An exact version or a
// digest that load has accepted is read from the user's cache afterwards. The error for a missing path wraps fs.ErrNotExist.
func (c Chart) ReadArchive(ctx context.Context, load func(archive []byte) error) (err error) {
	data := c.cached()
	fresh := data == nil
	if fresh {
		if data, err = c.read(ctx); err != nil {
			return err
		}
	}
	if err := new(lister).checkChart(ctx, data); err != nil {
		return fmt.Errorf("unpacking the chart: %w", err)
	}
	if err = load(data); err == nil && fresh && c.isPinned() {
		c.cache(data)
	}
	return err
}

func (c Chart) isPinned() bool {
	// A saved name may come to stand for another URL.
	located := strings.Contains(c.Name+c.Repository, "://")
	return located && c.ChoosesVersion() && !isURL(c.Name) && (isExact(c.Version) || strings.Contains(c.Name, "@sha256:"))
}

func (c Chart) read(ctx context.Context) ([]byte, error) {
	if c.Repository != "" || strings.Contains(c.Name, "://") {
		return c.download(ctx)
	}
	data, err := new(lister).entry("", c.Name).Read()
	if repository, name, found := strings.Cut(c.Name, "/"); found && errors.Is(err, fs.ErrNotExist) {
		if saved, _ := findSavedRepository(repository); saved.URL != "" {
			c.Repository, c.Name = repository, name
			return c.download(ctx)
		}
	}
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(c.Name, `./\`) {
		return nil, fmt.Errorf("there is no directory %q, and no repository is given to look for that chart in", c.Name)
	}
	return data, err
}

func (c Chart) download(ctx context.Context) ([]byte, error) {
	switch {
	case isURL(c.Name):
		return c.fromURL(ctx)
	case isOCI(c.Name):
		return c.fromRegistry(ctx, c.Name)
	case strings.Contains(c.Name, "://"):
		return nil, errors.New("a chart's URL must start with http://, https:// or oci://")
	case isOCI(c.Repository):
		return c.fromRegistry(ctx, strings.TrimSuffix(c.Repository, "/")+"/"+c.Name)
	}
	return c.fromRepository(ctx)
}

func (c Chart) fromURL(ctx context.Context) ([]byte, error) {
	address, err := parseURL(c.Name)
	if err != nil {
		return nil, err
	}
	return fetchFromRepository(ctx, address, c.Login)
}

func (c Chart) fromRegistry(ctx context.Context, location string) ([]byte, error) {
	registry, err := openRegistry(strings.TrimPrefix(location, ociScheme), c.Login)
	if err != nil {
		return nil, err
	}
	ctx, cancel := withFetchDeadline(ctx)
	defer cancel()
	data, err := c.pull(ctx, registry, strings.Contains(location[strings.LastIndex(location, "/"):], ":"))
	if err != nil {
		return nil, fmt.Errorf("fetching %s: %w", strings.TrimSpace(location+" "+c.Version), registry.explain(err))
	}
	return data, nil
}

// pull takes the version from the reference if that has a tag or a digest.
func (c Chart) pull(ctx context.Context, registry *registry, versioned bool) ([]byte, error) {
	reference := registry.reference
	tag := strings.ReplaceAll(c.Version, "+", "_")
	switch named := reference.Identifier(); {
	case versioned && tag != "" && named != tag && !strings.Contains(named, ":"):
		return nil, errors.New("the reference's tag and the version differ")
	case !versioned && isExact(c.Version):
		reference = reference.Context().Tag(tag)
	case !versioned:
		tags, err := registry.puller.List(ctx, reference.Context())
		if err != nil {
			return nil, err
		}
		for i := range tags {
			tags[i] = strings.ReplaceAll(tags[i], "_", "+")
		}
		version, err := chooseVersion(tags, c.Version)
		if err != nil {
			return nil, err
		}
		reference = reference.Context().Tag(strings.ReplaceAll(version, "+", "_"))
	}
	manifest, err := registry.manifest(ctx, reference)
	if err != nil {
		return nil, err
	}
	layer, isChart := chartLayer(manifest)
	if !isChart {
		return nil, errors.New("this is not a Helm chart")
	}
	return registry.blob(ctx, layer)
}

func chartLayer(manifest *v1.Manifest) (_ v1.Descriptor, found bool) {
	// Helm before 3.7 pushed the second type.
	chartTypes := []types.MediaType{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}
	for _, layer := range manifest.Layers {
		if manifest.Config.MediaType == "application/vnd.cncf.helm.config.v1+json" && slices.Contains(chartTypes, layer.MediaType) {
			return layer, true
		}
	}
	return v1.Descriptor{}, false
}

func isExact(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	return err == nil
}

// chooseVersion follows Helm: the same text, or else the highest version in the range.
func chooseVersion(offered []string, wanted string) (string, error) {
	if wanted != "" && slices.Contains(offered, wanted) {
		return wanted, nil
	}
	constraint, err := semver.NewConstraint(cmp.Or(wanted, "*"))
	if err != nil {
		return "", fmt.Errorf("%q is neither a version nor a range of versions", wanted)
	}
	var versions []*semver.Version
	for _, text := range offered {
		if version, err := semver.NewVersion(text); err == nil {
			versions = append(versions, version)
		}
	}
	slices.SortStableFunc(versions, func(a, b *semver.Version) int { return b.Compare(a) })
	if i := slices.IndexFunc(versions, constraint.Check); i >= 0 {
		return versions[i].Original(), nil
	}
	var newest []string
	for _, version := range versions[:min(len(versions), 5)] {
		newest = append(newest, version.Original())
	}
	return "", fmt.Errorf("no version matches %s; the newest are: %s", cmp.Or(wanted, "* (any release)"), cmp.Or(strings.Join(newest, ", "), "none"))
}
