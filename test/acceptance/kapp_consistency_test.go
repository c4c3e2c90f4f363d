package acceptance

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

func TestKappPlansAFirstApplyWithNoCluster(t *testing.T) {
	t.Parallel()
	w := harness.NewWorkspace(t, harness.Terraform)
	w.Write("main.tf", fmt.Sprintf(`
provider "carvel" {
  kapp {
    kubeconfig { config_path = "not-written-yet" }
    diff_output_file = "diff.txt"
  }
}
resource "carvel_kapp" "app" {
  app          = "app"
  namespace    = "default"
  show_values  = true
  diff_changes = true
  config_yaml  = %q
}`, deployment("web", "replicas: 3,", "")+"\n---\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}"))
	plan := harness.Unwrap(w.Plan().Text)
	assert.Contains(t, plan, "+ replicas = 3")
	assert.Contains(t, plan, `"Widget/w"`)
	assert.Contains(t, w.Read("diff.txt"), "+   replicas: 3")
}

func TestKappStaysConsistentBetweenPlanAndApply(t *testing.T) {
	for _, cli := range []harness.CLI{harness.Terraform, harness.OpenTofu} {
		for _, showValues := range []bool{false, true} {
			t.Run(fmt.Sprint(cli, " show_values=", showValues), func(t *testing.T) {
				t.Parallel()
				a := newAppOn(t, harness.SharedCluster(t), cli)
				configure := func(value, arguments string) {
					a.Write("main.tf", fmt.Sprintf("resource \"terraform_data\" \"value\" { input = %q }\n", value)+a.resource("app", "app", fmt.Sprintf(
						"config_yaml = %q\nshow_values = %t\n%s",
						a.yaml(configMap("a", "value: ${terraform_data.value.output}"), configMap("b", "value: fixed")), showValues, arguments)))
				}
				configure("one", "")
				a.converge()

				configure("two", "")
				assert.Contains(t, a.converge(), "That is not a prune")
				assert.Equal(t, "two", a.field("configmap/a", ".data.value"))

				a.kubectl("patch", "configmap/a", "-p", `{"data":{"value":"edited"}}`)
				saved := a.Plan()
				a.kubectl("delete", "configmap/a")
				a.kubectl("patch", "configmap/b", "-p", `{"data":{"value":"edited"}}`)
				a.converge(saved.File)
				assert.Equal(t, "fixed", a.field("configmap/b", ".data.value"))

				a.kubectl("delete", "configmap/b")
				configure("two", "adopt = true")
				a.converge("-refresh=false")

				uid := a.get("configmap/a").UID()
				a.converge("-replace=carvel_kapp.app")
				assert.NotEqual(t, uid, a.get("configmap/a").UID())

				configure("three", "lifecycle { ignore_changes = [config_yaml] }")
				a.kubectl("patch", "configmap/a", "-p", `{"data":{"value":"edited"}}`)
				a.converge()
				assert.Equal(t, "two", a.field("configmap/a", ".data.value"))

				configure("four", "lifecycle { ignore_changes = all }")
				a.kubectl("patch", "configmap/a", "-p", `{"data":{"value":"edited"}}`)
				a.converge()

				showValues = !showValues
				configure("four", "")
				a.converge()
				assert.Equal(t, "four", a.field("configmap/a", ".data.value"))

				configure("four", `timeouts { delete = "7m" }`)
				assert.Contains(t, a.converge(), `+ delete = "7m"`)
				assert.Regexp(t, `"delete": ?"7m"`, a.State().Text)
			})
		}
	}
}

func TestKappReadsAFileThatTheSameApplyWrites(t *testing.T) {
	a := newApp(t)
	a.Write("main.tf", fmt.Sprintf(`
resource "terraform_data" "file" {
  provisioner "local-exec" { command = %q }
}
`, "echo '"+configMap("late", "a: b")+"' > late.yml")+a.resource("app", "app", "files = [\"late.yml\"]\ndepends_on = [terraform_data.file]"))
	assert.Contains(t, a.converge(), "does not exist yet")
	assert.Equal(t, "b", a.field("configmap/late", ".data.a"))
}

// The model is what each object's data must be: the manifest's keys, and those that a controller added.
func TestKappConvergesAfterRandomEdits(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			a := newApp(t)
			random := rand.New(rand.NewPCG(seed, 0))
			pick := func(options ...string) string { return options[random.IntN(len(options))] }
			wanted := map[string]map[string]string{"anchor": {"a": "x"}}
			foreign := map[string]map[string]string{}
			for round := range 8 {
				for range 3 {
					name, key, value := pick("one", "two", "three"), pick("a", "b", "c"), pick("x", "z", "w")
					exists := a.get("configmap/"+name) != nil
					switch edit := pick("set", "set", "set", "unset", "drop", "by hand", "by hand", "controller", "delete"); {
					case edit == "set":
						if wanted[name] == nil {
							wanted[name] = map[string]string{}
						}
						wanted[name][key] = value
					case edit == "unset":
						delete(wanted[name], key)
					case edit == "drop":
						delete(wanted, name)
					case edit == "by hand" && exists:
						a.kubectl("patch", "configmap/"+name, "-p", fmt.Sprintf(`{"data":{%q:%s}}`, key, pick(`"edited"`, "null")))
					case edit == "controller" && exists:
						a.asController("configmap/"+name, fmt.Sprintf(`{"data":{"theirs":%q}}`, value))
						foreign[name] = map[string]string{"theirs": value}
					case edit == "delete" && exists:
						a.kubectl("delete", "configmap/"+name)
						delete(foreign, name)
					}
				}
				var documents []string
				for _, name := range slices.Sorted(maps.Keys(wanted)) {
					var data []string
					for key, value := range wanted[name] {
						data = append(data, key+": "+value)
					}
					documents = append(documents, configMap(name, strings.Join(data, ", ")))
				}
				a.manifests(documents...)
				a.configure("show_values = " + pick("true", "false"))
				a.converge()

				for _, name := range []string{"one", "two", "three"} {
					live := a.get("configmap/" + name)
					if wanted[name] == nil {
						require.Nil(t, live, "round %d: %s", round, name)
						delete(foreign, name)
						continue
					}
					want, got := maps.Clone(wanted[name]), map[string]string{}
					maps.Copy(want, foreign[name])
					for key := range live.Map("data") {
						got[key] = live.Text("data", key)
					}
					require.Equal(t, want, got, "round %d: %s", round, name)
				}
			}
		})
	}
}

func TestKappPlansANonceWhenAnArgumentIsUnknown(t *testing.T) {
	a := newApp(t, annotated(configMap("settings", ""), `kapp.k14s.io/nonce: ""`))
	a.configure("adopt = terraform_data.other.output.adopt")
	for _, version := range []string{"1", "2"} {
		a.Write("other.tf", `resource "terraform_data" "other" { input = { adopt = true, version = `+version+` } }`)
		a.converge()
	}
	assert.Equal(t, map[string]any{"ConfigMap/settings": "r1"}, a.objects())
}
