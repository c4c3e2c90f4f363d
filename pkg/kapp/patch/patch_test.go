package patch_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/patch"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/preview"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

var (
	one = patch.Claimant{Holder: patch.Holder{App: "ns/one", Label: "app=1"}}
	two = patch.Claimant{Holder: patch.Holder{App: "ns/two", Label: "app=2"}}
)

const (
	configMap = "apiVersion: v1, kind: ConfigMap, "
	secret    = "apiVersion: v1, kind: Secret, "
	pod       = "apiVersion: v1, kind: Pod, "
	service   = "apiVersion: v1, kind: Service, "
	binding   = "apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, "
	widget    = "apiVersion: example.com/v1, kind: Widget, "
)

const widgets = `spec: {versions: [{name: v1, schema: {openAPIV3Schema: {properties: {spec: {properties: {
  routes: {x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [host, port], items: {properties: {port: {default: 80}}}},
  tags: {x-kubernetes-list-type: set}, steps: {x-kubernetes-list-type: atomic}}}}}}}]}`

func parse(t require.TestingT, fields string) object.Object {
	text, err := yaml.YAMLToJSON([]byte("{" + fields + "}"))
	require.NoError(t, err)
	var obj map[string]any
	require.NoError(t, kubejson.Unmarshal(text, &obj))
	object.Object(obj).Ensure("metadata")["name"] = "x"
	return obj
}

// stored returns a target as the next run reads it.
func stored(t require.TestingT, target patch.Target) patch.Target {
	body, hidden := target.Noted(patch.Hiding{Needed: target.Live.Kind() == "Secret", Namespace: "ns", Suffix: "a"})
	note, err := patch.Read(body)
	require.NoError(t, err)
	if hidden != nil {
		note = patch.Open(hidden, body)
	}
	return patch.Target{Live: body, Note: note, CRD: target.CRD}
}

func try(t require.TestingT, target patch.Target, app patch.Claimant, manifest object.Object) (patch.Target, error) {
	wanted, err := target.Wanted(manifest)
	if err != nil {
		return target, err
	}
	next, err := target.Apply(app, wanted)
	return stored(t, next), err
}

func put(t require.TestingT, target patch.Target, app patch.Claimant, manifest string) patch.Target {
	next, err := try(t, target, app, parse(t, manifest))
	require.NoError(t, err)
	return next
}

func takeOff(t require.TestingT, target patch.Target, app patch.Claimant) patch.Target {
	next, err := target.Apply(app, nil)
	require.NoError(t, err)
	return stored(t, next)
}

func withoutNote(target patch.Target) object.Object {
	body, _ := patch.Target{Live: target.Live}.Noted(patch.Hiding{})
	return body
}

