package acceptance

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/test/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
	"github.com/carvel-dev/terraform-provider-carvel/test/registry"
)

const (
	chartVault = "secret/app.generated.terraform.carvel.dev"

	// chartLogin makes up a password with no lookup, so that Helm would change it in every upgrade.
	chartLogin = `
{{- $password := randAlphaNum 24 }}
{{- $ca := genCAWithKey "ca" 365 (genPrivateKey "ecdsa") }}
{{- $tls := genSignedCertWithKey (.Values.host | default "web") nil nil 365 $ca (genPrivateKey "ecdsa") }}
apiVersion: v1
kind: Secret
metadata: {name: login}
data:
  password: {{ $password | b64enc }}
  tls.crt: {{ $tls.Cert | b64enc }}
  tls.key: {{ $tls.Key | b64enc }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: url}
data:
  url: db://web:{{ $password }}@db
  ca: {{ $ca.Cert | b64enc }}
`
	chartWorkload = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations:
        checksum: {{ include (print .Template.BasePath "/login.yaml") . | sha256sum | quote }}
    spec: {containers: [{name: web, image: "{{ .Values.image | default "nginx:1" }}"}]}
---
apiVersion: v1
kind: Service
metadata: {name: web, labels: {release: {{ .Release.Name | quote }}}}
spec: {selector: {app: web}, ports: [{port: 80}]}
`
)

// chart writes a chart's templates by name, and has the app deploy it.
func (a *app) chart(settings string, templates map[string]string) {
	a.Write("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}")
	for name, text := range templates {
		a.Write("chart/templates/"+name+".yaml", text)
	}
	a.release("", settings)
}

func (a *app) release(arguments, settings string) {
	a.Write("main.tf", a.resource("app", "app", arguments+"\nhelm {\nchart = \"./chart\"\n"+settings+"\n}"))
}

func (a *app) secretValue(name, key string) string {
	a.t.Helper()
	value, err := base64.StdEncoding.DecodeString(a.get("secret/"+name).Text("data", key))
	require.NoError(a.t, err)
	require.NotEmpty(a.t, value)
	return string(value)
}

func TestWhatAChartMakesUpIsMadeOnceAndStaysOutOfState(t *testing.T) {
	a := newApp(t)
	a.chart("", map[string]string{"login": chartLogin, "web": chartWorkload})
	a.release("show_values = true", `set = { image = "`+cluster.ImageInvalid+`" }`)
	assert.Contains(t, a.failApply(), "InvalidImageName")
	password, certificate := a.secretValue("login", "password"), a.secretValue("login", "tls.crt")

	a.release("show_values = true", "")
	printed := a.converge()
	assert.Equal(t, `{"app":"web"} {"app":"web"}`, a.field("deployment/web", ".spec.selector.matchLabels")+" "+a.field("service/web", ".spec.selector"))

	a.kubectl("patch", "configmap/url", "-p", `{"data": {"url": "edited://`+password+`"}}`)
	a.release("show_values = true", `set = { image = "nginx:2" }`)
	printed += a.Apply()
	assert.Contains(t, printed, `"nginx:1" -> "nginx:2"`)
	assert.Equal(t, "db://web:"+password+"@db", a.field("configmap/url", ".data.url"))
	assert.NotContains(t, printed+a.Read("terraform.tfstate")+a.Read("terraform.tfstate.backup"), password)

	// The values follow a rename, and are read back from the objects if their Secret is lost.
	pods := a.field("pods", ".items[*].metadata.uid")
	a.Write("main.tf", strings.Replace(a.Read("main.tf"), `app = "app"`, `app = "renamed"`, 1))
	a.Apply()
	assert.Nil(t, a.get(chartVault))
	assert.Equal(t, "app", a.field("service/web", ".metadata.labels.release"))
	a.kubectl("delete", strings.Replace(chartVault, "app", "renamed", 1))
	assert.Contains(t, a.converge(), "made up is missing")
	assert.Equal(t, password+certificate, a.secretValue("login", "password")+a.secretValue("login", "tls.crt"))
	assert.Equal(t, pods, a.field("pods", ".items[*].metadata.uid"))

	a.Destroy()
	assert.Empty(t, a.leftovers())
}

func TestWhatAChartMakesUpStaysOutOfTheDiffOfItsRemoval(t *testing.T) {
	a := newApp(t, configMap("anchor", ""))
	a.Write("provider.tf", strings.Replace(harness.ProviderFromEnv, "kapp {", "kapp {\ndiff_output_file = \"diff.txt\"", 1))
	a.kubectlApply("{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: looked-up}}")
	a.chart("", map[string]string{"login": chartLogin + `  copied: {{ dig "data" "password" "" (lookup "v1" "Secret" .Release.Namespace "db") | b64dec | upper | quote }}`})
	a.Apply()
	require.Equal(t, "LOOKED-UP", a.field("configmap/url", ".data.copied"))
	password := a.secretValue("login", "password")

	a.configure("diff_changes = true")
	a.Apply()
	assert.Contains(t, a.Read("diff.txt"), "url: <-- value not shown")
	assert.NotContains(t, a.Read("diff.txt"), password)
	assert.NotContains(t, a.Read("diff.txt"), "LOOKED-UP")
}

func TestAChartSeesTheClusterAndPlansWhatChangesThere(t *testing.T) {
	a := newApp(t)
	group := a.ns + ".example.com"
	a.Write("chart/crds/widgets.yaml", a.yaml(crd("Widget", "Namespaced")))
	a.kubectlApply("{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: first-secret}}")
	a.chart("", map[string]string{"all": `
apiVersion: v1
kind: Secret
metadata: {name: seen}
stringData:
  release: {{ .Release.Revision }} {{ .Release.IsInstall }} {{ .Capabilities.KubeVersion.Minor }}
  {{- if not (and (.Capabilities.APIVersions.Has "autoscaling/v1") (.Capabilities.APIVersions.Has "autoscaling/v2")) }}{{ fail "a version is missing" }}{{ end }}
  password: {{ dig "data" "password" "" (lookup "v1" "Secret" .Release.Namespace "db") | b64dec | quote }}
  itself: {{ lookup "v1" "Secret" .Release.Namespace "seen" | empty | not | quote }}
{{- if .Capabilities.APIVersions.Has "` + group + `/v1/Widget" }}
---
{apiVersion: ` + group + `/v1, kind: Widget, metadata: {name: one}}
{{- end }}
{{- if .Capabilities.APIVersions.Has "other.` + group + `/v1" }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}
{{- end }}
{{- if lookup "v1" "Secret" .Release.Namespace "db" }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: found}}
{{- end }}`})
	seen := func() string {
		return a.secretValue("seen", "release") + " " + a.secretValue("seen", "password") + " " + a.secretValue("seen", "itself")
	}
	assert.Contains(t, a.converge(), "the apply would deploy: also ConfigMap/found")
	assert.Equal(t, fmt.Sprintf("1 true %d first-secret false", a.cluster.Minor(t)), seen())
	assert.Contains(t, a.objects(), "Widget/one")

	// A saved plan is applied by another process, and a cluster that has moved on must not make it inconsistent.
	a.kubectlApply("{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: second-secret}}")
	assert.Contains(t, a.planText("-out=saved"), "data.password")
	a.kubectlApply(strings.ReplaceAll(crd("Gadget", "Namespaced"), "NS", "other.NS"))
	a.kubectl("wait", "--for=condition=Established", "crd/gadgets.other."+group)
	a.converge("saved")
	assert.Equal(t, fmt.Sprintf("2 false %d second-secret true", a.cluster.Minor(t)), seen())
	assert.NotNil(t, a.get("configmap/extra"))

	a.release("", `set = { unused = 1 }`)
	a.planText("-out=saved")
	a.kubectl("delete", "crd/gadgets.other."+group)
	assert.Contains(t, a.Fail("apply", "saved"), "leave out objects that the plan kept: ConfigMap/extra")

	a.Remove("chart/crds/widgets.yaml")
	assert.Contains(t, harness.Unwrap(a.Apply()), "they are from a chart's crds/: - CustomResourceDefinition/widgets."+group)
	a.kubectl("delete", "crd/widgets."+group)
}

func TestAllSourcesAddUpAndAnUnknownValueHidesOnlyWhatItReaches(t *testing.T) {
	a := newApp(t, configMap("plain", ""))
	other := a.cluster.Namespace(t)
	server := registry.Start(t, registry.Options{Private: true})
	push := func(version, extra string) {
		server.PushChart("web", version, registry.Archive(t, "web/", map[string]string{
			"Chart.yaml":       "{apiVersion: v2, name: web, version: " + version + "}",
			"templates/a.yaml": configMap("reached", "address: '{{ .Values.address }}', code: '#@ not ytt'") + "\n---\n" + configMap(extra, ""),
		}))
	}
	push("1.0.0", "old")
	a.Write("base/kustomization.yaml", "configMapGenerator: [{name: built, options: {disableNameSuffixHash: true}}]")
	a.Write("ytt/all.yml", `#@ load("@ytt:overlay", "overlay")
