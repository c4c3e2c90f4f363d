package merge_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/stored"
)

// Each of these takes the fields that a case varies.
const (
	configMap   = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {%s}}"
	annotations = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {%s}}}"
	service     = "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {%s}}"
	role        = "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: a}, rules: [%s]}"
	policy      = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: a}, spec: {%s}}"
	webhooks    = "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: a}, webhooks: [%s]}"
	widget      = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}, %s}"
	application = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, %s}"
	rollout     = "{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: a}, %s}"
	workload    = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {%s}}"
	pod         = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {spec: {%s}}}}"
	container   = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {spec: {containers: [{name: main, %s}]}}}}"

	operator  = "an-operator"
	admission = "(admission)"
)

// deployed is an object with what the provider remembers of its last update.
type deployed struct {
	t                        *testing.T
	form                     string
	manifest, observed, live object.Object
}

func (d *deployed) parse(fields string) object.Object { return parse(d.t, fmt.Sprintf(d.form, fields)) }

func (d *deployed) write(manager, fields string) {
	next := stored.Write(d.t, d.live, d.parse(fields), manager)
	if manager == admission {
		next.Map("metadata")["managedFields"] = d.live.Get("metadata", "managedFields")
	}
	d.live = next
}

func (d *deployed) target(manifest object.Object) object.Object {
	in := merge.Input{Manifest: manifest, Live: d.live, Previous: d.manifest, Observed: d.observed}
	if d.manifest == nil {
		in.Observed, in.Adopting = d.live.Content(), true
	}
	before := d.live.Copy()
	merged := target(d.t.Context(), d.t, in)
	require.Equal(d.t, before, d.live, "the live object has changed")
	return merged
}

func (d *deployed) deploy(fields string) {
	manifest := d.parse(fields)
	sent := manifest
	if d.live != nil {
		sent = d.target(manifest)
	}
	d.live = stored.Write(d.t, d.live, sent, object.FieldManager)
	d.manifest, d.observed = manifest, d.live.Content()
}

func (d *deployed) drift() string {
	var paths []string
	for _, path := range merge.Drift(merge.Comparison{Target: d.target(d.manifest).Content(), Live: d.live.Content(), Observed: d.observed, Managed: d.live}) {
		paths = append(paths, strings.TrimPrefix(strings.TrimPrefix(path.String(), "spec.template.spec."), "containers[main]."))
	}
	return strings.Join(paths, ", ")
}

// settles deploys a manifest twice, as the first update can change who manages what it keeps.
func (d *deployed) settles(manifest, want string) {
	for range 2 {
		d.deploy(manifest)
		assert.Empty(d.t, d.drift())
		got := d.live.Copy()
		delete(got.Annotations(), merge.KeptAnnotation)
		wanted := stored.Write(d.t, nil, d.parse(want), "test")
		assert.Equal(d.t, wanted.Content(), got.Content())
		assert.Equal(d.t, wanted["status"], got["status"])
	}
}

