package source

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	testregistry "github.com/carvel-dev/terraform-provider-carvel/test/registry"
)

var rightLogin = Login{testregistry.Username, testregistry.Password}

// newHome gives the test an empty cache and no saved logins.
func newHome(t *testing.T) string {
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "DOCKER_CONFIG"} {
		t.Setenv(name, home)
	}
	t.Setenv("HELM_REGISTRY_CONFIG", filepath.Join(home, "registry.json"))
	t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(home, "repositories.yaml"))
	return home
}

func webChart(t *testing.T, version string) []byte {
	return testregistry.Archive(t, "web/", map[string]string{"Chart.yaml": "name: web\nversion: " + version})
}

func archiveOf(t *testing.T, chart Chart) (archive []byte, _ error) {
	err := chart.ReadArchive(t.Context(), func(data []byte) error {
		archive = data
		return nil
	})
	return archive, err
}

func serveCharts(t *testing.T, opts testregistry.Options) (server *testregistry.Registry, repositories []string) {
	server = testregistry.Start(t, opts)
	for _, version := range []string{"1.2.0", "1.10.0", "1.9.0+build.1", "2.0.0-rc.1"} {
		server.PushChart("web", version, webChart(t, version))
	}
	return server, []string{server.Repository(), "oci://" + server.Host + "/charts"}
}

func TestAVersionIsChosenAsHelmChoosesIt(t *testing.T) {
	newHome(t)
	_, repositories := serveCharts(t, testregistry.Options{})
	for _, repository := range repositories {
		for wanted, want := range map[string]string{
			"": "1.10.0", "1.2.0": "1.2.0", "~1.2": "1.2.0", "<1.10": "1.9.0+build.1", "1.9.0+build.1": "1.9.0+build.1", ">0.0.0-0": "2.0.0-rc.1",
		} {
			got, err := archiveOf(t, Chart{Name: "web", Repository: repository, Version: wanted})
			require.NoError(t, err, "%s %s", repository, wanted)
			assert.Equal(t, webChart(t, want), got, "%s %s", repository, wanted)
		}
	}
}

func TestEveryFormOfAChartsNameIsRead(t *testing.T) {
	home := newHome(t)
	server, _ := serveCharts(t, testregistry.Options{})
	pinned := server.PushChart("web", "3.0.0", webChart(t, "3.0.0"))
	local := filepath.Join(home, "web.tgz")
	require.NoError(t, os.WriteFile(local, webChart(t, "3.0.0"), 0o600))
	require.NoError(t, os.WriteFile(os.Getenv("HELM_REPOSITORY_CONFIG"), []byte("repositories: [{name: saved, url: '"+server.Repository()+"'}]"), 0o600))
	for _, chart := range []Chart{
		{Name: local}, {Name: server.Repository() + "/web-3.0.0.tgz"}, {Name: "oci://" + pinned}, {Name: "saved/web"}, {Name: "web", Repository: "saved"},
		{Name: "oci://" + server.Host + "/charts/web:3.0.0"}, {Name: "oci://" + server.Host + "/charts/web", Version: "3.0.0"},
	} {
		got, err := archiveOf(t, chart)
		require.NoError(t, err, chart.Name)
		assert.Equal(t, webChart(t, "3.0.0"), got, chart.Name)
	}
	_, err := archiveOf(t, Chart{Name: "unsaved/web"})
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestAPinnedChartIsDownloadedOnceAndADamagedCopyAgain(t *testing.T) {
	server, repositories := serveCharts(t, testregistry.Options{})
	for _, repository := range repositories {
		newHome(t)
		requestsFor := func(version string) int {
			before := len(server.Requests())
			got, err := archiveOf(t, Chart{Name: "web", Repository: repository, Version: version})
			require.NoError(t, err)
			require.Equal(t, webChart(t, "1.2.0"), got)
			return len(server.Requests()) - before
		}
		assert.NotZero(t, requestsFor("1.2.0"))
		assert.Zero(t, requestsFor("1.2.0"))
		assert.NotZero(t, requestsFor("~1.2"), "a range is looked up each time")

		blob, err := cachePath(blobFolder, digestOf(webChart(t, "1.2.0")))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(blob, webChart(t, "6.6.6"), 0o600))
		assert.NotZero(t, requestsFor("1.2.0"))
	}
}

