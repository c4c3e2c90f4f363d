package acceptance

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/carvel-dev/terraform-provider-carvel/test/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

// Every secret value in these tests starts with the canary. Its length keeps its base64 form a prefix too.
const canary = "c4n4ry-s3cr3"

func assertNoCanary(t *testing.T, where, text string) {
	t.Helper()
	for _, form := range []string{canary, base64.StdEncoding.EncodeToString([]byte(canary))} {
		if at := strings.Index(text, form); at >= 0 {
			t.Errorf("%s holds a secret: %s", where, text[max(0, at-300):min(len(text), at+100)])
		}
	}
}

// ledgerText returns what is compressed into the resource's private state.
func ledgerText(t *testing.T, state string) string {
	private, err := base64.StdEncoding.DecodeString(regexp.MustCompile(`"private": ?"([^"]+)"`).FindStringSubmatch(state)[1])
	require.NoError(t, err)
	var stored map[string][]byte
	require.NoError(t, json.Unmarshal(private, &stored))
	reader, err := gzip.NewReader(bytes.NewReader(stored["carvel_ledger"][1:]))
	require.NoError(t, err)
	text, err := io.ReadAll(reader)
	require.NoError(t, err)
	return string(text)
}

func TestKappNeverPrintsASecret(t *testing.T) {
	t.Parallel()
	manifests := func(version, secretType string) []string {
		value := canary + version
		return []string{
			`{apiVersion: kapp.k14s.io/v1alpha1, kind: Config, diffMaskRules: [
  {path: [spec, credentials], resourceMatchers: [{apiGroupKindMatcher: {apiGroup: NS.example.com, kind: Widget}}]},
  {path: [data, password], resourceMatchers: [{apiVersionKindMatcher: {apiVersion: v1, kind: ConfigMap}}]}]}`,
			fmt.Sprintf("{apiVersion: v1, kind: Secret, type: %s, metadata: {name: login, annotations: {note: %s}}, stringData: {plain: %[2]s}, data: {encoded: %s}}",
				secretType, value, base64.StdEncoding.EncodeToString([]byte(value))),
			crd("Widget", "Namespaced"), custom("Widget", "w", "credentials: {nested: {"+value+": "+value+"}}"),
			configMap("settings", "password: "+value+", colour: "+version),
		}
	}
	for _, showValues := range []bool{false, true} {
		t.Run(fmt.Sprint("show_values=", showValues), func(t *testing.T) {
			a := newApp(t, manifests("-one", "Opaque")...)
			var deny, conflict atomic.Bool
			a.webhook("Validating", func(r *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
				if deny.Load() {
					return denial(http.StatusForbidden, "refused "+string(r.Object.Raw)+" over "+string(r.OldObject.Raw))
				}
				return &admissionv1.AdmissionResponse{Allowed: true}
			})
			proxy := a.cluster.Proxy(t, cluster.ProxyOptions{Hook: func(r *http.Request) cluster.Fault {
				if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/secrets/login") && conflict.Swap(false) {
					a.kubectl("patch", "secret/login", "-p", `{"stringData":{"racing":"`+canary+`-racing"}}`)
				}
				return nil
			}})
			a.Setenv("KUBECONFIG", proxy.Kubeconfig)
			a.Setenv("TF_LOG", "trace")
			a.Setenv("TF_LOG_PATH", filepath.Join(a.Dir, "trace.log"))
			a.Write("provider.tf", strings.Replace(harness.ProviderFromEnv, "kapp {", "kapp {\ndiff_output_file = \"diff.txt\"", 1))
			a.configure(fmt.Sprintf("adopt = true\ndiff_changes = true\ndiff_context = -1\ndebug_logs = true\nshow_values = %t", showValues))
			a.kubectlApply("{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {old: " + canary + "-old}}")

			assertNoCanary(t, "a create", a.converge())
			conflict.Store(true)
			a.manifests(manifests("-two", "Opaque")...)
			update := a.converge()
			assertNoCanary(t, "an update", update)
			assert.False(t, conflict.Load())
			assert.Contains(t, a.get("secret/login").Map("data"), "racing", "the conflict was worked out again")
			if showValues {
				assert.Contains(t, update, `~ plain = "(sensitive, r1)" -> "(sensitive, r2)"`)
			} else {
				assert.Contains(t, update, "r2: data.encoded, data.plain, metadata.annotations.note")
			}

			a.kubectlApply("{apiVersion: v1, kind: Secret, metadata: {name: login, annotations: {other: " + canary + "-a}}, stringData: {plain: " + canary + "-edit}}")
			a.patchCustom("Widget", "w", `{"spec":{"credentials":{"nested":"`+canary+`-edit"}}}`)
			assertNoCanary(t, "a repair", a.converge())

			a.manifests(manifests("-three", "example.com/other")...)
			assertNoCanary(t, "a refusal", a.failApply())
			deny.Store(true)
			a.manifests(manifests("-four", "Opaque")...)
			denied := a.failApply()
			assert.Contains(t, denied, "refused {")
			assertNoCanary(t, "a denial", denied)
			assertNoCanary(t, "a destroy", a.Destroy())

			assertNoCanary(t, "the log", a.Read("trace.log"))
			assert.Contains(t, a.Read("trace.log"), "Secret/login: updating")
			diff := a.Read("diff.txt")
			assertNoCanary(t, "the diff file", diff)
			assert.Contains(t, diff, "@@ update secret/login (v1) namespace: "+a.ns+" @@")
			assert.Contains(t, diff, "+   plain: <-- value not shown (#2)")
			assert.Contains(t, diff, "+   colour: -two")
			info, err := os.Stat(filepath.Join(a.Dir, "diff.txt"))
			require.NoError(t, err)
			assert.Equal(t, os.FileMode(0o600), info.Mode())
		})
	}
}