#@ load("@ytt:data", "data")
---
apiVersion: v1
kind: ConfigMap
metadata: {name: templated}
data:
  address: #@ data.values.address
#@overlay/match by=overlay.all, expects=5
---
metadata:
  #@overlay/match missing_ok=True
  labels: {team: web}
`)
	configure := func(address string) {
		a.Write("main.tf", a.resource("app", "app", fmt.Sprintf(`
files = ["app.yml"]
helm {
  repository          = "oci://%s/charts"
  chart               = "web"
  namespace           = %q
  repository_username = %q
  repository_password = %q
  set                 = { address = terraform_data.address.output, "a.b" = "c,d" }
}
kustomize { path = "base" }
ytt {
  files  = ["ytt"]
  values = { address = terraform_data.address.output }
}`, server.Host, other, registry.Username, registry.Password))+`resource "terraform_data" "address" { input = "`+address+`" }`)
	}
	configure("10.0.0.1")
	a.converge()
	assert.Equal(t, "built plain templated", a.kubectl("get", "configmaps", "-l", "team=web", "-o", "jsonpath={.items[*].metadata.name}"))

	push("1.1.0", "new")
	configure("10.0.0.2")
	plan := a.planText("-out=saved")
	for _, line := range []string{
		`+ "ConfigMap/OTHER/new" = "r1"`, `- "ConfigMap/OTHER/old" = "r1" -> null`, `~ "ConfigMap/OTHER/reached" = "r1" -> (known after apply)`,
		`~ "ConfigMap/templated" = "r1" -> (known after apply)`, "(2 unchanged elements hidden)",
	} {
		assert.Contains(t, plan, strings.ReplaceAll(line, "OTHER", other))
	}
	a.converge("saved")
	assert.Equal(t, `{"address":"10.0.0.2","code":"#@ not ytt"}`, a.cluster.Kubectl(t, "get", "-n", other, "configmap/reached", "-o", "jsonpath={.data}"))

	push("1.2.0", "reviewed")
	a.planText("-out=saved")
	push("1.2.0", "unreviewed")
	assert.Contains(t, a.Fail("apply", "saved"), "inputs_digest")

	a.Write("main.tf", a.resource("app", "app", `files = ["base"]`))
	assert.Contains(t, a.Fail("plan"), `kustomize { path = "base" }`)
}

func TestOnlyACertificateThatIsDueIsPlannedAgain(t *testing.T) {
	a := newApp(t)
	a.chart("", map[string]string{"a": `
