package kapp

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kubeconfig"
)

func TestPoolSharesByClusterAndNotByAddress(t *testing.T) {
	// The gateway picks a cluster by the token's first word.
	var requests, discoveries atomic.Int32
	gateway := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		name, _, _ := strings.Cut(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), "-")
		w.Header().Set("Content-Type", "application/json")
		switch {
		case name == "expired":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/apis":
			discoveries.Add(1)
			fallthrough
		case r.URL.Path == "/api":
			fmt.Fprint(w, `{"kind": "APIGroupDiscoveryList"}`)
		default:
			fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "kube-system", "uid": %q}}`, name)
		}
	}))
	t.Cleanup(gateway.Close)
	var pool Pool
	member := func(settings kubeconfig.Settings) Member {
		connection, err := settings.Resolve()
		assert.NoError(t, err)
		m, err := pool.Member(connection)
		assert.NoError(t, err)
		return m
	}
	withToken := func(token string) Member {
		return member(kubeconfig.Settings{Server: gateway.URL, Insecure: true, Token: token})
	}

	expired := withToken("expired")
	asText := member(kubeconfig.Settings{Context: "a", YAML: `{contexts: [{name: a, context: {cluster: a, user: a}}], users: [{name: a, user: {token: expired}}],
  clusters: [{name: a, cluster: {insecure-skip-tls-verify: true, server: "` + gateway.URL + `/"}}]}`})
	assert.Same(t, expired.Client, asText.Client)
	assert.Zero(t, requests.Load())

	tokens := []string{"east-1", "east-2", "east-3", "west-1"}
	members := make([]Member, len(tokens))
	var group sync.WaitGroup
	for i, token := range tokens {
		group.Go(func() { members[i] = withToken(token) })
	}
	group.Wait()
	for i, m := range members {
		assert.Equal(t, i < 3, m.Cluster == members[0].Cluster, tokens[i])
		assert.Equal(t, i < 3, m.locks == members[0].locks, tokens[i])
		assert.NotEqual(t, expired.Cluster, m.Cluster)
		_, err := m.cluster.Conn.Catalog(t.Context(), time.Time{})
		require.NoError(t, err)
	}
	assert.NotSame(t, members[0].cluster.Conn, members[1].cluster.Conn, "each keeps its own credentials")
	assert.EqualValues(t, 2, discoveries.Load())
}
