package render

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/helm"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/ytt"
)

var appLabel = object.Label{Key: object.AppLabel, Value: "1"}

// world is a cluster that holds objects by name, and the state of one app with one chart.
type world struct {
	t       *testing.T
	sources Sources
	apis    []string
	objects map[string]object.Object
	ledger  *ledger.Ledger
	edited  map[string]bool
	// plain says that neither the plan nor a diff shows values.
	plain bool
}

func newWorld(t *testing.T, template string) *world {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "templates"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Chart.yaml"), []byte("{apiVersion: v2, name: web, version: 1.0.0}"), 0o600))
	release := Release{Chart: source.Chart{Name: dir}, Release: helm.Release{Name: "web", Namespace: "apps"}}
	w := &world{t: t, sources: Sources{Releases: []Release{release}}, objects: map[string]object.Object{}, ledger: &ledger.Ledger{Label: appLabel}}
	w.write(template)
	return w
}

// write gives the chart's ConfigMap other data.
func (w *world) write(template string) {
	text := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: own}\ndata:\n" + template
	require.NoError(w.t, os.WriteFile(filepath.Join(w.sources.Releases[0].Chart.Name, "templates", "a.yaml"), []byte(text), 0o600))
}

func (w *world) Capabilities(context.Context) (helm.Capabilities, error) {
	return helm.Capabilities{KubeVersion: "v1.34.0", APIVersions: w.apis}, nil
}

func (w *world) Lookup(_ context.Context, query helm.Query) (object.Object, error) {
	return w.objects[query.Name], nil
}

func (w *world) memory() Memory {
	m, err := Remembered(w.ledger)
	require.NoError(w.t, err)
	return m
}

func (w *world) render(mode Mode) (*Result, *bundle.Bundle) {
	in, err := w.sources.Read(w.t.Context())
	require.NoError(w.t, err)
	result, err := in.Render(w.t.Context(), Request{Mode: mode, Memory: w.memory(), Cluster: w, Vault: VaultOf("apps", "web"), Label: appLabel, Conceal: !w.plain})
	require.NoError(w.t, err)
	b, err := bundle.Load(w.t.Context(), bundle.Spec{Namespace: "apps", Rendered: result.Parts, Options: options(w.t)})
	require.NoError(w.t, err)
	return result, b
}

func options(t *testing.T) bundle.Options {
	options, err := bundle.DeployOptions(nil)
	require.NoError(t, err)
	return options
}

// apply returns the data that it deployed.
func (w *world) apply() object.Object {
	result, b := w.render(Apply)
	if result.Vault != nil {
		w.objects[result.Vault.Name()] = result.Vault
	}
	own := b.Items[0].Manifest
	own.Ensure("metadata", "labels")[appLabel.Key], own.Map("metadata")["uid"] = appLabel.Value, "own"
	w.objects["own"], w.ledger.Charts, w.edited = own, result.Memory.Encode(), nil
	return own.Copy().Map("data")
}

func (w *world) refresh(app App, now time.Time) {
	replies, err := w.memory().Ask(w.t.Context(), w)
	require.NoError(w.t, err)
	m, _ := w.memory().Refresh(replies, app, now)
	w.ledger.Charts = m.Encode()
}

// plan refreshes first, and returns the data that it would deploy.
func (w *world) plan(now time.Time) object.Object {
	w.refresh(App{Ledger: w.ledger, Drifted: w.edited}, now)
	_, b := w.render(Plan)
	return b.Items[0].Manifest.Map("data")
}

func TestWhatTheAppItselfAddedCausesNoUpgradeButIsSeenInOne(t *testing.T) {
	w := newWorld(t, `  seen: {{ .Release.Revision }} {{ lookup "v1" "ConfigMap" "apps" "own" | empty }} {{ .Capabilities.APIVersions.Has "example.com/v1" }} {{ .Capabilities.APIVersions.Has "other.com/v1" }}`)
	deployed := w.apply()
	assert.Equal(t, "1 true false false", deployed["seen"])
	w.apis, w.ledger.Entries = []string{"example.com/v1"}, []*ledger.Entry{{Ref: object.CRDs.Ref("", "widgets.example.com")}}
	assert.Equal(t, deployed, w.plan(time.Now()))
	assert.False(t, w.memory().Outdated)
	assert.Equal(t, deployed, w.apply(), "a repair")

	w.apis = append(w.apis, "other.com/v1")
	planned := w.plan(time.Now())
	assert.True(t, w.memory().Outdated)
	assert.Equal(t, "2 false true true", planned["seen"])
	assert.Equal(t, planned, w.apply())
}

