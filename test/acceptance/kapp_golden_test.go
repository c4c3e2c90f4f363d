package acceptance

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

const goldenRoot = "testdata/golden"

var recordGolden = flag.String("record-golden", "", "record the provider's state and objects as this version, in "+goldenRoot)

func TestKappOpensWhatEarlierVersionsWrote(t *testing.T) {
	t.Parallel()
	if *recordGolden != "" {
		newGolden(t).record(filepath.Join(goldenRoot, *recordGolden))
		return
	}
	states, err := filepath.Glob(goldenRoot + "/*/state.json")
	require.NoError(t, err)
	require.NotEmpty(t, states)
	// One at a time, as they share a namespace.
	for _, state := range states {
		dir := filepath.Dir(state)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			g := newGolden(t)
			g.release(2)
			g.restore(dir)
			plan := g.Plan()
			require.True(t, plan.Empty, plan.Text)
			assert.NotContains(t, plan.Text, "Warning")

			// The plan would also be empty if the stored fingerprints had been dropped, and taken anew.
			webApps := []string{"inline", "files", "shown", "write-only"}
			for _, name := range webApps {
				g.kubectl("patch", "deployment/"+name, "-p", `{"spec": {"revisionHistoryLimit": 1}}`)
			}
			assert.Contains(t, g.planText(), "0 to add, 4 to change, 0 to destroy")

			const uids = "jsonpath={.items[*].metadata.uid}"
			lasting := []string{"get", "-o", uids, "deployment/inline", "deployment/files", "deployment/shown", "deployment/write-only",
				"deployment/versioned", "secret/key-ver-1", "job/pre-install", "job/post-install"}
			before := g.kubectl(lasting...)
			g.release(3)
			g.converge()
			assert.Equal(t, before, g.kubectl(lasting...))
			for _, name := range webApps {
				assert.Equal(t, "web:3", g.field("deployment/"+name, ".spec.template.spec.containers[0].image"))
				assert.Nil(t, g.get("configmap/"+name+"-only-in-2"))
			}
			assert.Equal(t, base64.StdEncoding.EncodeToString([]byte("password-3")), g.field("secret/write-only-login", ".data.password"))
			assert.Equal(t, "settings-ver-3 key-ver-1", g.field("deployment/versioned", ".spec.template.spec.containers[0].envFrom[*].*.name"))
			for _, hook := range []string{"job/pre-upgrade", "job/post-upgrade"} {
				assert.Equal(t, "task:3", g.field(hook, ".spec.template.spec.containers[0].image"))
			}

			g.Destroy()
			assert.Empty(t, g.leftovers())
		})
	}
}

// golden is a workspace with the recorded module. It reads stored formats as plain JSON, since the
// provider's own types would hide a change to them.
type golden struct{ *app }

// goldenCluster is the content of cluster.json.
type goldenCluster struct {
	Server        string          `json:"server"`
	KubeSystemUID string          `json:"kubeSystemUID"`
	Objects       []object.Object `json:"objects"`
}

func newGolden(t *testing.T) golden {
	c := harness.SharedCluster(t)
	g := golden{&app{Workspace: c.Workspace(t, harness.Terraform), t: t, cluster: c, ns: "golden"}}
	g.kubectlApply(namespace(g.ns))
	g.Copy(goldenRoot+"/module", ".")
	return g
}

func (g golden) release(n int) {
	g.Setenv("TF_VAR_release", strconv.Itoa(n))
	g.Write("rendered/web.yml", strings.NewReplacer("${app}", "files", "${release}", strconv.Itoa(n)).Replace(g.Read("web.yml.tftpl")))
}

func (g golden) identity() goldenCluster {
	return goldenCluster{Server: g.cluster.Config.Host, KubeSystemUID: g.get("namespace/kube-system").UID()}
}

func (g golden) record(dir string) {
	for _, n := range []int{1, 2} {
		g.release(n)
		g.converge()
	}
	var list struct{ Items []object.Object }
	listed := g.kubectl("get", "configmaps,secrets,services,deployments,jobs", "-o", "json", "--show-managed-fields")
	require.NoError(g.t, json.Unmarshal([]byte(listed), &list))
	recorded := g.identity()
	recorded.Objects = slices.DeleteFunc(list.Items, func(obj object.Object) bool { return obj.Name() == "kube-root-ca.crt" })

	text, err := json.MarshalIndent(recorded, "", " ")
	require.NoError(g.t, err)
	require.NoError(g.t, os.MkdirAll(dir, 0o750))
	require.NoError(g.t, os.WriteFile(filepath.Join(dir, "cluster.json"), append(text, '\n'), 0o600))
	require.NoError(g.t, os.WriteFile(filepath.Join(dir, "state.json"), []byte(g.State().Text), 0o600))
}

