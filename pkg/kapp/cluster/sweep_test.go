package cluster

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// oldServer serves few of the usual kinds, one of them at an older version, and one custom kind.
// The server of one usual group is down.
// Each has an object for each of the apps a and b, named after the resource and the app.
type oldServer struct {
	*httptest.Server
	mu    sync.Mutex
	lists map[string]int
	// onWidgets, if set, sees each list of widgets first, numbered from 1.
	onWidgets func(n int, r *http.Request)
}

func discovered(group, version, resource, kind string) string {
	return fmt.Sprintf(`{"metadata": {"name": %q}, "versions": [{"version": %q, "resources": [
		{"resource": %q, "responseKind": {"kind": %q}, "scope": "Cluster", "verbs": ["list", "delete"]}]}]}`, group, version, resource, kind)
}

func (s *oldServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const groups = `{"kind": "APIGroupDiscoveryList", "items": [%s]}`
	switch r.URL.Path {
	case "/api":
		fmt.Fprintf(w, groups, discovered("", "v1", "nodes", "Node"))
	case "/apis":
		fmt.Fprintf(w, groups, discovered("flowcontrol.apiserver.k8s.io", "v1beta3", "flowschemas", "FlowSchema")+","+
			discovered("example.com", "v1", "widgets", "Widget")+
			`, {"metadata": {"name": "resource.k8s.io"}, "versions": [{"version": "v1", "freshness": "Stale"}]}`)
	case "/apis/resource.k8s.io/v1/deviceclasses":
		w.WriteHeader(http.StatusServiceUnavailable)
	case "/api/v1/nodes", "/apis/flowcontrol.apiserver.k8s.io/v1beta3/flowschemas", "/apis/example.com/v1/widgets":
		resource := path.Base(r.URL.Path)
		s.mu.Lock()
		s.lists[resource]++
		n := s.lists[resource]
		s.mu.Unlock()
		if resource == "widgets" && s.onWidgets != nil {
			s.onWidgets(n, r)
		}
		selector, _ := labels.Parse(r.URL.Query().Get("labelSelector"))
		var items []string
		for _, app := range []string{"a", "b"} {
			if selector.Matches(labels.Set{"app": app}) {
				items = append(items, fmt.Sprintf(`{"metadata": {"name": "%s-%s", "labels": {"app": %[2]q}}}`, resource, app))
			}
		}
		fmt.Fprintf(w, `{"kind": "PartialObjectMetadataList", "items": [%s]}`, strings.Join(items, ","))
	default:
		http.NotFound(w, r)
	}
}

func connect(t *testing.T) (*Conn, *oldServer) {
	t.Helper()
	s := &oldServer{lists: map[string]int{}}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	conn, err := New(&rest.Config{Host: s.URL})
	require.NoError(t, err)
	return conn, s
}

func sweepFor(t *testing.T, conn *Conn, app string) (names []string) {
	t.Helper()
	results, err := conn.Sweep(t.Context(), object.Label{Key: "app", Value: app}, nil)
	assert.NoError(t, err)
	for _, result := range results {
		for _, item := range result.List.Items {
			names = append(names, item.Name())
		}
	}
	return names
}

func objectsOf(app string) []string {
	return []string{"nodes-" + app, "flowschemas-" + app, "widgets-" + app}
}

func TestSweepFindsEachKindOnceWhateverTheClusterServes(t *testing.T) {
	conn, server := connect(t)
	assert.ElementsMatch(t, objectsOf("a"), sweepFor(t, conn, "a"))
	assert.Equal(t, map[string]int{"nodes": 1, "flowschemas": 1, "widgets": 1}, server.lists)
}

// queued returns once so many sweeps wait for the next batch.
func queued(t *testing.T, conn *Conn, sweeps int) {
	t.Helper()
	assert.Eventually(t, func() bool {
		conn.sweeps.mu.Lock()
		defer conn.sweeps.mu.Unlock()
		return len(conn.sweeps.waiting) == sweeps
	}, time.Minute, time.Millisecond)
}

func TestSweepNeverServesAnAppThatAskedAfterItBegan(t *testing.T) {
	conn, server := connect(t)
	var late sync.WaitGroup
	server.onWidgets = func(n int, _ *http.Request) {
		if n == 1 {
			late.Go(func() { assert.ElementsMatch(t, objectsOf("a"), sweepFor(t, conn, "a")) })
			queued(t, conn, 1)
		}
	}
	sweepFor(t, conn, "a")
	late.Wait()
	assert.Equal(t, 2, server.lists["widgets"])
}

// stagger starts a sweep for app a under ctx, and returns while it waits for the deletion of app b.
func stagger(ctx context.Context, t *testing.T, conn *Conn) <-chan error {
	t.Helper()
	t.Cleanup(conn.Deleting())
	t.Cleanup(conn.Deleting())
	conn.sweeps.deadline = time.Now().Add(time.Hour)
	ended := make(chan error, 1)
	go func() {
		_, err := conn.Sweep(ctx, object.Label{Key: "app", Value: "a"}, nil)
		ended <- err
	}()
	queued(t, conn, 1)
	// Time for a sweep that does not wait to go ahead.
	time.Sleep(50 * time.Millisecond)
	return ended
}

func TestSweepWaitsForAnotherDeletionAndIsSharedWithIt(t *testing.T) {
	conn, server := connect(t)
	ended := stagger(t.Context(), t, conn)
	assert.ElementsMatch(t, objectsOf("b"), sweepFor(t, conn, "b"))
	require.NoError(t, <-ended)
	assert.Equal(t, 1, server.lists["widgets"])

	assert.ElementsMatch(t, objectsOf("b"), sweepFor(t, conn, "b"), "a deletion that goes on holds no sweep back for good")
}

func TestSweepIsMadeAgainIfItsLeaderIsCancelled(t *testing.T) {
	conn, server := connect(t)
	ctx, cancel := context.WithCancel(t.Context())
	server.onWidgets = func(n int, r *http.Request) {
		if n == 1 {
			conn.sweeps.mu.Lock()
			conn.sweeps.deletions = 0
			conn.sweeps.mu.Unlock()
			cancel()
			<-r.Context().Done()
		}
	}
	ended := stagger(ctx, t, conn)
	assert.ElementsMatch(t, objectsOf("b"), sweepFor(t, conn, "b"))
	require.ErrorIs(t, <-ended, context.Canceled)
}