func TestAPinnedChartThatWasRefusedIsDownloadedAgain(t *testing.T) {
	newHome(t)
	server := testregistry.Start(t, testregistry.Options{})
	server.Put("index.yaml", []byte("entries: {web: [{version: 1.0.0, urls: [web.tgz]}]}"))
	chart := Chart{Name: "web", Repository: server.Repository(), Version: "1.0.0"}
	for _, bad := range [][]byte{[]byte("under maintenance"), webChart(t, "broken")} {
		server.Put("web.tgz", bad)
		require.Error(t, chart.ReadArchive(t.Context(), func([]byte) error { return assert.AnError }))
	}
	server.Put("web.tgz", webChart(t, "1.0.0"))
	got, err := archiveOf(t, chart)
	require.NoError(t, err)
	assert.Equal(t, webChart(t, "1.0.0"), got)
}

func TestLoginsAreGivenOrSaved(t *testing.T) {
	server, repositories := serveCharts(t, testregistry.Options{Private: true})
	read := func(repository string, login Login) error {
		_, err := archiveOf(t, Chart{Name: "web", Repository: repository, Version: "1.2.0", Login: login})
		return err
	}
	newHome(t)
	for _, repository := range repositories {
		require.NoError(t, read(repository, rightLogin))
		for _, login := range []Login{{}, {testregistry.Username, "hunter2"}} {
			err := read(repository, login)
			require.ErrorContains(t, err, "401 Unauthorized: check")
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}

	saved := fmt.Sprintf("repositories: [{name: a, url: '%s/', username: %s, password: %s}]", repositories[0], rightLogin.Username, rightLogin.Password)
	require.NoError(t, os.WriteFile(os.Getenv("HELM_REPOSITORY_CONFIG"), []byte(saved), 0o600))
	assert.NoError(t, read(repositories[0], Login{}), "helm repo add")
	t.Setenv("HELM_REGISTRY_CONFIG", filepath.Join(server.DockerLogin(rightLogin.Password), "config.json"))
	assert.NoError(t, read(repositories[1], Login{}), "helm registry login")
	newHome(t)
	t.Setenv("DOCKER_CONFIG", server.DockerLogin(rightLogin.Password))
	assert.NoError(t, read(repositories[1], Login{}), "docker login")
}

func TestAnIndexCannotSendTheLoginToAnotherServer(t *testing.T) {
	newHome(t)
	elsewhere, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Authorization"))
		_, _ = w.Write(webChart(t, "1.0.0"))
	})
	server := testregistry.Start(t, testregistry.Options{Private: true})
	server.Put("index.yaml", []byte("entries: {web: [{version: 1.0.0, urls: ['"+elsewhere+"']}]}"))
	_, err := archiveOf(t, Chart{Name: "web", Repository: server.Repository(), Login: rightLogin})
	require.NoError(t, err)
}