func TestAPatchMergesAndComesOff(t *testing.T) {
	const managed = `metadata: {managedFields: [{fieldsV1: {"f:spec": {"f:peers": {'k:{"id":1}': {}}, "f:zones": {'v:"a"': {}}}}}]}, `
	for name, c := range map[string]struct{ kind, live, patch, want string }{
		"keys of a map":   {configMap, "data: {a: x, b: x, c: x}", "data: {a: z, b: null, d: z, e: null}", "data: {a: z, c: x, d: z}"},
		"a Secret's text": {secret, "data: {a: eA==, b: eA==}", "stringData: {a: z, b: null}", "data: {a: eg==}"},
		"only what does not steer": {
			configMap, "", "metadata: {annotations: {terraform.carvel.dev/patch: '', kapp.k14s.io/disable-wait: '', a: b}}", "metadata: {annotations: {a: b}}",
		},
		"containers and variables": {
			pod, "spec: {containers: [{name: a, image: i, env: [{name: A, value: x}]}, {name: b}]}",
			"spec: {containers: [{name: a, env: [{name: B, value: z}, {name: A, value: z}]}, {name: b, env: [{name: C}]}]}",
			"spec: {containers: [{name: a, image: i, env: [{name: A, value: z}, {name: B, value: z}]}, {name: b, env: [{name: C}]}]}",
		},
		"mounts by path": {
			pod, "spec: {containers: [{name: a, volumeMounts: [{name: v, mountPath: /a}]}]}", "spec: {containers: [{name: a, volumeMounts: [{name: v, mountPath: /b}]}]}",
			"spec: {containers: [{name: a, volumeMounts: [{name: v, mountPath: /a}, {name: v, mountPath: /b}]}]}",
		},
		"ports by number and protocol": {
			service, "spec: {ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]}", "spec: {ports: [{port: 53, targetPort: 5353}]}",
			"spec: {ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP, targetPort: 5353}]}",
		},
		"subjects by kind and namespace too": {
			binding, "subjects: [{kind: ServiceAccount, name: a, namespace: p}]", "subjects: [{kind: ServiceAccount, name: a, namespace: q}, {kind: User, name: a}]",
			"subjects: [{kind: ServiceAccount, name: a, namespace: p}, {kind: ServiceAccount, name: a, namespace: q}, {kind: User, name: a}]",
		},
		"removed elements": {
			pod, "spec: {containers: [{name: a}, {name: b, image: i}, {name: c}, {name: d}]}",
			"spec: {containers: [{name: b, $patch: delete}, {name: a, $patch: delete}, {name: e, $patch: delete}]}", "spec: {containers: [{name: c}, {name: d}]}",
		},
		"a null makes no element": {pod, "spec: {containers: [{name: a}]}", "spec: {containers: [{name: b, image: null}]}", "spec: {containers: [{name: a}]}"},
		"an empty map":            {pod, "spec: {}", "spec: {volumes: [{name: v, emptyDir: {}}]}", "spec: {volumes: [{name: v, emptyDir: {}}]}"},
		"a list without keys":     {pod, "spec: {tolerations: [{key: a}]}", "spec: {tolerations: [{key: b}]}", "spec: {tolerations: [{key: b}]}"},
		"finalizers":              {widget, "metadata: {finalizers: [a]}", "metadata: {finalizers: [b]}", "metadata: {finalizers: [a, b]}"},
		"a CRD's list types": {
			widget, "spec: {routes: [{host: h, port: 80, to: a}, {host: h, port: 443}], tags: [a], steps: [{name: a}], parts: [{name: a}]}",
			"spec: {routes: [{host: h, to: b}], tags: [b, a], steps: [{name: b}], parts: [{name: b}]}",
			"spec: {routes: [{host: h, port: 80, to: b}, {host: h, port: 443}], tags: [a, b], steps: [{name: b}], parts: [{name: a}, {name: b}]}",
		},
		"keys that only managedFields name": {
			widget, managed + "spec: {peers: [{id: 1}], zones: [a]}", "spec: {peers: [{id: 2}], zones: [b]}", managed + "spec: {peers: [{id: 1}, {id: 2}], zones: [a, b]}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			before := patch.Target{Live: parse(t, c.kind+c.live)}
			if c.kind == widget {
				before.CRD = parse(t, widgets)
			}
			after := put(t, before, one, c.kind+c.patch)
			assert.Equal(t, parse(t, c.kind+c.want), withoutNote(after))
			assert.Empty(t, after.Drift(one))
			assert.True(t, after.Equal(put(t, after, one, c.kind+c.patch)), "a second apply changes nothing")
			assert.Equal(t, parse(t, c.kind+c.live), takeOff(t, after, one).Live)
		})
	}
}