func TestKappHidesSettingsThatTheServerEchoes(t *testing.T) {
	manifest := func(image string) string {
		return strings.Replace(job("migrate", "", image), "name: main,", "name: main, env: [{name: TOKEN, value: "+canary+"}],", 1)
	}
	a := newApp(t, manifest("one"))
	a.Apply()
	a.manifests(manifest("two"))
	out := a.failApply()
	assertNoCanary(t, "the error", out)
	assert.Contains(t, out, "spec.template: Invalid value: (sensitive): field is immutable")
	assert.Contains(t, out, "kapp.k14s.io/update-strategy")
	assertNoCanary(t, "state", a.State().Text+ledgerText(t, a.State().Text))
}

func TestKappKeepsWriteOnlyManifestsOutOfState(t *testing.T) {
	for _, cli := range []harness.CLI{harness.Terraform, harness.OpenTofu} {
		t.Run(string(cli), func(t *testing.T) {
			t.Parallel()
			a := newAppOn(t, harness.SharedCluster(t), cli,
				`#@ load("@ytt:data", "data")`,
				"apiVersion: v1\nkind: Secret\nmetadata:\n  name: login\nstringData:\n  password: #@ data.values.password",
				configMap("settings", canary+"-key: "+canary+"-value"))
			a.Write("values.yml", "#@data/values\n---\npassword: ''\n")
			configure := func(version int, password string) {
				a.Setenv("TF_VAR_password", password)
				a.Write("main.tf", `
variable "password" { ephemeral = true }
ephemeral "carvel_ytt" "app" {
  files  = ["values.yml", "app.yml"]
  values = { password = var.password }
}
`+a.resource("app", "app", fmt.Sprintf("config_yaml_wo = ephemeral.carvel_ytt.app.result\nconfig_yaml_wo_version = %d\nshow_values = true", version)))
			}
			apply := func() string {
				plan := a.Plan()
				saved, err := zip.OpenReader(plan.File)
				if err != nil {
					saved, err = zip.OpenReader(filepath.Join(a.Dir, plan.File))
				}
				require.NoError(t, err)
				defer saved.Close()
				for _, file := range saved.File {
					reader, err := file.Open()
					require.NoError(t, err)
					text, err := io.ReadAll(reader)
					require.NoError(t, err)
					assertNoCanary(t, file.Name, string(text))
				}
				out := plan.Text + a.converge(plan.File)
				state := a.State().Text
				assertNoCanary(t, "the output or state", out+state+ledgerText(t, state))
				assert.NotContains(t, ledgerText(t, state), "digest", "not even a hash")
				return harness.Unwrap(out)
			}
			password := func() string {
				decoded, _ := base64.StdEncoding.DecodeString(a.field("secret/login", ".data.password"))
				return string(decoded)
			}
			configure(1, canary+"-one")
			apply()
			assert.Equal(t, map[string]any{"Secret/login": "r1", "ConfigMap/settings": "r1"}, a.objects())
			configure(1, canary+"-two")
			a.RequireEmptyPlan()
			configure(2, canary+"-two")
			apply()
			assert.Equal(t, canary+"-two", password())

			a.kubectl("patch", "secret/login", "-p", `{"stringData":{"password":"edited"}}`)
			assert.Contains(t, apply(), `"Secret/login" = "drifted"`)
			assert.Equal(t, canary+"-two", password())
			a.kubectl("delete", "configmap/app")
			apply()

			a.Write("app.yml", strings.Replace(a.Read("app.yml"), "name: settings", "name: renamed", 1))
			configure(3, canary+"-two")
			apply()
			assert.Nil(t, a.get("configmap/settings"))

			a.configure("")
			a.manifests(configMap("plain", ""))
			a.converge()
			assert.Nil(t, a.get("secret/login"))
			configure(4, canary+"-two")
			apply()
			a.Destroy()
			assert.Empty(t, a.leftovers())
		})
	}
}

func TestKappMasksAVersionedObjectThatIsPrunedWithItsRule(t *testing.T) {
	a := newApp(t, configMap("anchor", ""), annotated(configMap("login", "password: "+canary), `kapp.k14s.io/versioned: ""`), `{apiVersion: kapp.k14s.io/v1alpha1, kind: Config,
  diffMaskRules: [{path: [data], resourceMatchers: [{kindNamespaceNameMatcher: {kind: ConfigMap, namespace: NS, name: login}}]}]}`)
	a.Write("provider.tf", strings.Replace(harness.ProviderFromEnv, "kapp {", "kapp {\ndiff_output_file = \"diff.txt\"", 1))
	a.configure(`deploy { raw_options = ["--diff-changes"] }`)
	a.Apply()
	a.manifests(configMap("anchor", ""))
	a.Apply()
	assert.Contains(t, a.Read("diff.txt"), "-   password: <-- value not shown")
	assertNoCanary(t, "the diff file", a.Read("diff.txt"))
}
