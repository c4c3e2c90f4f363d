package helm

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// maxDepth ends charts that depend on each other.
const maxDepth = 10

// addDependencies fetches what Chart.yaml asks for and charts/ lacks.
func addDependencies(ctx context.Context, chart *chartv2.Chart, from source.Chart, depth int) error {
	var present []string
	for _, subchart := range chart.Dependencies() {
		present = append(present, subchart.Name())
	}
	// One chart may be asked for under several aliases.
	fetched := map[source.Chart]bool{}
	for _, dependency := range chart.Metadata.Dependencies {
		if slices.Contains(present, dependency.Name) {
			continue
		}
		location, err := locate(dependency, chart.Lock, from)
		if err == nil && !fetched[location] {
			fetched[location] = true
			err = addDependency(ctx, chart, dependency, location, depth)
		}
		if err != nil {
			return fmt.Errorf("the dependency %s of %s: %w", dependency.Name, chart.Name(), err)
		}
	}
	return nil
}

func addDependency(ctx context.Context, chart *chartv2.Chart, wanted *chartv2.Dependency, from source.Chart, depth int) error {
	if depth == maxDepth {
		return errors.New("the charts depend on each other")
	}
	subchart, err := load(ctx, from, depth+1)
	if err != nil {
		return err
	}
	if subchart.Name() != wanted.Name || !satisfies(subchart.Metadata.Version, wanted.Version) {
		return fmt.Errorf("found %s %s, but Chart.yaml asks for %s", subchart.Name(), subchart.Metadata.Version, wanted.Version)
	}
	chart.AddDependency(subchart)
	return nil
}

func satisfies(version, wanted string) bool {
	return wanted == "" || chartutil.IsCompatibleRange(wanted, version)
}

func locate(dependency *chartv2.Dependency, lock *chartv2.Lock, parent source.Chart) (source.Chart, error) {
	repository := dependency.Repository
	if repository == "" {
		return source.Chart{}, errors.New("it is not in charts/, and has no repository")
	}
	if path, local := strings.CutPrefix(repository, "file://"); local {
		if !parent.Dir() {
			return source.Chart{}, errors.New("it is not in the archive, and only a chart in a directory can refer to other files")
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(parent.Name, path)
		}
		return source.Chart{Name: path}, nil
	}

	// A URL in place of the name would be fetched, with the login of the parent's repository.
	if strings.Contains(dependency.Name, "://") {
		return source.Chart{}, errors.New("its name is a URL, which belongs in repository")
	}
	version, err := lockedVersion(dependency, lock)
	location := source.Chart{Name: dependency.Name, Version: version, Repository: strings.TrimPrefix(strings.TrimPrefix(repository, "@"), "alias:")}
	if strings.TrimSuffix(repository, "/") == strings.TrimSuffix(parent.Repository, "/") {
		location.Login = parent.Login
	}
	return location, err
}

func lockedVersion(dependency *chartv2.Dependency, lock *chartv2.Lock) (string, error) {
	if lock == nil {
		return dependency.Version, nil
	}
	for _, locked := range lock.Dependencies {
		if locked != nil && locked.Name == dependency.Name && satisfies(locked.Version, dependency.Version) {
			return locked.Version, nil
		}
	}
	return "", errors.New("the lock file does not agree with Chart.yaml: run `helm dependency update`")
}
