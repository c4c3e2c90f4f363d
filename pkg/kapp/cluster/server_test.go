package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

var podRef = object.Pods.Ref("ns", "web")

// serve connects to a server that passes each request to handle, numbered from 1. It also returns their count.
func serve(t *testing.T, handle func(n int, w http.ResponseWriter, r *http.Request)) (*Conn, *atomic.Int32) {
	t.Helper()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handle(int(requests.Add(1)), w, r)
	}))
	t.Cleanup(server.Close)
	conn, err := New(&rest.Config{Host: server.URL, BearerToken: "hunter2"})
	require.NoError(t, err)
	return conn, &requests
}

// bounded turns a wait that would never end into a failure.
func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	t.Cleanup(cancel)
	return ctx
}

func refuse(w http.ResponseWriter, status metav1.Status) {
	status.Kind, status.Status = "Status", metav1.StatusFailure
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status)
}

func notFound(name string) metav1.Status {
	return metav1.Status{Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound, Details: &metav1.StatusDetails{Name: name}}
}

// pod takes further fields of its metadata, each after a comma.
func pod(name, metadata string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "ns", "name": %q, "uid": %[1]q%s}}`, name, metadata)
}

func podList(items, token string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "PodList", "metadata": {"continue": %q}, "items": [%s]}`, token, items)
}