apiVersion: v1
kind: Secret
metadata: {name: tls}
stringData:
  due: {{ (genSelfSignedCertWithKey "web" nil nil 0 (genPrivateKey "ecdsa")).Cert | quote }}
  fresh: {{ (genSelfSignedCertWithKey "web" nil nil 30 (genPrivateKey "ecdsa")).Cert | quote }}
  others: "{{ range (lookup "v1" "Secret" .Release.Namespace "").items }}{{ .metadata.name | replace "tls" "" }}{{ end }}"`})
	a.Apply()
	due := a.secretValue("tls", "due")
	assert.Contains(t, a.Apply(), `"r1" -> "r2: data.due"`)
	assert.NotEqual(t, due, a.secretValue("tls", "due"))
}

func TestWriteOnlyValuesAreDeployedByTheirVersion(t *testing.T) {
	a := newApp(t)
	a.Write("variables.tf", "variable \"token\" {\nephemeral = true\n}")
	settings := "values_wo = yamlencode({ token = var.token })\nvalues_wo_version = "
	a.chart(settings+"1", map[string]string{"a": "{apiVersion: v1, kind: Secret, metadata: {name: api}, stringData: {token: {{ .Values.token }}}}"})
	a.Setenv("TF_VAR_token", "first-token")
	printed := a.Apply()
	a.Setenv("TF_VAR_token", "second-token")
	a.RequireEmptyPlan()
	a.release("", settings+"2")
	printed += a.Apply()
	assert.Equal(t, "second-token", a.secretValue("api", "token"))
	assert.NotContains(t, printed+a.Read("terraform.tfstate"), "-token")

	a.Write("chart/templates/a.yaml", "\n{{ fail .Values.token }}")
	assert.Contains(t, a.Fail("plan"), "helm[0]: web/templates/a.yaml:2: (sensitive)")
}

// installWithHelm returns a function that tells what a takeover must not change.
func (a *app) installWithHelm() (untouched func() string) {
	a.UsePeers()
	a.chart("", map[string]string{
		"login": chartLogin + "  hashed: {{ randAlphaNum 24 | sha256sum | quote }}", "left": hook(configMap("left", ""), "pre-install,pre-upgrade", ""),
		"web":  strings.Replace(chartWorkload, `include (print .Template.BasePath "/login.yaml") . | sha256sum`, "print now (randAlphaNum 5) | sha256sum", 1),
		"seed": annotated(configMap("seed", ""), `helm.sh/hook: "post-install,post-upgrade"`),
	})
	a.Write("peer.tf", fmt.Sprintf("provider \"helm\" { kubernetes = { config_path = %q } }\nvariable \"namespace\" { default = %q }", a.cluster.Kubeconfig, a.ns))
	a.Copy(exampleRoot+"/migration/helm_release/before", ".")
	a.Apply()
	a.kubectl("delete", "configmap/seed")
	return func() string {
		return a.field("pods", ".items[*].metadata.uid") + a.field("secret/login", ".data") + a.field("configmap/url", ".data")
	}
}

func TestAHelmReleaseIsTakenOverInTheAppsOwnCluster(t *testing.T) {
	a := newApp(t)
	untouched := a.installWithHelm()
	before := untouched()
	a.Copy(exampleRoot+"/migration/helm_release/after", ".")
	var strays atomic.Int32
	providers := a.cluster.Proxy(t, cluster.ProxyOptions{Hook: func(*http.Request) cluster.Fault {
		strays.Add(1)
		return nil
	}})
	a.Setenv("KUBECONFIG", providers.Kubeconfig)
	a.Write("main.tf", strings.Replace(a.Read("main.tf"), "helm {", fmt.Sprintf("kubeconfig { config_path = %q }\nhelm {", a.cluster.Kubeconfig), 1))
	assert.Contains(t, a.converge(), `"Deployment/web"`)
	assert.Zero(t, strays.Load(), "requests to the provider's cluster")
	assert.Equal(t, before, untouched())
	assert.Nil(t, a.get("configmap/seed"), "a hook ran")
}

// The configurations are those that the migration guide prints.
func TestAHelmReleaseIsTakenOverInPlace(t *testing.T) {
	a := newApp(t)
	untouched := a.installWithHelm()
	before := untouched()

	a.Copy(exampleRoot+"/migration/helm_release/after", ".")
	printed := a.converge()
	assert.Contains(t, printed, "0 added, 1 changed, 0 destroyed")
	assert.NotContains(t, printed, "Warning")
	assert.NotContains(t, printed, `"r2`, "the plan shows a change")
	assert.Equal(t, before, untouched())
	assert.Nil(t, a.get("configmap/seed"), "a hook ran")
	assert.Empty(t, a.kubectl("get", "secrets", "-l", "owner=helm", "-o", "name"))

	a.kubectl("delete", "service/web")
	a.Apply()
	assert.Equal(t, before, untouched(), "after a repair")

	// The authority's key was never stored, so a new name needs a new authority.
	password := a.secretValue("login", "password")
	a.Write("chart/values.yaml", "host: other")
	assert.Contains(t, a.Apply(), "r2: data.ca")
	assert.Equal(t, password, a.secretValue("login", "password"))
}

