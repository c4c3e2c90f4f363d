package helm

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// stored passes the values through JSON, as their keeper does.
func stored(t *testing.T, out *Output) (values Generated) {
	data, err := json.Marshal(out.Generated)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &values))
	return values
}

func TestEveryMadeUpValueIsKeptAndHasAStandIn(t *testing.T) {
	lines := []string{`{{ $key := genPrivateKey "ecdsa" }}{{ $ca := genCAWithKey "ca" 9 $key }}`}
	for i, call := range []string{
		"randAlphaNum 9", "randAlpha 9", "randAscii 9", "randNumeric 1", "randBytes 9", "randInt 5 7", "uuidv4", `shuffle "abcdef"`,
		"now", `now | date "2006"`, `date "15" "no time"`, "ago 0", `bcrypt "a"`, `htpasswd "a" "b"`, `encryptAES "a" "b"`, "$key", "$ca",
		`genCA "a" 1`, `genSelfSignedCert "a" nil nil 1`, `genSelfSignedCertWithKey "a" nil nil 1 $key`, `genSignedCert "a" nil (list "b") 1 $ca`,
		`genSignedCertWithKey "a" nil nil 1 (buildCustomCert (b64enc $ca.Cert) (b64enc $ca.Key)) $key`, `tpl "{{ uuidv4 }}" .`,
	} {
		lines = append(lines, fmt.Sprintf("f%d: {{ %s | toString | toJson }}", i, call))
	}
	chart := files{"templates/a.yaml": strings.Join(lines, "\n")}
	first, out := renderFields(t, chart, Request{})
	assert.True(t, out.Made)
	second, out := renderFields(t, chart, Request{Generated: stored(t, out), StandIn: 1, Revision: 2})
	assert.Equal(t, first, second)
	assert.False(t, out.Made)

	one, _ := renderFields(t, chart, Request{StandIn: 1})
	same, _ := renderFields(t, chart, Request{StandIn: 1})
	two, _ := renderFields(t, chart, Request{StandIn: 2})
	assert.Equal(t, one, same)
	for key := range one {
		assert.NotEqual(t, one[key], two[key], key)
	}
}

func TestAStandInDependsOnItsArguments(t *testing.T) {
	chart := files{"templates/a.yaml": `
login: {{ htpasswd "ann" .Values.given | quote }}
crt: {{ (genSelfSignedCert .Values.given nil nil 30).Cert | b64enc }}`}
	one, _ := renderFields(t, chart, Request{StandIn: 1, Release: Release{Values: Values{Set: files{"given": "a"}}}})
	other, _ := renderFields(t, chart, Request{StandIn: 1, Release: Release{Values: Values{Set: files{"given": "b"}}}})
	assert.NotEqual(t, one["login"], other["login"])
	assert.NotEqual(t, one["crt"], other["crt"])
}

func TestAMadeUpValueSurvivesEditsElsewhere(t *testing.T) {
	const (
		helpers = `{{ define "random" }}{{ randAlphaNum 20 | quote }}{{ end }}{{ define "both" }}a: {{ include "random" . }}` + "\n" + `b: {{ include "random" . }}{{ end }}`
		both    = "a: {{ randAlphaNum 20 | quote }}\nb: {{ randAlphaNum 20 | quote }}"
	)
	for name, c := range map[string]struct{ before, after, afterFile string }{
		"the call before goes":              {before: both, after: "b: {{ randAlphaNum 20 | quote }}"},
		"the calls swap, and gain a filter": {before: both, after: "\n\nb: {{ randAlphaNum 20 | trim | quote }}\na: {{ randAlphaNum 20 | quote }}"},
		"the file is renamed":               {before: both, after: both, afterFile: "templates/renamed.yaml"},
		"through a helper":                  {before: `b: {{ include "random" . }}`, after: `a: {{ include "random" . }}` + "\n" + `b: {{ include "random" . }}`},
		"through two helpers":               {before: `{{ include "both" . }}`, after: `{{ $new := include "random" . }}{{ template "both" . }}`},
		"a list grows":                      {before: `{{ range list "b" }}{{ . }}: {{ randAlpha 20 }}` + "\n{{ end }}", after: `{{ range list "a" "b" }}{{ . }}: {{ randAlpha 20 }}` + "\n{{ end }}"},
		"a list of maps grows": {
			before: `{{ range $i, $u := list (dict "name" "b") }}{{ $u.name }}: {{ randAlpha 20 }}` + "\n{{ end }}",
			after:  `{{ range $i, $u := list (dict "name" "a") (dict "name" "b") }}{{ $u.name }}: {{ randAlpha 20 }}` + "\n{{ end }}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			before, out := renderFields(t, files{"templates/_h.tpl": helpers, "templates/a.yaml": c.before}, Request{})
			after, _ := renderFields(t, files{"templates/_h.tpl": helpers, cmp.Or(c.afterFile, "templates/a.yaml"): c.after}, Request{Generated: stored(t, out)})
			assert.Equal(t, before["b"], after["b"])
			assert.NotEqual(t, after["a"], after["b"])
		})
	}
}

