// Package registry is an OCI registry and a chart repository on loopback, for tests.
package registry

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/stretchr/testify/require"
)

// The only login that a private registry accepts.
const (
	Username = "robot"
	Password = "correct-horse"
)

// Options says how a registry behaves.
type Options struct {
	// Private makes it hand out tokens for a login, and refuse requests without one.
	Private bool
	// Intercept sees each request for a manifest first, and reports whether it has answered.
	Intercept func(http.ResponseWriter, *http.Request) bool
}

// Registry serves manifests, tags and blobs.
type Registry struct {
	// Host is the first part of an image's name.
	Host string

	t    testing.TB
	opts Options

	mu        sync.Mutex
	manifests map[string]manifest // by "repository/tag" and "repository/digest"
	files     map[string][]byte   // blobs and the chart repository, by path
	index     map[string][]indexEntry
	requests  []string
}

type manifest struct {
	v1.Descriptor
	body []byte
}

// Start starts a registry that lasts as long as the test.
func Start(t testing.TB, opts Options) *Registry {
	r := &Registry{t: t, opts: opts, manifests: map[string]manifest{}, files: map[string][]byte{}, index: map[string][]indexEntry{}}
	server := httptest.NewServer(http.HandlerFunc(r.serve))
	t.Cleanup(server.Close)
	r.Host = server.Listener.Addr().String()
	return r
}

// Push points a tag at a new image, and returns the image's pinned reference.
func (r *Registry) Push(repository, tag string) string {
	return r.pinned(repository, r.store(repository, tag, types.OCIManifestSchema1, nil))
}

// PushIndex is Push for an image with one entry for each Linux architecture.
// It returns the pinned references of the index and of the entries.
func (r *Registry) PushIndex(repository, tag string, architectures ...string) (index string, entries []string) {
	var descriptors []v1.Descriptor
	for _, architecture := range architectures {
		entry := r.store(repository, tag+"-"+architecture, types.OCIManifestSchema1, nil)
		entry.Platform = &v1.Platform{OS: "linux", Architecture: architecture}
		descriptors, entries = append(descriptors, entry), append(entries, r.pinned(repository, entry))
	}
	return r.pinned(repository, r.store(repository, tag, types.OCIImageIndex, descriptors)), entries
}

// Requests returns the method and path of each request so far.
func (r *Registry) Requests() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// DockerLogin returns a directory for DOCKER_CONFIG, as `docker login` leaves it.
func (r *Registry) DockerLogin(password string) string {
	auth := base64.StdEncoding.EncodeToString([]byte(Username + ":" + password))
	return r.dockerConfig(fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, r.Host, auth))
}

// CredentialHelper returns a directory for both DOCKER_CONFIG and PATH, with a
// helper program that knows the login.
func (r *Registry) CredentialHelper() string {
	dir := r.dockerConfig(fmt.Sprintf(`{"credHelpers": {%q: "test"}}`, r.Host))
	script := fmt.Sprintf("#!/bin/sh\nread -r host\necho '{\"Username\": %q, \"Secret\": %q}'\n", Username, Password)
	require.NoError(r.t, os.WriteFile(filepath.Join(dir, "docker-credential-test"), []byte(script), 0o700))
	return dir
}

func (r *Registry) dockerConfig(text string) string {
	dir := r.t.TempDir()
	require.NoError(r.t, os.WriteFile(filepath.Join(dir, "config.json"), []byte(text), 0o600))
	return dir
}

func (r *Registry) pinned(repository string, d v1.Descriptor) string {
	return r.Host + "/" + repository + "@" + d.Digest.String()
}

func (r *Registry) store(repository, tag string, mediaType types.MediaType, entries []v1.Descriptor) v1.Descriptor {
	r.mu.Lock()
	defer r.mu.Unlock()
	serial := map[string]string{"serial": fmt.Sprint(len(r.manifests))}
	body, err := json.Marshal(v1.IndexManifest{SchemaVersion: 2, MediaType: mediaType, Manifests: entries, Annotations: serial})
	require.NoError(r.t, err)
	return r.tag(repository, tag, mediaType, body)
}

// tag needs the lock.
func (r *Registry) tag(repository, tag string, mediaType types.MediaType, body []byte) v1.Descriptor {
	m := manifest{r.describe(mediaType, body), body}
	r.manifests[repository+"/"+tag], r.manifests[repository+"/"+m.Digest.String()] = m, m
	return m.Descriptor
}

func (r *Registry) describe(mediaType types.MediaType, body []byte) v1.Descriptor {
	digest, size, err := v1.SHA256(bytes.NewReader(body))
	require.NoError(r.t, err)
	return v1.Descriptor{MediaType: mediaType, Digest: digest, Size: size}
}

func (r *Registry) serve(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	r.requests = append(r.requests, req.Method+" "+req.URL.Path)
	r.mu.Unlock()

	const token = "pull-token"
	rest := strings.TrimPrefix(req.URL.Path, "/v2/")
	username, password, _ := req.BasicAuth()
	switch repository, reference, isManifest := strings.Cut(rest, "/manifests/"); {
	case req.URL.Path == "/token" && username == Username && password == Password:
		_ = json.NewEncoder(w).Encode(map[string]string{"token": token})
	case strings.HasPrefix(req.URL.Path, chartsPath) && (!r.opts.Private || username == Username && password == Password):
		r.serveFile(w, req)
	case r.opts.Private && req.Header.Get("Authorization") != "Bearer "+token:
		w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token",service="test"`)
		http.Error(w, `{"errors": [{"code": "UNAUTHORIZED", "message": "authentication required"}]}`, http.StatusUnauthorized)
	case isManifest && (r.opts.Intercept == nil || !r.opts.Intercept(w, req)):
		r.serveManifest(w, repository+"/"+reference)
	case strings.Contains(rest, "/blobs/"):
		r.serveFile(w, req)
	case strings.HasSuffix(rest, "/tags/list"):
		_ = json.NewEncoder(w).Encode(map[string][]string{"tags": r.tags(strings.TrimSuffix(rest, "/tags/list"))})
	}
}

func (r *Registry) serveManifest(w http.ResponseWriter, key string) {
	r.mu.Lock()
	m, found := r.manifests[key]
	r.mu.Unlock()
	if !found {
		http.Error(w, `{"errors": [{"code": "MANIFEST_UNKNOWN", "message": "manifest unknown"}]}`, http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", string(m.MediaType))
	w.Header().Set("Content-Length", fmt.Sprint(m.Size))
	w.Header().Set("Docker-Content-Digest", m.Digest.String())
	_, _ = w.Write(m.body)
}

func (r *Registry) tags(repository string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var tags []string
	for key := range r.manifests {
		if path.Dir(key) == repository && !strings.Contains(key, ":") {
			tags = append(tags, path.Base(key))
		}
	}
	return tags
}
