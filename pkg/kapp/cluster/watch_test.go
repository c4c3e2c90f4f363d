package cluster

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func TestAWaitEndsBehindAProxyThatNeverDeliversAnEvent(t *testing.T) {
	for name, delivered := range map[string]string{
		"it holds the whole answer":   "",
		"it holds part of an event":   `{"type": "DELETED", "obj`,
		"it holds all but the first":  `{"type": "MODIFIED", "object": ` + pod("web", "") + "}",
		"it sends another's deletion": `{"type": "DELETED", "object": ` + pod("other", "") + "}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conn, requests := serve(t, func(_ int, w http.ResponseWriter, r *http.Request) {
				switch {
				case r.URL.Query().Has("watch"):
					if delivered != "" {
						fmt.Fprint(w, delivered)
						w.(http.Flusher).Flush()
					}
					<-r.Context().Done()
				case strings.HasSuffix(r.URL.Path, "/web"):
					refuse(w, notFound("web"))
				default:
					fmt.Fprint(w, podList("", ""))
				}
			})
			web := object.Decode([]byte(pod("web", "")))
			require.NoError(t, conn.Until(bounded(t), Follow{Ref: podRef}, web, func(event Event) (bool, error) {
				assert.Contains(t, []string{"web", ""}, event.Object.Name())
				return event.Deleted, nil
			}))
			left, err := conn.UntilNone(bounded(t), Query{Type: object.Pods}, List{Items: []object.Object{web}}, func(object.Object) bool { return true })
			require.NoError(t, err)
			assert.Empty(t, left)
			assert.GreaterOrEqual(t, int(requests.Load()), 2, "each wait reads for itself")
		})
	}
}

func TestDeleteTellsWhatHasGoneFromWhatLingers(t *testing.T) {
	const terminating = `, "deletionTimestamp": "2030-01-01T00:00:00Z", "deletionGracePeriodSeconds": `
	for name, tc := range map[string]struct {
		metadata string
		lingers  bool
	}{
		"a finished pod":                 {terminating + "0", false},
		"a running pod":                  {terminating + "30", true},
		"a finalizer":                    {terminating + `0, "finalizers": ["a/b"]`, true},
		"a hold that metadata leave out": {terminating + "0", true},
	} {
		t.Run(name, func(t *testing.T) {
			conn, _ := serve(t, func(_ int, w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodGet && !tc.lingers {
					refuse(w, notFound("web"))
					return
				}
				fmt.Fprint(w, pod("web", tc.metadata))
			})
			lingering, err := conn.Delete(bounded(t), podRef, DeleteOptions{UID: "web"})
			require.NoError(t, err)
			assert.Equal(t, tc.lingers, lingering != nil)
		})
	}
}