func (g golden) restore(dir string) {
	g.Copy(dir, "recorded")
	var recorded goldenCluster
	require.NoError(g.t, json.Unmarshal([]byte(g.Read("recorded/cluster.json")), &recorded))
	here := g.identity()
	changed := map[string]string{recorded.Server: here.Server, recorded.KubeSystemUID: here.KubeSystemUID}
	for _, obj := range recorded.Objects {
		changed[obj.UID()] = g.create(obj)
	}
	g.kubectl("wait", "deployments", "--all", "--for=condition=Available", "--timeout=2m")
	g.kubectl("wait", "jobs", "--all", "--for=condition=Complete", "--timeout=2m")

	// A create makes its caller the manager of every field.
	for _, obj := range recorded.Objects {
		patch := g.encode(map[string]any{"metadata": map[string]any{
			"managedFields":   obj.Get("metadata", "managedFields"),
			"ownerReferences": obj.Get("metadata", "ownerReferences"),
		}})
		_, err := g.client(obj).Patch(g.t.Context(), obj.Name(), types.MergePatchType, []byte(replaceAll(patch, changed)), metav1.PatchOptions{})
		require.NoError(g.t, err)
	}

	var state map[string]any
	require.NoError(g.t, json.Unmarshal([]byte(g.Read("recorded/state.json")), &state))
	for _, resource := range object.Object(state).Maps("resources") {
		for _, instance := range resource.Maps("instances") {
			instance["private"] = g.mapPrivate(instance.Text("private"), changed)
		}
	}
	g.Write("terraform.tfstate", replaceAll(g.encode(state), changed))
}

// create leaves out what the server makes, as a backup tool does, and returns the new UID.
func (g golden) create(recorded object.Object) string {
	obj := recorded.Copy()
	delete(obj, "status")
	for _, key := range []string{"uid", "resourceVersion", "creationTimestamp", "generation", "managedFields", "ownerReferences"} {
		delete(obj.Map("metadata"), key)
	}
	// A Job selects its pods by its own UID.
	for _, labels := range []object.Object{obj.Labels(), obj.Map("spec", "selector", "matchLabels"), obj.Map("spec", "template", "metadata", "labels")} {
		maps.DeleteFunc(labels, func(_ string, value any) bool { return value == recorded.UID() })
	}
	created, err := g.client(obj).Create(g.t.Context(), &unstructured.Unstructured{Object: obj}, metav1.CreateOptions{})
	require.NoError(g.t, err)
	return string(created.GetUID())
}

func (g golden) client(obj object.Object) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(obj.GVK())
	return g.cluster.Dynamic.Resource(resource).Namespace(g.ns)
}

// mapPrivate replaces texts in a ledger of format 1, both as they are and as its fingerprints hash them.
func (g golden) mapPrivate(private string, changed map[string]string) []byte {
	data, err := base64.StdEncoding.DecodeString(private)
	require.NoError(g.t, err)
	var fields map[string][]byte
	require.NoError(g.t, json.Unmarshal(data, &fields))
	stored := fields["carvel_ledger"]
	require.EqualValues(g.t, 1, stored[0])
	reader, err := gzip.NewReader(bytes.NewReader(stored[1:]))
	require.NoError(g.t, err)
	text, err := io.ReadAll(reader)
	require.NoError(g.t, err)

	var ledger struct{ Salt string }
	require.NoError(g.t, json.Unmarshal(text, &ledger))
	hash := func(value string) string {
		sum := sha256.Sum256(fmt.Appendf(nil, `%s"%s`, ledger.Salt, value))
		return "#" + base64.RawURLEncoding.EncodeToString(sum[:6])
	}
	both := maps.Clone(changed)
	for before, after := range changed {
		both[hash(before)] = hash(after)
	}

	out := bytes.NewBuffer(stored[:1:1])
	writer := gzip.NewWriter(out)
	_, err = io.WriteString(writer, replaceAll(string(text), both))
	require.NoError(g.t, err)
	require.NoError(g.t, writer.Close())
	fields["carvel_ledger"] = out.Bytes()
	return []byte(g.encode(fields))
}

func (g golden) encode(value any) string {
	text, err := json.Marshal(value)
	require.NoError(g.t, err)
	return string(text)
}

func replaceAll(text string, changed map[string]string) string {
	var pairs []string
	for before, after := range changed {
		pairs = append(pairs, before, after)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