func TestADestroyRunsAChartsDeleteHooksAndResumesAfterAFailedOne(t *testing.T) {
	a := newApp(t)
	later := harness.UniqueName("later")
	a.chart("", map[string]string{
		"settings": configMap("settings", ""),
		"account":  hook("{apiVersion: v1, kind: ServiceAccount, metadata: {name: drainer}}", "pre-delete", `helm.sh/hook-weight: "-1", helm.sh/hook-delete-policy: hook-succeeded`),
		"drain":    hook(withPodSpec(job("drain", "backoffLimit: 0,", `"{{ .Values.image }}"`), "serviceAccountName: drainer,"), "pre-delete", ""),
		"sweep":    hook(withMetadata(job("sweep", "", "one"), "namespace: "+later), "post-delete", "helm.sh/hook-delete-policy: 'before-hook-creation,hook-succeeded'"),
	})
	a.release("", `set = { image = "`+cluster.ImageCrashing+`" }`)
	a.Apply()
	assert.Nil(t, a.get("job/drain"))
	assert.Regexp(t, "Job/drain: .*exited with code 1", a.Fail("destroy", "-auto-approve"))
	assert.NotNil(t, a.get("configmap/settings"))

	a.release("", `set = { image = "one" }`)
	a.Apply()
	// A destroy needs no chart. The last hook cannot start until its namespace exists.
	a.Write("main.tf", "")
	assert.Contains(t, a.failApply(), "Job/"+later+"/sweep")
	assert.Nil(t, a.get("configmap/settings"))
	a.kubectl("create", "namespace", later)
	drained := a.get("job/drain").UID()
	a.Apply()
	assert.Equal(t, drained, a.get("job/drain").UID(), "the first hooks ran again")
	assert.Len(t, a.cluster.Requests(t, func(r cluster.Request) bool {
		return r.Namespace == later && r.Verb == "create" && r.Resource == "jobs" && r.Code < 300
	}), 1)
	assert.Equal(t, "job.batch/drain\n", a.kubectl("get", "jobs,secrets", "-o", "name"), "only what no policy deletes stays")
	assert.Nil(t, a.get("serviceaccount/drainer"))
}
