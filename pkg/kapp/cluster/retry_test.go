package cluster

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func TestWhichFailuresAreRetried(t *testing.T) {
	var (
		busy      = metav1.Status{Code: http.StatusTooManyRequests}
		expired   = metav1.Status{Code: http.StatusUnauthorized}
		failed    = metav1.Status{Code: http.StatusInternalServerError}
		timedOut  = metav1.Status{Code: http.StatusGatewayTimeout}
		webhook   = metav1.Status{Code: http.StatusInternalServerError, Message: `failed calling webhook "w": context deadline exceeded`}
		noAccount = metav1.Status{Code: http.StatusForbidden, Message: `serviceaccount "default" not found`}
	)
	type failures = []metav1.Status
	for name, tc := range map[string]struct {
		dryRun   bool
		failures failures
		succeeds bool
	}{
		"a 401 after a 429":                       {false, failures{busy, expired}, true},
		"two 401s in a row":                       {false, failures{expired, expired}, false},
		"a write outlasts a webhook":              {false, failures{webhook, webhook, failed, failed, failed}, true},
		"a dry run outlasts 429s":                 {true, failures{busy, busy, busy, busy, failed}, true},
		"a dry run gives up on a webhook":         {true, failures{webhook}, false},
		"a dry run gives up on a timeout":         {true, failures{timedOut}, false},
		"a dry run gives up on a failing server":  {true, failures{failed, failed, failed, failed}, false},
		"a dry run gives up on a missing account": {true, failures{noAccount, noAccount, noAccount, noAccount}, false},
	} {
		t.Run(name, func(t *testing.T) {
			conn, requests := serve(t, func(n int, w http.ResponseWriter, _ *http.Request) {
				if n <= len(tc.failures) {
					refuse(w, tc.failures[n-1])
					return
				}
				fmt.Fprint(w, pod("web", ""))
			})
			_, err := conn.Create(bounded(t), object.Pods, object.Decode([]byte(pod("web", ""))), WriteOptions{DryRun: tc.dryRun})
			assert.Equal(t, tc.succeeds, err == nil, err)
			assert.GreaterOrEqual(t, int(requests.Load()), len(tc.failures))
		})
	}
}

func TestADryRunWaitsForAHangingWebhookOnlyUntilItsTimeout(t *testing.T) {
	conn, requests := serve(t, func(_ int, _ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	options := WriteOptions{DryRun: true, Timeout: 50 * time.Millisecond}
	_, err := conn.Create(bounded(t), object.Pods, object.Decode([]byte(pod("web", ""))), options)
	assert.True(t, IsServerFailure(err), err)
	assert.LessOrEqual(t, int(requests.Load()), 1)
}