func TestADocumentKeepsItsPasswordWhenAnotherIsTurnedOnOrOff(t *testing.T) {
	chart := files{"templates/a.yaml": `
{{- if .Values.cache }}
cache:
  password: {{ randAlpha 20 }}
{{- end }}
{{- if .Values.otherForm }}
---
db:
  password: {{ randAlpha 20 }}
{{- else }}
---
db:
  password: {{ randAlpha 20 }}
{{- end }}`}
	first, out := renderFields(t, chart, Request{})
	for _, setting := range []string{"cache", "otherForm"} {
		next, _ := renderFields(t, chart, Request{Generated: stored(t, out), Release: Release{Values: Values{Set: files{setting: "true"}}}})
		assert.Equal(t, first["db"], next["db"], setting)
		assert.NotEqual(t, next["db"], next["cache"], setting)
	}
}

func TestSubchartsAndFilesHaveValuesOfTheirOwnButAChecksumIsOfTheRealOne(t *testing.T) {
	fields, _ := renderFields(t, files{
		"Chart.yaml":                 "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: db, version: 1.0.0, alias: x}, {name: db, version: 1.0.0, alias: z}]}",
		"charts/db/Chart.yaml":       "{apiVersion: v2, name: db, version: 1.0.0}",
		"charts/db/templates/a.yaml": "{{ .Chart.Name }}: {{ randAlpha 20 }}",
		"templates/a.yaml":           `{{ "top" }}: {{ randAlpha 20 }}`,
		"templates/b.yaml":           `included: {{ include "web/templates/a.yaml" . | quote }}` + "\n" + `ofSubchart: {{ include "web/charts/x/templates/a.yaml" .Subcharts.x | quote }}`,
	}, Request{})
	assert.Len(t, map[any]bool{fields["x"]: true, fields["z"]: true, fields["top"]: true}, 3)
	assert.Equal(t, fmt.Sprint("top: ", fields["top"]), fields["included"])
	assert.Equal(t, fmt.Sprint("x: ", fields["x"]), fields["ofSubchart"])
}

func TestOnlyTheNameOfAJobIsNewInEachRevision(t *testing.T) {
	chart := files{"templates/a.yaml": "kind: Job\nname: {{ randAlpha 20 }}\ntoken: {{ randAlpha 20 }}"}
	first, out := renderFields(t, chart, Request{})
	second, _ := renderFields(t, chart, Request{Generated: stored(t, out), Revision: 2})
	assert.NotEqual(t, first["name"], second["name"])
	assert.Equal(t, first["token"], second["token"])
}