func TestAnEditIsKeptOrNamedAndRepaired(t *testing.T) {
	// With no drift the result is by default the edited object, and with drift the manifest.
	for name, c := range map[string]struct{ form, manifest, manager, edited, drift, next, want string }{
		"a script's key":           {form: configMap, manifest: "a: x", manager: "curl", edited: "a: x, b: x", drift: "data.b"},
		"a library's key":          {form: configMap, manifest: "a: x", manager: "python-requests", edited: "a: x, b: x", drift: "data.b"},
		"a console's key":          {form: configMap, manifest: "a: x", manager: "Mozilla", edited: "a: x, b: x", drift: "data.b"},
		"a key from Windows":       {form: configMap, manifest: "a: x", manager: "kubectl.exe", edited: "a: x, b: x", drift: "data.b"},
		"a controller's key":       {form: configMap, manifest: "a: x", manager: "dashboard-operator", edited: "a: x, b: x"},
		"Rancher's own annotation": {form: annotations, manager: "rancher", edited: "field.cattle.io/publicEndpoints: x"},
		"another through Rancher":  {form: annotations, manager: "rancher", edited: "note: x", drift: "metadata.annotations.note"},
		"kapp's annotation": {
			form: annotations, manager: operator, edited: "kapp.k14s.io/update-strategy: always-replace", drift: `metadata.annotations["kapp.k14s.io/update-strategy"]`,
		},
		"another's list of kept fields": {
			form: annotations, manager: "curl", edited: `a: x, terraform.carvel.dev/kept: metadata.annotations.a`,
			drift: `metadata.annotations.a, metadata.annotations["terraform.carvel.dev/kept"]`,
		},
		"Argo CD on its own kind": {form: application, manifest: "spec: {a: x}", manager: "argocd-application-controller", edited: "spec: {a: x}, operation: {sync: x}"},
		"Argo CD on another kind": {form: rollout, manifest: "spec: {a: x}", manager: "argocd-application-controller", edited: "spec: {a: x, b: x}", drift: "spec.b"},
		"a status, whoever wrote it": {
			form: widget, manifest: "spec: {a: x}, status: {phase: New}", manager: "curl", edited: "spec: {a: x}, status: {phase: Done}",
		},

		"a container":       {form: pod, manifest: "containers: [{name: a}]", manager: operator, edited: "containers: [{name: b}, {name: a}]", drift: "containers[b]"},
		"an init container": {form: pod, manager: operator, edited: "initContainers: [{name: b}]", drift: "initContainers"},
		"a volume":          {form: pod, manager: operator, edited: "volumes: [{name: v, hostPath: {path: /}}]", drift: "volumes"},
		"a host setting":    {form: pod, manager: operator, edited: "hostNetwork: true", drift: "hostNetwork"},
		"a service account": {form: pod, manager: operator, edited: "serviceAccountName: admin", drift: "serviceAccount, serviceAccountName"},
		"a user":            {form: pod, manager: operator, edited: "securityContext: {runAsUser: 0}", drift: "securityContext.runAsUser"},
		"an argument":       {form: container, manifest: "args: [a]", manager: operator, edited: "args: [a, b]", drift: "args"},
		"an empty command":  {form: container, manifest: "command: []", manager: operator, edited: "command: [sh]", drift: "command"},
		"a probe's command": {form: container, manager: operator, edited: "livenessProbe: {exec: {command: [sh]}}", drift: "livenessProbe"},
		"a Secret's value":  {form: container, manager: operator, edited: "env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}]", drift: "env"},
		"a plain variable":  {form: container, manifest: "env: [{name: A}]", manager: operator, edited: "env: [{name: B, value: x}, {name: A}]"},
		"a limit":           {form: container, manager: operator, edited: "resources: {limits: {cpu: '1'}}"},
		"a rule":            {form: role, manifest: "{verbs: [get]}", manager: operator, edited: "{verbs: [get]}, {verbs: ['*']}", drift: "rules"},
		"a verb":            {form: role, manifest: "{verbs: [get]}", manager: operator, edited: "{verbs: [get, list]}", drift: "rules[0].verbs"},
		"a Service's type":  {form: service, manifest: "selector: {a: x}", manager: operator, edited: "selector: {a: x}, type: NodePort", drift: "spec.type"},
		"a way in":          {form: policy, manifest: "ingress: []", manager: operator, edited: "ingress: [{}]", drift: "spec.ingress"},
		"a container admitted at another's write": {
			form: pod, manifest: "containers: [{name: a}]", manager: admission, edited: "containers: [{name: a}, {name: b}]", drift: "containers[b]",
		},
		"a default from a newer server": {form: widget, manifest: "spec: {a: {b: x}}", manager: admission, edited: "spec: {a: {b: x, c: x}}"},

		"a key of an atomic map": {
			form: service, manifest: "selector: {a: x}", manager: operator, edited: "selector: {a: x, hash: x}", next: "selector: {b: x}", want: "selector: {b: x, hash: x}",
		},
		"an editor's key there": {form: service, manifest: "selector: {a: x}", manager: "k9s", edited: "selector: {a: x, b: x}", drift: "spec.selector.b"},
		"an element of an atomic list": {
			form: widget, manifest: "spec: {l: [{a: x}]}", manager: operator, edited: "spec: {l: [{b: x}, {a: x}]}", next: "spec: {l: [{c: x}]}", want: "spec: {l: [{b: x}, {c: x}]}",
		},
		"an edited element is no addition": {form: widget, manifest: "spec: {l: [{a: x}]}", manager: operator, edited: "spec: {l: [{a: z}]}", drift: "spec.l[0].a"},
		"an element of a list within one": {
			form: widget, manifest: "spec: {l: [{host: a, paths: [p]}]}", manager: operator, edited: "spec: {l: [{host: a, paths: [acme, p]}]}",
			next: "spec: {l: [{host: a, paths: [q]}]}", want: "spec: {l: [{host: a, paths: [acme, q]}]}",
		},
		"a field goes with its element": {
			form: widget, manifest: "spec: {l: [{host: a}]}", manager: operator, edited: "spec: {l: [{host: a, b: x}]}", next: "spec: {l: [{host: b}]}", want: "spec: {l: [{host: b}]}",
		},
		"a list that the manifest sets later": {
			form: pod, manager: operator, edited: "tolerations: [{key: a}]", next: "tolerations: [{key: b}]", want: "tolerations: [{key: a}, {key: b}]",
		},
		"a variable outlives the manifest's": {
			form: container, manifest: "env: [{name: A}]", manager: operator, edited: "env: [{name: A}, {name: B}]", next: " ", want: "env: [{name: B}]",
		},
		"a port of the same number": {
			form: container, manifest: "ports: [{containerPort: 53}]", manager: operator, edited: "ports: [{containerPort: 53, protocol: UDP}, {containerPort: 53}]",
		},
		"a bundle follows its webhook": {
			form: webhooks, manifest: "{name: a, clientConfig: {url: a}}, {name: b, clientConfig: {url: b}}", manager: "curl",
			edited: "{name: a, clientConfig: {url: a, caBundle: YQ==}}, {name: b, clientConfig: {url: b, caBundle: Yg==}}",
			next:   "{name: b, clientConfig: {url: b}}, {name: c, clientConfig: {url: c}}", want: "{name: b, clientConfig: {url: b, caBundle: Yg==}}, {name: c, clientConfig: {url: c}}",
		},
		"a filled placeholder in an atomic list": {
			form: widget, manifest: "spec: {l: [{name: a, ca: ''}]}", manager: operator, edited: "spec: {l: [{name: a, ca: x}]}",
			next: "spec: {l: [{name: a, ca: '', b: x}]}", want: "spec: {l: [{name: a, ca: x, b: x}]}",
		},
		"a value that the manifest empties": {form: configMap, manifest: "a: x", manager: operator, edited: "a: z", drift: "data.a", next: "a: ''"},
		"a list that the manifest empties":  {form: widget, manifest: "spec: {l: [a]}", manager: operator, edited: "spec: {l: [a, b]}", next: "spec: {l: []}", want: "spec: {l: []}"},
	} {
		t.Run(name, func(t *testing.T) {
			d := &deployed{t: t, form: c.form}
			d.deploy(c.manifest)
			d.write(c.manager, c.edited)
			assert.Equal(t, c.drift, d.drift())
			next, want := cmp.Or(c.next, c.manifest), cmp.Or(c.want, c.edited)
			if c.drift != "" {
				want = next
			}
			d.settles(next, want)
		})
	}
}

