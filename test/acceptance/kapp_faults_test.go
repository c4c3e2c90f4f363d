package acceptance

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/test/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

// saboteur fails requests at random, and kills the run at a random one.
type saboteur struct {
	mu     sync.Mutex
	random *rand.Rand
	victim *harness.Process
	// fuse counts the writes left before the kill.
	fuse int
}

func (s *saboteur) hook(r *http.Request) cluster.Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	if victim := s.victim; victim != nil && r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") {
		if s.fuse--; s.fuse < 0 {
			s.victim = nil
			lands := s.random.IntN(2) == 0
			return func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
				if lands {
					upstream.ServeHTTP(httptest.NewRecorder(), r)
				}
				victim.Signal(syscall.SIGKILL)
				cluster.DropBefore(w, r, upstream)
			}
		}
	}
	switch roll := s.random.IntN(100); {
	case roll < 1:
		return cluster.DropBefore
	case roll < 9 && r.Method != http.MethodGet:
		return cluster.DropAfter
	case roll < 15:
		return cluster.Answer([]int{http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusServiceUnavailable}[roll%3], 0)
	}
	return nil
}

// kill runs a command until the fuse burns down, or to its end.
func (s *saboteur) kill(a *app, command string, writes int) {
	s.mu.Lock()
	victim := a.Start(command, "-auto-approve")
	s.victim, s.fuse = victim, s.random.IntN(writes)
	s.mu.Unlock()
	_, _ = victim.Wait()
	s.mu.Lock()
	s.victim = nil
	s.mu.Unlock()
}

// faultSeeds is how many seeds run, which CARVEL_FAULT_SEEDS sets.
func faultSeeds(t *testing.T) uint64 {
	seeds, err := strconv.ParseUint(cmp.Or(os.Getenv("CARVEL_FAULT_SEEDS"), "4"), 10, 64)
	require.NoError(t, err)
	return seeds
}

func TestKappConvergesAfterFaults(t *testing.T) {
	t.Parallel()
	for seed := range faultSeeds(t) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			manifests := func(value, renamed string) []string {
				return []string{
					deployment("web", "", "image: "+value+", envFrom: [{configMapRef: {name: versioned}}],"), service("web", ""),
					configMap("settings", "value: "+value), configMap(renamed, ""), annotated(configMap("versioned", "value: "+value), `kapp.k14s.io/versioned: ""`),
					"{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: " + value + "}}",
					"{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}", crd("Widget", "Namespaced"),
				}
			}
			a := newApp(t, manifests("one", "before")...)
			a.kubectlApply(configMap("foreign", "a: b"))
			foreign := a.get("configmap/foreign")
			s := &saboteur{random: rand.New(rand.NewPCG(seed, 1))}
			a.Setenv("KUBECONFIG", a.cluster.Proxy(t, cluster.ProxyOptions{Hook: s.hook}).Kubeconfig)

			uids := map[string]string{}
			survivorsKeepTheirUIDs := func() {
				for line := range strings.Lines(a.kubectl("get", "deployments,services,configmaps,secrets,serviceaccounts", "-o",
					`jsonpath={range .items[*]}{.kind}/{.metadata.name} {.metadata.uid}{"\n"}{end}`)) {
					name, uid, _ := strings.Cut(line, " ")
					assert.Equal(t, cmp.Or(uids[name], uid), uid, name)
					uids[name] = uid
				}
			}
			for _, version := range [][2]string{{"one", "before"}, {"two", "after"}} {
				a.manifests(manifests(version[0], version[1])...)
				s.kill(a, "apply", 16)
				survivorsKeepTheirUIDs()
				if a.get("configmap/app").Annotations().Has("terraform.carvel.dev/owner") && version[0] == "one" {
					// A first apply that finished without reaching state looks like another state's.
					a.configure("adopt = true")
				}
				a.converge()
				survivorsKeepTheirUIDs()
				assert.Equal(t, version[0], a.field("configmap/settings", ".data.value"))
			}
			assert.Nil(t, a.get("configmap/before"))
			assert.Equal(t, "versioned-ver-2", a.field("deployment/web", ".spec.template.spec.containers[0].envFrom[0].configMapRef.name"))

			s.kill(a, "destroy", 14)
			a.Destroy()
			assert.Equal(t, []string{"configmap/foreign"}, a.leftovers())
			assert.Nil(t, a.get("crd/widgets."+a.ns+".example.com"))
			assert.Equal(t, foreign, a.get("configmap/foreign"))
		})
	}
}

func TestKappDestroysThroughARunOfServerErrors(t *testing.T) {
	a := newApp(t, deployment("web", "", ""), service("web", ""), crd("Widget", "Namespaced"))
	a.Apply()
	var failures sync.Map
	proxy := a.cluster.Proxy(t, cluster.ProxyOptions{Hook: func(r *http.Request) cluster.Fault {
		count, _ := failures.LoadOrStore(r.Method+r.URL.RequestURI(), &atomic.Int32{})
		if count.(*atomic.Int32).Add(1) <= 5 {
			return cluster.Answer(http.StatusServiceUnavailable, 0)
		}
		return nil
	}})
	a.Setenv("KUBECONFIG", proxy.Kubeconfig)
	assert.NotContains(t, a.Destroy("-refresh=false"), "Warning")
	assert.Empty(t, a.leftovers())
	assert.Nil(t, a.get("crd/widgets."+a.ns+".example.com"))
}