func TestACertificateIsRenewedWhenDueOrWhenItsNamesChange(t *testing.T) {
	chart := files{"values.yaml": "host: a", "templates/a.yaml": `
{{- $key := genPrivateKey "ecdsa" }}
{{- $found := lookup "v1" "Secret" "apps" "tls" }}
{{- if $found }}
crt: {{ $found.data.crt }}
{{- else }}
{{- $ca := genCAWithKey "ca" 3000 $key }}
ca: {{ $ca.Cert | b64enc }}
crt: {{ (genSignedCertWithKey .Values.host nil nil 30 $ca $key).Cert | b64enc }}
{{- end }}`}
	first, out := renderFields(t, chart, Request{})
	kept, due := stored(t, out), out.RenewAt
	assert.WithinDuration(t, time.Now().Add(20*24*time.Hour), due, time.Hour)
	pem, err := base64.StdEncoding.DecodeString(first["crt"].(string))
	require.NoError(t, err)
	assert.True(t, strings.HasPrefix(string(pem), "-----BEGIN CERTIFICATE"))

	deployed := fakeCluster{objects: map[string]object.Object{"tls": {"data": map[string]any{"crt": first["crt"]}}}}
	for _, cluster := range []fakeCluster{{}, deployed} {
		early, out := renderFields(t, chart, Request{Generated: kept, Cluster: cluster, RenewBy: due.Add(-time.Second)})
		assert.Equal(t, first["crt"], early["crt"])
		assert.True(t, due.Equal(out.RenewAt))
		late, out := renderFields(t, chart, Request{Generated: kept, Cluster: cluster, RenewBy: due})
		resumed, _ := renderFields(t, chart, Request{Generated: stored(t, out), Cluster: cluster, RenewBy: due})
		assert.NotEqual(t, first["crt"], resumed["crt"], "after a renewal that was stored but not deployed")
		assert.NotEqual(t, first["crt"], late["crt"])
		assert.Equal(t, first["ca"], late["ca"])
	}
	renamed, out := renderFields(t, chart, Request{Generated: kept, Release: Release{Values: Values{Set: files{"host": "b"}}}})
	assert.NotEqual(t, first["crt"], renamed["crt"])
	reverted, _ := renderFields(t, chart, Request{Generated: stored(t, out)})
	assert.Equal(t, first["crt"], reverted["crt"])
}

func TestKeysAndValuesComeInOrder(t *testing.T) {
	fields, _ := renderFields(t, files{
		"values.yaml": "{e: 5, a: 1, d: 4, b: 2, c: 3}", "templates/a.yaml": `all: {{ keys .Values | join "" }}{{ values .Values | join "" }}`,
	}, Request{})
	assert.Equal(t, "abcde12345", fields["all"])
}

// Users' clusters hold values under these names, and would get new passwords if they changed.
func TestTheNamesOfCallsAreAStoredFormat(t *testing.T) {
	var kept Generated
	require.NoError(t, json.Unmarshal([]byte(`[
		{"file": "templates/a.yaml", "call": "a[ann] $x randAlpha 1", "arguments": "RrGIQWfE7dMIvPDAQWPdAg", "result": "kept"}]`), &kept))
	fields, _ := renderFields(t, files{
		"templates/_h.tpl": `{{ define "h" }}{{ $x := randAlpha 4 }}{{ $x }}{{ end }}`,
		"templates/a.yaml": `{{ range list "ann" }}a: {{ include "h" . }}{{ end }}`,
	}, Request{Generated: kept})
	assert.Equal(t, "kept", fields["a"])
}

func TestValuesAreRecoveredFromLiveObjects(t *testing.T) {
	chart := files{"values.yaml": "host: a", "templates/a.yaml": `
{{- $ca := genCAWithKey "ca" 30 (genPrivateKey "ecdsa") }}
{{- $tls := genSignedCertWithKey .Values.host nil nil 30 $ca (genPrivateKey "ecdsa") }}
apiVersion: v1
kind: Secret
metadata: {name: all}
data:
  twice: {{ randAlphaNum 12 | b64enc | b64enc }}
  url: {{ printf "db://%s:%s@db" (randAlpha 8) (uuidv4) | b64enc }}
  ca: {{ $ca.Cert | b64enc }}
  pair: {{ print $tls.Cert $tls.Key | b64enc }}`}
	deployed, _ := renderFields(t, chart, Request{})
	_, withStandIns := renderFields(t, chart, Request{StandIn: 1})
	recovered, err := Recover(t.Context(), withStandIns, "apps", fakeCluster{objects: map[string]object.Object{"all": deployed}})
	require.NoError(t, err)
	again, out := renderFields(t, chart, Request{Generated: recovered})
	assert.Equal(t, deployed, again)

	// No object had the authority's key, so a new certificate needs a new authority.
	renamed, _ := renderFields(t, chart, Request{Generated: stored(t, out), Release: Release{Values: Values{Set: files{"host": "b"}}}})
	before, after := object.Object(deployed).Map("data"), object.Object(renamed).Map("data")
	assert.Equal(t, before["url"], after["url"])
	assert.NotEqual(t, before["ca"], after["ca"])
}