func TestAdoptionKeepsAllThatCanStandBesideTheManifest(t *testing.T) {
	for name, c := range map[string]struct{ form, found, manifest, want string }{
		"a key":                  {configMap, "a: old, b: x", "a: new", "a: new, b: x"},
		"an emptied value":       {configMap, "a: old", "a: ''", "a: ''"},
		"another tool's claim":   {annotations, "meta.helm.sh/release-name: x, note: x", "", "note: x"},
		"kapp's annotations":     {annotations, "kapp.k14s.io/update-strategy: skip, kapp.k14s.io/delete-strategy: orphan", "", "kapp.k14s.io/delete-strategy: orphan"},
		"a container":            {pod, "containers: [{name: b}, {name: a}], hostPID: true", "containers: [{name: a}]", "containers: [{name: b}, {name: a}], hostPID: true"},
		"a toleration":           {pod, "tolerations: [{key: a}, {key: b}]", "tolerations: [{key: a}]", "tolerations: [{key: a}, {key: b}]"},
		"other tolerations":      {pod, "tolerations: [{key: b}]", "tolerations: [{key: a}]", "tolerations: [{key: a}]"},
		"a selector's key":       {service, "selector: {a: old, b: x, kapp.k14s.io/app: '1'}", "selector: {a: new}", "selector: {a: new, b: x}"},
		"arguments are one":      {container, "args: [a, b]", "args: [a]", "args: [a]"},
		"rules are one":          {role, "{verbs: [get]}, {verbs: ['*']}", "{verbs: [get]}", "{verbs: [get]}"},
		"a volume's source":      {pod, "volumes: [{name: v, emptyDir: {}}]", "volumes: [{name: v, secret: {secretName: s}}]", "volumes: [{name: v, secret: {secretName: s}}]"},
		"a variable's source":    {container, "env: [{name: A, valueFrom: {fieldRef: {fieldPath: x}}}]", "env: [{name: A, value: x}]", "env: [{name: A, value: x}]"},
		"a probe's handler":      {container, "startupProbe: {tcpSocket: {port: 1}, periodSeconds: 2}", "startupProbe: {grpc: {port: 1}}", "startupProbe: {grpc: {port: 1}, periodSeconds: 2}"},
		"a strategy's settings":  {workload, "", "strategy: {type: Recreate}", "strategy: {type: Recreate}"},
		"a strategy's type":      {workload, "strategy: {type: Recreate}", "strategy: {rollingUpdate: {maxSurge: 1}}", "strategy: {rollingUpdate: {maxSurge: 1}}"},
		"a port's name":          {service, "ports: [{name: a, port: 1}, {name: b, port: 2}]", "ports: [{name: a, port: 3}]", "ports: [{name: a, port: 3}, {name: b, port: 2}]"},
		"a derived policy type":  {policy, "policyTypes: [Ingress]", "egress: [{}]", "egress: [{}]"},
		"a custom kind's status": {widget, "spec: {a: x}, status: {phase: Done}", "spec: {b: x}", "spec: {a: x, b: x}, status: {phase: Done}"},
	} {
		for _, manager := range []string{"helm", "kapp"} {
			t.Run(name+" from "+manager, func(t *testing.T) {
				d := &deployed{t: t, form: c.form}
				d.write(manager, c.found)
				d.settles(c.manifest, c.want)
			})
		}
	}
}

