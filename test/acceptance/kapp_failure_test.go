package acceptance

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	engine "github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/test/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

func TestKappCarriesOnAfterAFailedCreate(t *testing.T) {
	manifests := func(image string) []string {
		return []string{configMap("settings", ""), annotated(job("migrate", "backoffLimit: 0,", image), "kapp.k14s.io/update-strategy: fallback-on-replace")}
	}
	a := newApp(t, manifests(cluster.ImageCrashing)...)
	out := a.failApply()
	assert.Contains(t, out, "Job/migrate: Failed with reason BackoffLimitExceeded")
	assert.Contains(t, out, "Objects written: ConfigMap/settings, Job/migrate.")
	assert.Contains(t, out, "the next apply carries on in place")
	assert.Empty(t, a.State().Resources)
	assert.Contains(t, a.sibling("app", configMap("unrelated", "")).failApply(), "already exists")

	uid := a.get("configmap/settings").UID()
	a.manifests(manifests("works")...)
	a.converge()
	assert.Equal(t, uid, a.get("configmap/settings").UID())
}

func TestKappPrintsTheImportThatLetsDestroyRemoveAFailedCreate(t *testing.T) {
	a := newApp(t, configMap("settings", ""), job("broken", "backoffLimit: 0,", cluster.ImageCrashing))
	command := regexp.MustCompile(`terraform (import) carvel_kapp.NAME (\S+)`).FindStringSubmatch(a.failApply())
	require.NotNil(t, command)
	out, err := a.Run(command[1], "carvel_kapp.app", command[2])
	require.NoError(t, err, out)
	a.Destroy()
	assert.Empty(t, a.leftovers())
}

func TestKappPlansAFailedUpdateAgain(t *testing.T) {
	good := []string{configMap("settings", "a: one"), deployment("web", "", "")}
	a := newApp(t, good...)
	a.configure(`timeouts { update = "6s" }`)
	a.Apply()

	a.manifests(configMap("settings", "a: two, b: added"), configMap("extra", ""), deployment("web", "", "image: "+cluster.ImageUnpullable+","))
	assert.Contains(t, a.failApply(), "The change will be planned again")
	assert.Contains(t, a.planText(), "ConfigMap/settings")
	a.planText("-refresh=false")

	a.manifests(good...)
	a.configure("")
	plan := a.converge()
	assert.Contains(t, plan, `- "(app)" = "its last change did not succeed" -> null`)
	assert.Contains(t, plan, `- "ConfigMap/extra" = "not in the manifests" -> null`)
	assert.Equal(t, map[string]any{"a": "one"}, a.get("configmap/settings")["data"])
	assert.Nil(t, a.get("configmap/extra"))
}

func TestKappPlansAFailedDriftRepairAgain(t *testing.T) {
	a := newApp(t, annotated(configMap("gate", "a: b"), "kapp.k14s.io/change-group: gate"), service("edge", "type: LoadBalancer,"))
	a.configure(`timeouts { update = "6s" }`)
	a.Apply()
	a.kubectl("patch", "configmap/gate", "-p", `{"data":{"a":"edited"}}`)
	a.asController("service/edge", `{"metadata":{"annotations":{"`+cluster.AnnotationHold+`":"yes"}}}`)
	a.asController("service/edge", `{"status":{"loadBalancer":null}}`, "--subresource=status", "--type=merge")
	assert.Contains(t, a.failApply(), "Service/edge: waiting: Load balancer ingress is empty")
	assert.Equal(t, "b", a.field("configmap/gate", ".data.a"))
	assert.Contains(t, a.planText(), "its last change did not succeed")
	a.kubectl("annotate", "service/edge", cluster.AnnotationHold+"-")
	a.converge()
}

