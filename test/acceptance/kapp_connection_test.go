package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	kappcluster "github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/cluster"
)

func TestKappWorksBehindAProxyThatHoldsWatchesAndTrustsNoEmptyAnswer(t *testing.T) {
	a := newApp(t, configMap("a", ""), configMap("b", ""), deployment("web", "", ""))
	var empty atomic.Bool
	proxy := a.cluster.Proxy(t, cluster.ProxyOptions{Hook: func(r *http.Request) cluster.Fault {
		switch query := r.URL.Query(); {
		case empty.Load():
			return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { fmt.Fprint(w, "{}") }
		case query.Has("watch"):
			<-r.Context().Done()
		case query.Has("limit"):
			// The real server then sends every list in pages.
			query.Set("limit", "1")
			r.URL.RawQuery = query.Encode()
		}
		return nil
	}})
	a.Setenv("KUBECONFIG", proxy.Kubeconfig)
	a.converge()
	state := a.State().Resources

	empty.Store(true)
	assert.Contains(t, a.Fail("destroy", "-auto-approve", "-refresh=false"), "did not answer as a Kubernetes API server does")
	assert.Equal(t, state, a.State().Resources)

	empty.Store(false)
	a.Destroy()
	assert.Empty(t, a.leftovers())
}

func TestKappQuotesAnExecPluginThatOutlastsTheTimeout(t *testing.T) {
	a := newApp(t, configMap("settings", ""))
	a.configure(`timeouts { create = "3s" }`)
	a.Write("provider.tf", fmt.Sprintf(`provider "carvel" {
  kapp {
    kubeconfig {
      server   = %q
      insecure = true
      exec {
        api_version = "client.authentication.k8s.io/v1"
        command     = "/bin/sh"
        args        = ["-c", "echo session expired >&2; exec /bin/sleep 600"]
      }
    }
  }
}`, a.cluster.Config.Host))
	out := a.failApply()
	_, failure, _ := strings.Cut(out, "Error:")
	assert.Equal(t, 1, strings.Count(failure, "session expired"), out)
}

func TestKappDoesNotWaitForAFinishedPodThatItHasDeleted(t *testing.T) {
	a := newApp(t)
	a.kubectlApply(`{apiVersion: v1, kind: Pod, metadata: {name: done}, spec: {restartPolicy: Never,
  containers: [{name: main, image: ` + cluster.ImageCrashing + `}]}}`)
	a.eventually("the pod has finished", func() bool { return a.field("pod/done", ".status.phase") == "Failed" })
	conn, err := kappcluster.New(a.cluster.Config)
	require.NoError(t, err)
	lingering, err := conn.Delete(t.Context(), object.Pods.Ref(a.ns, "done"), kappcluster.DeleteOptions{UID: a.get("pod/done").UID()})
	require.NoError(t, err)
	assert.Nil(t, lingering)
}
