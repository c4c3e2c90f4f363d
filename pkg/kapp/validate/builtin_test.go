package validate_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/validate"
)

func TestFieldsOfBuiltInKinds(t *testing.T) {
	crd := func(schema string) string { return widgetCRD("{type: object, " + schema + "}") }
	assertVerdicts(t, map[string]verdict{
		"a missing letter": {text: deployment("replica: 3"), err: "a.yml:5: Deployment/web: spec.replica is an unknown field; did you mean replicas?"},
		"swapped letters": {
			text: manifestOf("networking.k8s.io/v1 NetworkPolicy", "name: p", "spec:", "  ingress:", "  - form: []"),
			err:  "a.yml:6: NetworkPolicy/p: spec.ingress[0].form is an unknown field; did you mean from?",
		},
		"another style":        {text: container("image_pull_policy: Never"), err: "did you mean imagePullPolicy?"},
		"an inlined struct":    {text: container("livenessProbe: {httpget: {port: 80}}"), err: "did you mean httpGet?"},
		"too high":             {text: deployment("containers: []"), err: "did you mean spec.template.spec.containers?"},
		"the nearest of many":  {text: container("privileged: true"), err: "did you mean spec.containers[*].securityContext.privileged?"},
		"too low":              {text: container("volumes: []"), err: "did you mean spec.volumes?"},
		"in metadata":          {text: manifestOf("v1 ConfigMap", "name: c, lables: {}"), err: "metadata.lables is an unknown field; did you mean labels?"},
		"in any metadata":      {text: manifestOf("a.io/v1 A", "name: c, label: {}"), err: "did you mean labels?"},
		"of another release":   {text: container("gpuSharing: true"), warning: "a.yml:7: Pod/web: spec.containers[0].gpuSharing is an unknown field"},
		"known only in status": {text: container("qosClass: x"), warning: "qosClass is an unknown field"},
		"a short name":         {text: container("ports: [{post: 1}]"), warning: "post is an unknown field"},
		"with no value":        {text: deployment("replica:"), warning: "a.yml:5: Deployment/web: an entry of spec is an unknown field with no value"},

		"text for a number":   {text: deployment(`replicas: "2"`), err: "a.yml:5: Deployment/web: spec.replicas must be a whole number, found text"},
		"a fraction":          {text: deployment("replicas: 1.5"), err: "must be a whole number"},
		"too large":           {text: deployment("replicas: 3000000000"), err: "does not fit in 32 bits"},
		"a number for text":   {text: container("env: [{name: A, value: 1}]"), err: "env[0].value must be text, found a number; put it in quotes"},
		"text for a boolean":  {text: container(`tty: "true"`), err: "must be true or false, found text"},
		"a map for a list":    {text: container("env: {A: b}"), err: "env must be a list, found a map"},
		"a list for a map":    {text: container("resources: []"), err: "resources must be a map, found a list"},
		"in a map":            {text: manifestOf("v1 ConfigMap", "name: c", "data: {a.b: true}"), err: `data["a.b"] must be text`},
		"a quantity":          {text: container("resources: {limits: {memory: 1GB}}"), err: "limits.memory must be a quantity"},
		"a port":              {text: container("livenessProbe: {tcpSocket: {port: true}}"), err: "port must be a whole number or text"},
		"base64":              {text: manifestOf("v1 ConfigMap", "name: c", "binaryData: {a: '?'}"), err: "binaryData.a must be text in base64"},
		"nulls":               {text: container("env: null\n    args: [null]\n    resources: {limits: {cpu: null}}")},
		"numbers as quantity": {text: container("resources: {limits: {cpu: 0.5, memory: 1000}}")},

		"a CRD's schema":                        {text: crd("requierd: [a]"), err: "did you mean required?"},
		"a type in its schema":                  {text: crd("additionalProperties: {type: 1}"), err: "additionalProperties.type must be text"},
		"where even a strict server lets it by": {text: crd("additionalProperties: {type: string, patern: a}"), warning: "did you mean pattern?"},
		"its free values":                       {text: crd("additionalProperties: true, default: {any: [thing]}, maximum: 1.5")},
	})
}

func TestKinds(t *testing.T) {
	of := func(kind string) string { return manifestOf(kind, "name: a") }
	assertVerdicts(t, map[string]verdict{
		"the wrong case":      {text: of("v1 configmap"), err: "a.yml:2: configmap/a: kind is not a kind of Kubernetes; did you mean ConfigMap?"},
		"misspelt":            {text: of("apps/v1 Deploymnet"), err: "did you mean Deployment?"},
		"plural":              {text: of("networking.k8s.io/v1 NetworkPolicys"), err: "did you mean NetworkPolicy?"},
		"with no linked type": {text: of("apiregistration.k8s.io/v1 ApiService"), err: "did you mean APIService?"},
		"the wrong group":     {text: of("v1 Deployment"), err: "a.yml:1: Deployment/a: apiVersion does not have this kind; did you mean apps/v1?"},
		"a misspelt group":    {text: of("app/v1 Deployment"), err: "did you mean apps/v1?"},
		"no version":          {text: of("batch Job"), err: "did you mean batch/v1?"},
		"an impossible one":   {text: of("V1 Service"), err: "did you mean v1?"},
		"a later version":     {text: of("apps/v2 Deployment"), warning: "the usual one is apps/v1"},
		"a removed kind":      {text: of("policy/v1beta1 PodSecurityPolicy"), warning: "only an older or newer cluster"},
		"a custom namesake":   {text: manifestOf("serving.knative.dev/v1 Service", "name: a.b", "spec: {traffic: []}")},
		"one that kapp links": {text: manifestOf("kappctrl.k14s.io/v1alpha1 App", "name: a", "spec: {fetchs: []}")},
	})
}

