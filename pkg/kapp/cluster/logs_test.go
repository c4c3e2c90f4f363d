package cluster

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestLogs(t *testing.T) {
	conn, _ := serve(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		switch query := r.URL.Query(); query.Get("container") {
		case "app":
			fmt.Fprintln(w, r.URL.Path, query.Get("previous"), query.Get("tailLines"))
		case "proxied":
			w.Header().Set("Content-Type", plainJSON)
			fmt.Fprint(w, "{}")
		case "gateway":
			w.WriteHeader(http.StatusBadGateway)
		default:
			refuse(w, metav1.Status{Code: http.StatusInternalServerError, Message: "the node is down"})
		}
	})
	text, err := conn.Logs(bounded(t), "ns", "web", "app", true, 7)
	require.NoError(t, err)
	assert.Equal(t, "/api/v1/namespaces/ns/pods/web/log true 7\n", text)
	assert.ErrorAs(t, errorOf(conn.Logs(bounded(t), "ns", "web", "proxied", false, 7)), new(*UnexpectedAnswerError))
	assert.EqualError(t, errorOf(conn.Logs(bounded(t), "ns", "web", "gateway", false, 7)),
		"GET /api/v1/namespaces/ns/pods/web/log was answered with 502 Bad Gateway")
	assert.EqualError(t, errorOf(conn.Logs(bounded(t), "ns", "web", "lost", false, 7)), "the node is down")
}
