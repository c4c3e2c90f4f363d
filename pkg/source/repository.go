package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v2"
)

// indexEntry is one version of a chart in a repository's index.yaml.
type indexEntry struct {
	Version string   `yaml:"version"`
	Digest  string   `yaml:"digest"`
	URLs    []string `yaml:"urls"`
}

func (c Chart) fromRepository(ctx context.Context) ([]byte, error) {
	saved, err := findSavedRepository(c.Repository)
	if err != nil {
		return nil, err
	}
	location := cmp.Or(saved.URL, c.Repository)
	if !isURL(location) {
		return nil, errors.New("a repository must start with http://, https:// or oci://, or be a name from `helm repo add`")
	}
	base, err := parseURL(location)
	if err != nil {
		return nil, err
	}
	login := cmp.Or(c.Login, Login{saved.Username, saved.Password})
	index := base.JoinPath("index.yaml")
	data, err := fetchFromRepository(ctx, index, login)
	if err != nil {
		return nil, err
	}
	entry, err := findInIndex(data, c.Name, c.Version)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", publicPart(index), err)
	}

	if isOCI(entry.URLs[0]) {
		return Chart{Version: entry.Version}.fromRegistry(ctx, entry.URLs[0])
	}
	archive, err := index.Parse(entry.URLs[0])
	if err != nil {
		return nil, fmt.Errorf("%s: the URL of %s %s is malformed", publicPart(index), c.Name, entry.Version)
	}
	if mayShareLogin(base, archive) {
		archive.User, archive.RawQuery = base.User, cmp.Or(archive.RawQuery, base.RawQuery)
	} else if !saved.PassCredentialsAll {
		// An index must not be able to send the login to another server.
		login = Login{}
	}
	return fetchVerified(ctx, archive, login, strings.TrimPrefix(entry.Digest, "sha256:"))
}

func findInIndex(data []byte, chart, version string) (indexEntry, error) {
	var index struct {
		Entries map[string][]indexEntry `yaml:"entries"`
	}
	if yaml.Unmarshal(data, &index) != nil || index.Entries == nil {
		return indexEntry{}, errors.New("this is not the index of a chart repository")
	}
	entries := slices.DeleteFunc(index.Entries[chart], func(entry indexEntry) bool { return len(entry.URLs) == 0 })
	if len(entries) == 0 {
		return indexEntry{}, fmt.Errorf("the repository has no chart named %s", chart)
	}
	versions := make([]string, len(entries))
	for i, entry := range entries {
		versions[i] = entry.Version
	}
	chosen, err := chooseVersion(versions, version)
	if err != nil {
		return indexEntry{}, fmt.Errorf("%s: %w", chart, err)
	}
	return entries[slices.Index(versions, chosen)], nil
}

// fetchVerified takes any content if the digest is empty, which an index may leave it.
func fetchVerified(ctx context.Context, address *url.URL, login Login, digest string) ([]byte, error) {
	if data := cachedBlob(digest); data != nil {
		return data, nil
	}
	data, err := fetchFromRepository(ctx, address, login)
	if err != nil || digest == "" {
		return data, err
	}
	if got := digestOf(data); !strings.EqualFold(got, digest) {
		return nil, fmt.Errorf("%s has the digest %s, but the repository's index gives %s", publicPart(address), got, digest)
	}
	cacheBlob(data)
	return data, nil
}

func fetchFromRepository(ctx context.Context, address *url.URL, login Login) ([]byte, error) {
	data, err := fetch(ctx, address.String(), login)
	if status, refused := errors.AsType[statusError](err); refused && status.needsLogin() {
		err = fmt.Errorf("%w: check repository_username and repository_password, or the login that `helm repo add` saved", err)
	}
	if err != nil {
		return nil, fmt.Errorf("fetching %s: %w", publicPart(address), err)
	}
	return data, nil
}