func TestBadPatchesAreRefused(t *testing.T) {
	live := patch.Target{Live: parse(t, service+"spec: {type: ClusterIP}")}
	for manifest, want := range map[string]string{
		"spec: {ports: [{name: http}]}":                        "spec.ports[0] has no port",
		"spec: {ports: [{port: 1}, {port: 1, protocol: TCP}]}": "spec.ports[1] has the keys of an earlier element",
		"spec: {ports: [null]}":                                "spec.ports[0] is null",
		"spec: {$patch: replace}":                              "the only directive is",
		"spec: {externalIPs: [{$patch: delete}]}":              "has no keys",
		"spec: {type: {a: b}}":                                 "spec.type is of another type",
	} {
		_, err := try(t, live, one, parse(t, service+manifest))
		assert.ErrorContains(t, err, want)
	}
	for manifest, want := range map[string]string{
		"metadata: {annotations: {terraform.carvel.dev/patch: ''}}":                    "has no fields",
		"metadata: {annotations: {terraform.carvel.dev/patch: 'false'}}, spec: {a: b}": "whatever its value",
		"metadata: {annotations: {kapp.k14s.io/versioned: ''}}, spec: {a: b}":          "cannot have kapp.k14s.io/versioned",
		"metadata: {annotations: {helm.sh/hook: pre-install}}, spec: {a: b}":           "cannot have helm.sh/hook",
		"metadata: {labels: {kapp.k14s.io/app: '1'}}":                                  "cannot have kapp.k14s.io/app",
		"status: {a: b}": "cannot set status",
	} {
		assert.ErrorContains(t, patch.Check(parse(t, service+manifest)), want)
	}
}

func TestWhatOthersChangeIsTheirs(t *testing.T) {
	const manifest = configMap + "data: {a: ours, b: ours, c: null}"
	edited := put(t, patch.Target{Live: parse(t, configMap+"data: {a: old, b: old, c: old}")}, one, manifest)
	edited.Live["data"] = map[string]any{"a": "theirs", "b": "ours", "c": "theirs", "d": "theirs"}
	assert.Equal(t, "data.a, data.c", preview.ListPaths(edited.Drift(one)))

	want := parse(t, configMap+"data: {a: theirs, b: old, c: theirs, d: theirs}")
	assert.Equal(t, want, takeOff(t, edited, one).Live)
	repaired := put(t, edited, one, manifest)
	assert.Empty(t, repaired.Drift(one))
	assert.Equal(t, want, takeOff(t, repaired, one).Live)
}

func TestAnElementThatOthersChangeStaysWhole(t *testing.T) {
	const manifest = pod + "spec: {containers: [{name: side, image: ours, args: [a]}]}"
	edited := put(t, patch.Target{Live: parse(t, pod)}, one, manifest)
	edited.Live.Maps("spec", "containers")[0]["image"] = "theirs"
	want := parse(t, pod+"spec: {containers: [{name: side, image: theirs, args: [a]}]}")
	assert.Equal(t, want, takeOff(t, edited, one).Live)
	assert.Equal(t, want, takeOff(t, put(t, edited, one, manifest), one).Live)
}

func TestAnElementThatItsOwnerRemovedStaysGone(t *testing.T) {
	edited := put(t, patch.Target{Live: parse(t, pod+"spec: {containers: [{name: a, image: i}]}")}, one, pod+"spec: {containers: [{name: a, image: null}]}")
	edited.Live["spec"] = map[string]any{}
	assert.Equal(t, parse(t, pod+"spec: {}"), takeOff(t, edited, one).Live)
}

func TestTheServersOwnChangesAreNoEdits(t *testing.T) {
	const live = pod + "spec: {containers: [{name: a, stdin: true}]}"
	const manifest = pod + "spec: {containers: [{name: a, stdin: false, resources: {limits: {cpu: 0.5}}, livenessProbe: {tcpSocket: {port: 1}}}]}"
	answer := parse(t, pod+"spec: {containers: [{name: a, resources: {limits: {cpu: 500m}}, livenessProbe: {tcpSocket: {port: 1}, periodSeconds: 10}}]}")
	target := put(t, patch.Target{Live: parse(t, live)}, one, manifest).Settle(answer)
	target.Live = answer
	target = stored(t, target)
	assert.Empty(t, target.Drift(one))
	assert.True(t, target.Equal(put(t, target, one, manifest)))
	assert.Equal(t, parse(t, live), takeOff(t, target, one).Live)
}