func TestNames(t *testing.T) {
	named := func(kind, name string) string { return manifestOf(kind, fmt.Sprintf("name: %q", name)) }
	with := func(metadata string) string { return manifestOf("v1 ConfigMap", "name: c, "+metadata) }
	letters := func(n int) string { return strings.Repeat("a", n) }
	assertVerdicts(t, map[string]verdict{
		"a space":                {text: named("v1 ConfigMap", "my map"), err: "a.yml:3: ConfigMap/my map: metadata.name must be at most 253 lower-case"},
		"a dot":                  {text: named("v1 ConfigMap", "a.b")},
		"a dot in a Service":     {text: named("v1 Service", "a.b"), err: "at most 63"},
		"a digit first":          {text: named("v1 Service", "1a")},
		"a role":                 {text: named("rbac.authorization.k8s.io/v1 Role", "system:My role")},
		"a slash":                {text: named("rbac.authorization.k8s.io/v1 Role", "a/b"), err: `nor hold "/"`},
		"a CronJob":              {text: named("batch/v1 CronJob", letters(53)), err: "at most 52"},
		"a Job":                  {text: named("batch/v1 Job", letters(64)), err: "at most 63"},
		"a Job with no label":    {text: named("batch/v1 Job", letters(64)) + "spec: {manualSelector: true}"},
		"no room for a version":  {text: manifestOf("batch/v1 Job", "name: "+letters(60)+", annotations: {kapp.k14s.io/versioned: ''}"), err: "suffix"},
		"a CRD":                  {text: strings.Replace(widgetCRD("{type: object}"), "widgets.a.io", "widget.a.io", 1), err: `must be spec.names.plural, ".", and spec.group`},
		"an APIService":          {text: named("apiregistration.k8s.io/v1 APIService", "v1.a.io") + "spec: {version: v2, group: a.io}", err: "spec.version"},
		"an unknown kind":        {text: named("user.openshift.io/v1 Group", "Team A"), warning: "metadata.name"},
		"a namespace":            {text: with("namespace: a.b"), err: "metadata.namespace must be at most 63"},
		"a label's key":          {text: with("labels: {a/b/c: d}"), err: "metadata.labels.a/b/c needs a key"},
		"a label's value":        {text: with("labels: {version: 1.0+b}"), err: "metadata.labels.version must be empty, or"},
		"a pod template's label": {text: deployment("template: {metadata: {labels: {a: b c}}}"), err: "spec.template.metadata.labels.a must be"},
		"an annotation's key":    {text: with("annotations: {a b: c}"), err: "needs a key"},
		"its domain's case":      {text: with("annotations: {Example.com/A: b c}")},
		"too many bytes":         {text: with("annotations: {a: " + letters(256<<10) + "}"), err: "at most 262144 bytes"},
		"a key of data":          {text: with("") + "data: {a/b: c}", err: "data.a/b needs a key"},
	})
}

// jsonFor draws a value that mostly follows a Go type.
func jsonFor(t *rapid.T, goType reflect.Type) any {
	scalars := []any{nil, true, 1, 1 << 40, 0.5, "", "a", "1Gi", "2024-01-02T03:04:05Z", []any{}, map[string]any{}}
	if rapid.IntRange(0, 11).Draw(t, "stray") == 11 {
		return rapid.SampledFrom(scalars).Draw(t, "value")
	}
	switch goType.Kind() {
	case reflect.Pointer:
		return jsonFor(t, goType.Elem())
	case reflect.Slice:
		return []any{jsonFor(t, goType.Elem())}
	case reflect.Map:
		return map[string]any{"a": jsonFor(t, goType.Elem())}
	case reflect.Struct:
		fields := map[string]reflect.Type{}
		for _, field := range reflect.VisibleFields(goType) {
			// Labels have rules beyond their types.
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" && name != "labels" {
				fields[name] = field.Type
			}
		}
		if len(fields) > 0 {
			name := rapid.SampledFrom(slices.Sorted(maps.Keys(fields))).Draw(t, "field")
			return map[string]any{name: jsonFor(t, fields[name])}
		}
	default:
	}
	return rapid.SampledFrom(scalars).Draw(t, "value")
}

func TestAValueIsAnErrorJustIfTheServersDecoderRefusesIt(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		pod, err := json.Marshal(jsonFor(r, reflect.TypeFor[corev1.PodSpec]()))
		require.NoError(r, err)
		spec := `{"template": {"spec": ` + string(pod) + `}}`
		refused := kubejson.Unmarshal([]byte(spec), &appsv1.DeploymentSpec{}) != nil

		b := load(t, deployment(spec))
		report := run(t, b, validate.All(b), validate.Options{AllowUnknownFields: true})
		assert.Equal(r, refused, report.Err() != nil, "%s: %v", spec, report.Err())
	})
}