func TestKappSaysWhyAWorkloadIsNotReady(t *testing.T) {
	a := newApp(t,
		deployment("unpullable", "", "image: "+cluster.ImageUnpullable+","), deployment("crashing", "", "image: "+cluster.ImageCrashing+","),
		deployment("too-big", "", `resources: {requests: {example.com/gpu: 1}, limits: {example.com/gpu: 1}},`),
		deployment("over-quota", "", `resources: {requests: {example.com/disk: 1}, limits: {example.com/disk: 1}},`))
	// Kubernetes enforces a quota only once it has a status, which kapp's rules do not wait for.
	a.kubectlApply(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, spec: {hard: {requests.example.com/disk: 0}}}`)
	a.kubectl("wait", "resourcequota/quota", "--for=jsonpath={.status.hard}")
	a.configure(`timeouts { create = "15s" }`)
	out := a.failApply()
	for _, want := range []string{
		`Deployment/unpullable: waiting.* pod unpullable-\S+ container main: ImagePullBackOff`,
		`Deployment/crashing: waiting.* pod crashing-\S+ container main: CrashLoopBackOff`,
		`Deployment/too-big: waiting.* pod too-big-\S+ Unschedulable: .*Insufficient example.com/gpu`,
		`Deployment/over-quota: waiting.*exceeded quota`,
	} {
		assert.Regexp(t, want, out)
	}
}

func TestKappNamesAnImmutableFieldAndTheWayOut(t *testing.T) {
	a := newApp(t, workload("StatefulSet", "db", "serviceName: one,", ""))
	a.Apply()
	a.manifests(workload("StatefulSet", "db", "serviceName: two,", ""))
	out := a.failApply()
	assert.Contains(t, out, "spec.serviceName")
	assert.Contains(t, out, "kapp.k14s.io/update-strategy: fallback-on-replace")
}

func TestKappNamesWhatHoldsATerminatingNamespace(t *testing.T) {
	a := newApp(t, namespace("NS-inner"))
	a.configure("force_destroy = true\ntimeouts { delete = \"8s\" }")
	a.Apply()
	a.cluster.KubectlApply(t, a.ns+"-inner", withMetadata(configMap("stuck", ""), "finalizers: [example.com/never]"))
	assert.Contains(t, a.Fail("destroy", "-auto-approve"), "ConfigMap/stuck has the finalizers example.com/never")
	assert.Contains(t, a.State().Resources, "carvel_kapp.app")
}

func TestKappSurvivesAReplaceThatCreatesFirst(t *testing.T) {
	t.Parallel()
	for _, arguments := range []string{"", "adopt = true"} {
		t.Run(arguments, func(t *testing.T) {
			a := newApp(t, configMap("settings", "a: one"))
			a.configure(arguments + "\nlifecycle { create_before_destroy = true }")
			a.Apply()
			uid := a.get("configmap/settings").UID()
			for _, value := range []string{"one", "two"} {
				a.manifests(configMap("settings", "a: "+value))
				if arguments == "" {
					// The new resource cannot be told from one in another state.
					assert.Contains(t, a.Fail("apply", "-auto-approve", "-replace=carvel_kapp.app"), "already exists")
				} else {
					a.converge("-replace=carvel_kapp.app")
				}
			}
			a.converge()
			assert.Equal(t, uid, a.get("configmap/settings").UID())
			a.Destroy()
			assert.Empty(t, a.leftovers())
		})
	}
}

func TestKappStopsWritingAtCtrlC(t *testing.T) {
	var documents []string
	for i := range 200 {
		documents = append(documents, configMap(fmt.Sprint("settings-", i), ""))
	}
	a := newApp(t, append(documents, deployment("web", "", ""))...)
	var writes atomic.Int32
	held := make(chan struct{}, 300)
	proxy := a.cluster.Proxy(t, cluster.ProxyOptions{Hook: func(r *http.Request) cluster.Fault {
		// After a few objects, hold the rest until the provider gives up on them.
		if r.Method != http.MethodPost || r.URL.Query().Has("dryRun") {
			return nil
		}
		if n := writes.Add(1); n > 10 && n <= 10+engine.MaxInFlight {
			held <- struct{}{}
			return func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }
		}
		return nil
	}})
	a.Setenv("KUBECONFIG", proxy.Kubeconfig)
	apply := a.Start("apply", "-auto-approve")
	for range engine.MaxInFlight {
		<-held
	}
	interrupted := time.Now()
	apply.Signal(syscall.SIGINT)
	out, err := apply.Wait()
	require.Error(t, err)
	t.Logf("returned %s after the interrupt", time.Since(interrupted))
	assert.Contains(t, harness.Unwrap(out), "the next apply carries on in place")

	var later []string
	for _, r := range a.writesSince(interrupted) {
		later = append(later, r.Verb+" "+strings.Split(r.Name, "-change-")[0])
	}
	assert.ElementsMatch(t, []string{"update app", "create app"}, later, "the record and the history entry of the failure")
	assert.Contains(t, a.field("configmap/app", ".data.spec"), `"successful":false`)
	a.Setenv("KUBECONFIG", a.cluster.Kubeconfig)
	a.converge()
}

func TestKappHonoursRetryAfter(t *testing.T) {
	a := newApp(t, configMap("settings", ""))
	var refused atomic.Pointer[time.Time]
	proxy := a.cluster.Proxy(t, cluster.ProxyOptions{Hook: func(r *http.Request) cluster.Fault {
		// Like a throttling server, it refuses every write until the second that it named has passed.
		if r.Method == http.MethodPost {
			if refused.CompareAndSwap(nil, new(time.Now())) {
				return cluster.Answer(http.StatusTooManyRequests, 1)
			}
			if time.Since(*refused.Load()) < time.Second {
				return cluster.Answer(http.StatusForbidden, 0)
			}
		}
		return nil
	}})
	a.Setenv("KUBECONFIG", proxy.Kubeconfig)
	a.converge()
	assert.NotNil(t, refused.Load())
}
