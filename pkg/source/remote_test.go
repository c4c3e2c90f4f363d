package source

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// serve returns the address of app.yml on a new server, without and with credentials.
func serve(t *testing.T, handler http.HandlerFunc) (origin, withCredentials string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	origin = server.URL + "/app.yml"
	return origin, strings.Replace(origin, "//", "//alias:hunter2@", 1) + "?token=hunter2"
}

func TestAURLIsRetriedUntilItAnswers(t *testing.T) {
	var requests atomic.Int32
	origin, location := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		assert.Equal(t, "hunter2 hunter2", password+" "+r.URL.Query().Get("token"))
		switch requests.Add(1) {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 2:
			w.Header().Set("Content-Length", "100") // the body is cut short
			_, _ = io.WriteString(w, "a:")
		default:
			w.Header().Set("Content-Type", "text/html")
			_, _ = io.WriteString(w, "a: 1\r\n")
		}
	})
	files, err := Load(t.Context(), []string{location, "b.yml=" + location}, Options{})
	require.NoError(t, err)
	assert.Equal(t, []File{{"app.yml", origin, []byte("a: 1\n")}, {"b.yml", origin, []byte("a: 1\n")}}, files)
}

func TestAFailingURLIsNamedWithoutCredentials(t *testing.T) {
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    string
		retries bool
	}{
		"404":    {http.NotFound, "404 Not Found", false},
		"500":    {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }, "tried 4 times", true},
		"a page": {func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "\n<!DOCTYPE html><p>Sign in") }, "HTML page", false},
		"silent": {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, "sent nothing", false},
		"reset":  {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "EOF", true},
		"huge":   {func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", fmt.Sprint(MaxBytes+1)) }, "over the limit", false},
		"stalled": {func(w http.ResponseWriter, r *http.Request) {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}, "sent nothing", false},
		"endless": {func(w http.ResponseWriter, r *http.Request) {
			for chunk := make([]byte, 1<<20); r.Context().Err() == nil; {
				_, _ = w.Write(chunk)
			}
		}, "over the limit", false},
	} {
		t.Run(name, func(t *testing.T) {
			if c.want == "sent nothing" {
				defer func(limit time.Duration) { silenceLimit = limit }(silenceLimit)
				silenceLimit = time.Second
			}
			var requests atomic.Int32
			origin, location := serve(t, func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				c.handler(w, r)
			})
			_, err := Load(t.Context(), []string{location}, Options{Manifests: true})
			require.ErrorContains(t, err, c.want)
			assert.Contains(t, err.Error(), origin)
			assert.NotRegexp(t, "alias|hunter2", err.Error())
			assert.Equal(t, c.retries, requests.Load() > 1)
		})
	}
}

func TestARedirectTakesNoCredentialToAnotherServer(t *testing.T) {
	elsewhere, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Authorization"))
		assert.Empty(t, r.Referer())
		_, _ = io.WriteString(w, "a: 1")
	})
	origin, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.NotEmpty(t, r.Header.Get("Authorization"))
		next := map[string]string{"/app.yml": "/moved", "/moved": elsewhere}
		http.Redirect(w, r, next[r.URL.Path]+"?token=hunter2", http.StatusFound)
	})
	data, err := fetch(t.Context(), origin, Login{"alias", "hunter2"})
	require.NoError(t, err)
	assert.Equal(t, "a: 1", string(data))
}