func TestAnAdoptedFieldIsTheManifestsOnceItSetsIt(t *testing.T) {
	d := &deployed{t: t, form: configMap}
	d.write("helm", "a: x, b: x")
	d.settles("a: x", "a: x, b: x")
	d.settles("a: x, b: x", "a: x, b: x")
	d.settles("a: x", "a: x")
	assert.NotContains(t, d.live.Annotations(), merge.KeptAnnotation)
}

func TestAListThatTheManifestBeginsToSetReplacesAnAdoptedOne(t *testing.T) {
	d := &deployed{t: t, form: widget}
	d.write("helm", "spec: {metrics: [{cpu: 80}]}")
	d.settles("spec: {}", "spec: {metrics: [{cpu: 80}]}")
	d.settles("spec: {metrics: [{cpu: 50}]}", "spec: {metrics: [{cpu: 50}]}")
}

func TestWhatAdmissionAddedAtCreationIsKept(t *testing.T) {
	const admitted = "containers: [{name: main}, {name: proxy}], nodeSelector: {a: %[1]s, pool: x}, tolerations: [{key: %[1]s}, {key: pool}]"
	const manifest = "containers: [{name: main}], nodeSelector: {a: %[1]s}, tolerations: [{key: %[1]s}]"
	d := &deployed{t: t, form: pod}
	d.deploy(fmt.Sprintf(manifest, "one"))
	d.write(admission, fmt.Sprintf(admitted, "one"))
	d.observed = d.live.Content()
	d.settles(fmt.Sprintf(manifest, "two"), fmt.Sprintf(admitted, "two"))
}

func TestAChangeToAnAdoptedGrantIsDrift(t *testing.T) {
	const mounting = "containers: [{name: main, volumeMounts: [{name: v, mountPath: /v}]}], volumes: [{name: v, hostPath: {path: %s}}]"
	d := &deployed{t: t, form: pod}
	d.write("helm", fmt.Sprintf(mounting, "/tmp"))
	d.deploy("containers: [{name: main}]")
	kept := d.live.Annotations()

	d.write(operator, fmt.Sprintf(mounting, "/"))
	d.live.Map("metadata")["annotations"] = map[string]any(kept)
	assert.Equal(t, "volumes", d.drift())
	d.settles("containers: [{name: main}]", "containers: [{name: main}]")
}

func TestAGuestTakesAwayOnlyWhatItSet(t *testing.T) {
	d := &deployed{t: t, form: pod}
	d.write("helm", "containers: [{name: main, image: a, env: [{name: A}]}]")
	original := d.live.Content()
	for _, fields := range []string{"containers: [{name: main, env: [{name: B}]}, {name: extra}], nodeSelector: {a: x}", ""} {
		manifest := d.parse(fields)
		sent := target(t.Context(), t, merge.Input{Manifest: manifest, Live: d.live, Previous: d.manifest, Guest: true})
		d.live, d.manifest = stored.Write(t, d.live, sent, object.GuestFieldManager), manifest
		assert.True(t, merge.Covers(map[string]any(d.live), map[string]any(manifest)))
	}
	assert.Equal(t, original, d.live.Content())
}
