package cluster_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
)

// oldServer serves few of the usual kinds, one of them at an older version, and one custom kind.
// Each has an object for each of the apps a and b, named after the resource and the app.
type oldServer struct {
	*httptest.Server
	mu    sync.Mutex
	lists map[string]int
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
			discovered("example.com", "v1", "widgets", "Widget"))
	case "/api/v1/nodes", "/apis/flowcontrol.apiserver.k8s.io/v1beta3/flowschemas", "/apis/example.com/v1/widgets":
		resource := path.Base(r.URL.Path)
		s.mu.Lock()
		s.lists[resource]++
		s.mu.Unlock()
		selector, _ := labels.Parse(r.URL.Query().Get("labelSelector"))
		var items []string
		for _, app := range []string{"a", "b"} {
			if selector.Matches(labels.Set{"app": app}) {
				items = append(items, fmt.Sprintf(`{"metadata": {"name": "%s-%s", "labels": {"app": %[2]q}}}`, resource, app))
			}
		}
		fmt.Fprintf(w, `{"items": [%s]}`, strings.Join(items, ","))
	default:
		http.NotFound(w, r)
	}
}

func connect(t *testing.T) (*cluster.Conn, *oldServer) {
	t.Helper()
	s := &oldServer{lists: map[string]int{}}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	conn, err := cluster.New(&rest.Config{Host: s.URL})
	require.NoError(t, err)
	return conn, s
}

func sweep(t *testing.T, conn *cluster.Conn, app string) (names []string) {
	t.Helper()
	results, err := conn.Sweep(t.Context(), cluster.Label{Key: "app", Value: app}, nil)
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
	assert.ElementsMatch(t, objectsOf("a"), sweep(t, conn, "a"))
	assert.Equal(t, map[string]int{"nodes": 1, "flowschemas": 1, "widgets": 1}, server.lists)
}

func TestSweepNeverServesAnAppThatAskedAfterItBegan(t *testing.T) {
	conn, server := connect(t)
	defer conn.Deleting()()
	defer conn.Deleting()()
	assert.ElementsMatch(t, objectsOf("a"), sweep(t, conn, "a"))
	assert.ElementsMatch(t, objectsOf("a"), sweep(t, conn, "a"), "a deletion that goes on holds no sweep back for good")
	assert.Equal(t, 2, server.lists["widgets"])
}

func TestSweepsAtOnceShareListsAndEachGetTheirOwnObjects(t *testing.T) {
	conn, server := connect(t)
	var deletions sync.WaitGroup
	for i := range 20 {
		deletions.Go(func() {
			defer conn.Deleting()()
			app := []string{"a", "b"}[i%2]
			assert.ElementsMatch(t, objectsOf(app), sweep(t, conn, app))
		})
	}
	deletions.Wait()
	assert.Less(t, server.lists["widgets"], 20)
}

func TestSweepGoesOnAfterACancelledOne(t *testing.T) {
	conn, _ := connect(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := conn.Sweep(ctx, cluster.Label{Key: "app", Value: "a"}, nil)
	require.ErrorIs(t, err, context.Canceled)
	assert.ElementsMatch(t, objectsOf("b"), sweep(t, conn, "b"))
}
