package acceptance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
	"github.com/carvel-dev/terraform-provider-carvel/test/model"
)

// CARVEL_MODEL_SEEDS=FIRST-LAST runs other sequences, or more.
func TestKappModel(t *testing.T) {
	t.Parallel()
	var first, last uint64
	_, err := fmt.Sscanf(cmp.Or(os.Getenv("CARVEL_MODEL_SEEDS"), "0-1"), "%d-%d", &first, &last)
	require.NoError(t, err)
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			model.Run(t, newRealWorld(t), seed, 2)
		})
	}
}

// realWorld is Terraform, with a proxy that makes the trouble.
type realWorld struct {
	*harness.Workspace
	t       *testing.T
	cluster *harness.Cluster
	spaces  [2]string
	saved   string

	// mu lets one write through at a time, so that none lands after a kill.
	mu      sync.Mutex
	trouble model.Trouble
	running *harness.Process
}

func newRealWorld(t *testing.T) *realWorld {
	c := harness.SharedCluster(t)
	w := &realWorld{Workspace: harness.NewWorkspace(t, harness.Terraform), t: t, cluster: c, spaces: [2]string{c.Namespace(t), c.Namespace(t)}}
	w.Setenv("KUBECONFIG", c.Proxy(t, cluster.ProxyOptions{Hook: func(r *http.Request) cluster.Fault {
		if r.Method == http.MethodGet || r.URL.Query().Has("dryRun") {
			return nil
		}
		return w.write
	}}).Kubeconfig)
	return w
}

func (w *realWorld) write(out http.ResponseWriter, r *http.Request, upstream http.Handler) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.trouble.After--
	switch {
	case w.trouble.Kind != model.None && w.trouble.After < 0:
		cluster.Answer(http.StatusBadRequest, 0)(out, r, upstream)
	case w.trouble.Kind == model.Kill && w.trouble.After == 0:
		upstream.ServeHTTP(httptest.NewRecorder(), r)
		w.running.Signal(syscall.SIGKILL)
	default:
		upstream.ServeHTTP(out, r)
	}
}

func (w *realWorld) Namespaces() [2]string { return w.spaces }

var (
	plannedResource = regexp.MustCompile(`(?ms)^  # carvel_kapp\.(\w+) will be.*?^    }$`)
	leavingKey      = regexp.MustCompile(`(?m)^ +- "(\w+/[^"]+)" +=`)
	failedResource  = regexp.MustCompile(`with carvel_kapp\.(\w+),`)
)

func (w *realWorld) Plan(config model.Config) model.Plan {
	text, previous := harness.ProviderFromEnv, ""
	for _, a := range config {
		manifests := fmt.Sprintf("%q", a.Manifests)
		if a.Unknown {
			manifests = `timestamp() == "" ? "" : ` + manifests
		}
		text += fmt.Sprintf(`resource "carvel_kapp" %q {
app = %q
namespace = %q
config_yaml = %s
adopt = %t
adopt_from = %s
force_destroy = %t
depends_on = [%s]
deploy { raw_options = ["--dangerous-allow-empty-list-of-resources"] }
}
`, a.Resource, a.Name, a.Namespace, manifests, a.Adopt, strings.ReplaceAll(fmt.Sprintf("%q", a.AdoptFrom), " ", ", "), a.ForceDestroy, previous)
		previous = "carvel_kapp." + a.Resource
	}
	w.Workspace.Write("main.tf", text)
	plan := w.Workspace.Plan()
	w.saved = plan.File
	shown := model.Plan{Empty: plan.Empty, Creates: strings.Contains(plan.Text, "will be created"), Leaving: map[string][]string{}}
	for _, resource := range plannedResource.FindAllStringSubmatch(plan.Text, -1) {
		for _, key := range leavingKey.FindAllStringSubmatch(resource[0], -1) {
			shown.Leaving[resource[1]] = append(shown.Leaving[resource[1]], key[1])
		}
	}
	return shown
}

func (w *realWorld) Apply(trouble model.Trouble) *model.Failure {
	w.mu.Lock()
	w.trouble, w.running = trouble, w.Start("apply", w.saved)
	w.mu.Unlock()
	out, err := w.running.Wait()
	if err == nil {
		return nil
	}
	_, message, _ := strings.Cut(harness.Unwrap(out), "Error:")
	failure := &model.Failure{Text: message}
	if match := failedResource.FindStringSubmatch(message); match != nil {
		failure.Resource = match[1]
	}
	return failure
}

var modelResources = map[string]schema.GroupVersionResource{
	"ConfigMap": {Version: "v1", Resource: "configmaps"}, "Secret": {Version: "v1", Resource: "secrets"},
	"PersistentVolumeClaim": {Version: "v1", Resource: "persistentvolumeclaims"}, "Deployment": {Group: "apps", Version: "v1", Resource: "deployments"},
}

func (w *realWorld) api(kind, namespace string) dynamic.ResourceInterface {
	return w.cluster.Dynamic.Resource(modelResources[kind]).Namespace(namespace)
}

func (w *realWorld) Objects() (objects []object.Object) {
	for _, kind := range []string{"ConfigMap", "Deployment", "PersistentVolumeClaim", "Secret"} {
		for _, namespace := range w.spaces {
			list, err := w.api(kind, namespace).List(w.t.Context(), metav1.ListOptions{})
			require.NoError(w.t, err)
			for _, item := range list.Items {
				if live := object.Object(item.Object); !live.Terminating() && live.Name() != "kube-root-ca.crt" {
					objects = append(objects, live)
				}
			}
		}
	}
	return objects
}

// Write patches the labels of an object that exists, as controllers may have written to it since it was read.
func (w *realWorld) Write(manager string, obj object.Object) {
	api := w.api(obj.Kind(), obj.Namespace())
	if obj.UID() == "" {
		_, err := api.Create(w.t.Context(), &unstructured.Unstructured{Object: obj}, metav1.CreateOptions{FieldManager: manager})
		require.NoError(w.t, err)
		return
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"labels": obj.Labels()}})
	require.NoError(w.t, err)
	_, err = api.Patch(w.t.Context(), obj.Name(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: manager})
	require.NoError(w.t, err)
}

func (w *realWorld) Delete(obj object.Object) {
	require.NoError(w.t, w.api(obj.Kind(), obj.Namespace()).Delete(w.t.Context(), obj.Name(), metav1.DeleteOptions{}))
}