func TestTwoApps(t *testing.T) {
	before := patch.Target{Live: parse(t, configMap+"data: {a: old}")}
	first := put(t, before, one, configMap+"data: {a: new}")
	for _, rival := range []string{"data: {a: other}", "data: {a: null}", "data: null"} {
		_, err := try(t, first, two, parse(t, configMap+rival))
		assert.EqualError(t, err, "the app ns/one patches data.a to another value")
	}

	both := put(t, first, two, configMap+"data: {a: new}")
	left := takeOff(t, both, one)
	assert.Equal(t, "new", left.Live.Text("data", "a"))
	assert.Equal(t, before.Live, takeOff(t, left, two).Live)

	for name, heir := range map[string]patch.Claimant{
		"renamed":      {Holder: patch.Holder{App: two.App, Label: one.Label}},
		"relabelled":   {Holder: two.Holder, FormerLabel: one.Label},
		"record lost":  {Holder: patch.Holder{App: one.App, Label: two.Label}},
		"adopted from": {Holder: two.Holder, Givers: []string{one.App}},
	} {
		assert.Equal(t, before.Live, takeOff(t, put(t, first, heir, configMap+"data: {a: other}"), heir).Live, name)
	}

	assert.Equal(t, []patch.Claim{{App: one.App, Path: fieldpath.Path{fieldpath.Key("data"), fieldpath.Key("a")}, Whole: true}}, patch.Claims(first.Live, two))
	assert.Empty(t, patch.Claims(first.Live, one))
	assert.Equal(t, parse(t, configMap+"data: {a: new}"), stored(t, first.Forget(one)).Live)
}

func TestValuesThatAreSecretOrLargeAreInNoAnnotation(t *testing.T) {
	for kind, earlier := range map[string]string{secret: "ZWFybGllcg==", configMap: strings.Repeat("earlier", 30_000)} {
		before := patch.Target{Live: parse(t, kind+"data: {a: "+earlier+"}")}
		after := put(t, before, one, kind+"data: {a: bGF0ZXI=}")
		annotations, err := json.Marshal(after.Live.Annotations())
		require.NoError(t, err)
		assert.NotContains(t, string(annotations), earlier[:8])
		assert.NotContains(t, string(annotations), "bGF0ZXI")
		assert.Equal(t, before.Live, takeOff(t, after, one).Live)
	}
}

func TestOnlyAnObjectsOwnNoteCounts(t *testing.T) {
	live := put(t, patch.Target{Live: parse(t, configMap)}, one, configMap+"data: {a: b}").Live
	live.Map("metadata")["name"] = "copy"
	note, err := patch.Read(live)
	require.NoError(t, err)
	assert.Zero(t, note)
	assert.Zero(t, patch.Open(parse(t, secret+"data: {a: eA==}"), live))

	live.Annotations()[object.Patched] = "{"
	_, err = patch.Read(live)
	assert.ErrorContains(t, err, "is damaged")
}

func TestTheStoredFormStaysReadable(t *testing.T) {
	live := parse(t, pod+"spec: {containers: [{name: a, image: new, args: [b]}]}")
	const container = `{"key":"spec"},{"key":"containers"},{"element":"{\"name\":\"a\"}"}`
	live.Ensure("metadata", "annotations")[object.Patched] = `{"object":"Pod//x","fields":[{"path":[` + container + `,{"key":"args"}],"kind":"default","stored":["b"]},
		{"path":[` + container + `,{"key":"image"}],"holders":[{"app":"ns/one","label":"app=1"}],"wanted":"new","stored":"new","was":"old"}]}`
	note, err := patch.Read(live)
	require.NoError(t, err)
	assert.Equal(t, parse(t, pod+"spec: {containers: [{name: a, image: old}]}"), takeOff(t, patch.Target{Live: live, Note: note}, one).Live)
}