func TestABadChartGetsAClearError(t *testing.T) {
	newHome(t)
	server, repositories := serveCharts(t, testregistry.Options{})
	server.Put("web-1.2.0.tgz", webChart(t, "6.6.6"))
	server.PushBundle("charts/bundle", "1.0.0", webChart(t, "1.0.0"))
	half := testregistry.Archive(t, "sub/", map[string]string{"zeros": strings.Repeat("0", MaxBytes/2+1)})
	server.PushChart("large", "1.0.0", testregistry.Archive(t, "large/charts/", map[string]string{"a.tgz": string(half), "b.tgz": string(half)}))
	server.PushChart("leaving", "1.0.0", testregistry.Archive(t, "web/../../", map[string]string{"x": ""}))
	server.PushChart("text", "1.0.0", []byte("<html>"))
	for want, chart := range map[string]Chart{
		"has no chart named api": {Name: "api", Repository: repositories[0]},
		"no version matches 7.0.0; the newest are: 2.0.0-rc.1, 1.10.0": {Name: "web", Repository: repositories[0], Version: "7.0.0"},
		"404 Not Found: check the name and the version":                {Name: "web", Repository: repositories[1], Version: "7.0.0"},
		"neither a version nor a range":                                {Name: "web", Repository: repositories[0], Version: "latest"},
		"but the repository's index gives":                             {Name: "web", Repository: repositories[0], Version: "1.2.0"},
		"index.yaml: the server answered 404":                          {Name: "web", Repository: repositories[0] + "/x"},
		"tag and the version differ":                                   {Name: repositories[1] + "/web:1.10.0", Version: "1.2.0"},
		"not a Helm chart":                                             {Name: "bundle", Repository: repositories[1]},
		"reference is malformed":                                       {Name: "oci://user:hunter2@" + server.Host + "/charts/web"},
		"no repository is given":                                       {Name: "web"},
		"a repository must start with":                                 {Name: "web", Repository: "unsaved"},
		"over the limit of 64 MiB":                                     {Name: "large", Repository: repositories[0]},
		"leaves its folder":                                            {Name: "leaving", Repository: repositories[0]},
		"not a gzipped tar":                                            {Name: "text", Repository: repositories[0]},
	} {
		_, err := archiveOf(t, chart)
		if assert.ErrorContains(t, err, want) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func TestABundleIsReadAsADirectory(t *testing.T) {
	newHome(t)
	server, _ := serveCharts(t, testregistry.Options{})
	files := map[string]string{".imgpkg/images.yml": "kind: ImagesLock", "config/a.yml": "a: 1", "config/lib.star": "", "config2/b.yml": "b: 2"}
	bundle := "oci://" + server.PushBundle("bundle", "v1", testregistry.Archive(t, "./", files))
	server.PushFluxArtifact("flux", "v1", testregistry.Archive(t, "", files))
	names := func(spec string, opts Options) (names []string) {
		loaded, err := Load(t.Context(), []string{spec}, opts)
		require.NoError(t, err)
		for _, file := range loaded {
			names = append(names, file.Name+" "+string(file.Data))
		}
		return names
	}
	assert.Equal(t, []string{"config/a.yml a: 1", "config2/b.yml b: 2"}, names(bundle, Options{Manifests: true}))
	assert.Equal(t, []string{"a.yml a: 1", "lib.star "}, names("oci://"+server.Host+"/flux:v1//config/", Options{}))
	assert.Equal(t, []string{"images.yml kind: ImagesLock"}, names(bundle+"//.imgpkg/images.yml", Options{Manifests: true}))

	for spec, want := range map[string]string{
		bundle + "//missing":                                                           "holds no file",
		"oci://" + server.Host + "/bundle:v2":                                          "404 Not Found",
		"oci://" + server.Host + "/charts/web:1.2.0":                                   "helm block",
		"oci://" + server.PushBundle("bad", "v1", testregistry.Archive(t, "/", files)): "leaves its folder",
	} {
		_, err := Load(t.Context(), []string{spec}, Options{})
		assert.ErrorContains(t, err, want)
	}
}

func TestRetryAfterIsKeptTo(t *testing.T) {
	var allowedAt atomic.Pointer[time.Time]
	origin, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		allowedAt.CompareAndSwap(nil, new(time.Now().Add(2*time.Second)))
		if time.Now().After(*allowedAt.Load()) && r.URL.RawQuery == "" {
			_, _ = io.WriteString(w, "a: 1")
			return
		}
		w.Header().Set("Retry-After", "2"+r.URL.RawQuery)
		w.WriteHeader(http.StatusTooManyRequests)
	})
	_, err := Load(t.Context(), []string{origin}, Options{})
	require.NoError(t, err)
	_, err = Load(t.Context(), []string{origin + "?000"}, Options{})
	assert.ErrorContains(t, err, "429 Too Many Requests, and asked for a pause of 33m20s")
}