func TestAnAppThatIsNotInTheClusterIsInstalledAgain(t *testing.T) {
	w := newWorld(t, `  install: "{{ .Release.IsInstall }}"`)
	w.apply()
	w.sources.Releases[0].Values.Set = map[string]string{"a": "b"}
	assert.Equal(t, "false", w.apply()["install"])
	w.refresh(App{Ledger: w.ledger, Absent: true}, time.Now())
	assert.Equal(t, "true", w.apply()["install"])
}

func TestAnEditToAnObjectThatTheChartLooksUpIsKept(t *testing.T) {
	w := newWorld(t, `  password: {{ dig "data" "password" (randAlpha 12) (lookup "v1" "ConfigMap" "apps" "own") }}`)
	assert.Equal(t, w.apply(), w.plan(time.Now()))
	w.objects["own"].Map("data")["password"], w.edited = "rotated", map[string]bool{"own": true}
	assert.Equal(t, "rotated", w.plan(time.Now())["password"])
	assert.NotContains(t, string(w.ledger.Charts), "rotated")
	assert.Equal(t, "rotated", w.apply()["password"])
}

func TestACertificateIsRenewedByAPlanBeforeItExpires(t *testing.T) {
	w := newWorld(t, `  password: {{ randAlpha 12 }}`+"\n"+`  crt: {{ (genSelfSignedCertWithKey "web" nil nil 30 (genPrivateKey "ecdsa")).Cert | b64enc }}`)
	deployed, day := w.apply(), 24*time.Hour
	assert.Equal(t, deployed, w.plan(time.Now().Add(19*day)))
	assert.NotEqual(t, deployed["crt"], w.plan(time.Now().Add(21 * day))["crt"])
	renewed := w.apply()
	assert.NotEqual(t, deployed["crt"], renewed["crt"])
	assert.Equal(t, deployed["password"], renewed["password"])
	assert.Equal(t, renewed, w.plan(time.Now()))
}

func TestWhatASecretReachesIsMaskedHoweverItIsEncoded(t *testing.T) {
	w := newWorld(t, `
  public: {{ .Release.Name }}
  hashed: {{ randAlpha 12 | sha256sum | quote }}
  copied: {{ (lookup "v1" "Secret" "apps" "db").data.password | b64dec | upper }}`)
	w.objects["db"] = object.Object{"data": map[string]any{"password": "c2VjcmV0"}}
	_, b := w.render(Apply)
	var masked []string
	for _, secret := range b.Secrets.In(b.Items[0].Manifest) {
		masked = append(masked, secret.Path.String())
	}
	assert.ElementsMatch(t, []string{"data.hashed", "data.copied"}, masked)
}

func TestAllIsMaskedInFewRulesIfAChartFailsWithOtherSecrets(t *testing.T) {
	w := newWorld(t, `  {{- if ne (lookup "v1" "Secret" "apps" "db").data.password "c2VjcmV0" }}{{ fail "wrong" }}{{ end }}
  {{- range until 1000 }}
  key{{ . }}: a
  {{- end }}`)
	w.objects["db"] = object.Object{"data": map[string]any{"password": "c2VjcmV0"}}
	result, b := w.render(Apply)
	assert.Len(t, b.Secrets.In(b.Items[0].Manifest), 1000)
	assert.Less(t, len(result.Vault.Text("data", vaultKey)), 1000)
}

func TestAFieldThatASecretOnceReachedStaysMaskedForTheDiff(t *testing.T) {
	w := newWorld(t, `  public: a`+"\n"+`  copied: {{ (lookup "v1" "Secret" "apps" "db").data.password | b64dec | upper }}`)
	w.objects["db"], w.plain = object.Object{"kind": "Secret", "data": map[string]any{"password": "c2VjcmV0"}}, true
	w.apply()
	w.sources.Releases = nil
	in, err := w.sources.Read(t.Context())
	require.NoError(t, err)
	result, err := in.Render(t.Context(), Request{Memory: w.memory(), Cluster: w, Vault: VaultOf("apps", "web")})
	require.NoError(t, err)
	secrets := result.Masked.In(w.objects["own"])
	require.Len(t, secrets, 1)
	assert.Equal(t, "SECRET", secrets[0].Value)
}

func TestObjectsKeepTheirOriginAndTheirValuesThroughYtt(t *testing.T) {
	w := newWorld(t, `  {"on": "yes", mode: "0644", date: "2020-01-01", time: "1:30", big: "1e3", text: "#@ a\n\n", twice: a, twice: b, none: "~"} # plain comment`)
	_, plain := w.render(Plan)
	w.sources.Ytt = &ytt.Request{ConfigYAML: "{apiVersion: v1, kind: Secret, metadata: {name: added}}", Strict: true}
	_, overlaid := w.render(Plan)
	require.Len(t, overlaid.Items, 2)
	assert.Equal(t, plain.Items[0].Manifest, overlaid.Items[0].Manifest)
	assert.Equal(t, bundle.Origin{Kind: bundle.FromChart, Release: "web", Namespace: "apps"}, overlaid.Items[0].Origin)
	assert.Zero(t, overlaid.Items[1].Origin)
}

func TestAMissingChartOrKustomizationIsNotOneToWaitFor(t *testing.T) {
	for _, sources := range []Sources{{Releases: []Release{{Chart: source.Chart{Name: "./missing"}}}}, {Kustomizations: []string{"missing"}}} {
		_, err := sources.Read(t.Context())
		require.ErrorContains(t, err, "missing: no such file")
		assert.NotErrorIs(t, err, fs.ErrNotExist)
	}
}

func TestAReleaseKeepsItsNameUnlessItIsGivenOne(t *testing.T) {
	// A block's name is in brackets if it is only the app's.
	known := []Deployed{{ReleaseID: ReleaseID{"a", "named", "web"}}, {ReleaseID: ReleaseID{"a", "old", "web"}, DefaultName: true}}
	for name, c := range map[string]struct {
		known                 []Deployed
		blocks, want, wasOnce []string
	}{
		"the app is renamed":             {known, []string{"a/[new]", "a/named"}, []string{"old", "named"}, []string{"old", "named"}},
		"to the name of another release": {known, []string{"a/[named]", "a/named"}, []string{"old", "named"}, []string{"old", "named"}},
		"and moved":                      {known, []string{"b/named", "b/[new]"}, []string{"named", "old"}, []string{"named", "old"}},
		"a name is removed":              {known[:1], []string{"a/[app]"}, []string{"named"}, []string{"named"}},
		"a name is set":                  {known[1:], []string{"a/other"}, []string{"other"}, []string{""}},
		"a block is added":               {known[:1], []string{"a/[app]", "a/named"}, []string{"app", "named"}, []string{"", "named"}},
		"a fork follows a rename":        {[]Deployed{{ReleaseID: ReleaseID{"a", "old", "origin"}, DefaultName: true}}, []string{"a/[new]"}, []string{"old"}, []string{"old"}},
		"another chart comes":            {[]Deployed{{ReleaseID: ReleaseID{"a", "db", "db"}}}, []string{"a/[app]"}, []string{"app"}, []string{""}},
		"two blocks are one release":     {known, []string{"a/named", "a/named"}, nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			chart := newWorld(t, "").sources.Releases[0].Chart
			var sources Sources
			for _, block := range c.blocks {
				namespace, name, _ := strings.Cut(block, "/")
				release := helm.Release{Namespace: namespace, Name: strings.Trim(name, "[]")}
				sources.Releases = append(sources.Releases, Release{Chart: chart, Release: release, DefaultName: release.Name != name})
			}
			in, err := sources.Read(t.Context())
			require.NoError(t, err)
			named, before, err := in.identify(c.known)
			if c.want == nil {
				assert.ErrorContains(t, err, "two helm blocks")
			}
			for i := range c.want {
				require.NoError(t, err)
				assert.Equal(t, c.want[i], named.Releases[i].Name)
				assert.Equal(t, c.wasOnce[i], before[i].Name)
			}
		})
	}
}

func TestARenamedAppRendersAsBefore(t *testing.T) {
	w := newWorld(t, `  seen: {{ .Release.Name }} {{ .Release.Revision }} {{ randAlpha 20 }}`)
	w.sources.Releases[0].DefaultName = true
	deployed := w.apply()
	w.sources.Releases[0].Name = "renamed"
	assert.Equal(t, deployed, w.plan(time.Now()))
	assert.Equal(t, deployed, w.apply())
}

func TestStandInsGoByTypeAndByWhatTemplatesCompare(t *testing.T) {
	templates := [][]byte{[]byte(`{{ if eq .Values.service.type "LoadBalancer" }}` + "\n" + `{{ .Values.type | default "x" }}` + "\n" + `{{ if gt .Values.replicas 3 }}`)}
	assert.Equal(t, []string{"true", "false"}, standIns("a", true, templates))
	assert.Equal(t, []string{"true", "false"}, standIns("metrics.enabled", nil, templates))
	assert.Equal(t, []string{"2", "1000", "0", "4", "3"}, standIns("replicas", 1.0, templates))
	assert.Equal(t, []string{"ClusterIP", "LoadBalancer"}, standIns("service.type", "ClusterIP", templates)[2:])
}
