package merge_test

import (
	"context"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func parse(t require.TestingT, text string) object.Object {
	var obj map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(text), &obj))
	return obj
}

func target(ctx context.Context, t require.TestingT, in merge.Input) object.Object {
	defaults, err := rules.New(nil)
	require.NoError(t, err)
	in.Rebase = defaults.Rebase(ctx)
	merged, err := merge.Target(in)
	require.NoError(t, err)
	return merged
}

// own notes in managedFields that the manager wrote these fields.
func own(live object.Object, manager string, fields map[string]any) {
	entries, _ := live.Get("metadata", "managedFields").([]any)
	live.Map("metadata")["managedFields"] = append(entries, map[string]any{"manager": manager, "fieldsV1": fields})
}

func TestTargetFollowsTheManifestAndKeepsWhatControllersAdded(t *testing.T) {
	entries := rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "c", "d", "e"}), rapid.SampledFrom([]any{"x", "y"}))
	places := rapid.SampledFrom([][]string{{"metadata", "labels"}, {"metadata", "annotations"}, {"spec"}, {"spec", "nested"}})
	rapid.Check(t, func(t *rapid.T) {
		place := places.Draw(t, "place")
		widget := func(values map[string]any) object.Object {
			obj := parse(t, "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}")
			obj.Ensure(place...)["constant"] = "x"
			maps.Copy(obj.Ensure(place...), values)
			return obj
		}
		previous, manifest := widget(entries.Draw(t, "previous")), widget(entries.Draw(t, "manifest"))
		live, want := previous.Copy(), manifest.Copy()
		write := func(manager string, values map[string]any) {
			for key, value := range values {
				if manager != object.FieldManager && live.Map(place...).Has(key) {
					continue
				}
				live.Map(place...)[key] = value
				owned := object.Object{}
				at := owned
				for _, name := range place {
					at = at.Ensure("f:" + name)
				}
				at.Ensure("f:" + key)
				own(live, manager, owned)
				if manager == "an-operator" && !want.Map(place...).Has(key) {
					want.Map(place...)[key] = value
				}
			}
		}
		write(object.FieldManager, previous.Map(place...))
		write("an-operator", entries.Draw(t, "by a controller"))
		write("kubectl-edit", entries.Draw(t, "by hand"))

		in := merge.Input{Manifest: manifest.Copy(), Live: live.Copy(), Previous: previous.Copy()}
		merged := target(t.Context(), t, in)
		require.Equal(t, want.Content(), merged.Content())
		require.Equal(t, merge.Input{Manifest: manifest, Live: live, Previous: previous}, in, "the input has changed")

		stored := merged.Copy()
		stored.Map("metadata")["managedFields"] = live.Get("metadata", "managedFields")
		again := target(t.Context(), t, merge.Input{Manifest: manifest, Live: stored, Previous: manifest})
		require.Equal(t, merged.Content(), again.Content(), "a second merge changes something")
		require.Empty(t, merge.Drift(merge.Comparison{Target: again.Content(), Live: stored.Content(), Managed: stored}))
	})
}

func TestTargetWeighsAnotherWritersChange(t *testing.T) {
	const (
		secret     = "apiVersion: v1, kind: Secret, "
		deployment = "apiVersion: apps/v1, kind: Deployment, "
		sidecar    = `f:spec: {f:containers: {'k:{"name":"proxy"}': {.: {}, f:name: {}}}}`
	)
	for name, c := range map[string]struct{ kind, manifest, live, manager, fields, want string }{
		"a Secret's key stays, whoever added it": {
			secret, "data: {a: eA==}", "data: {a: eA==, b: eQ==}", "kubectl-edit", "f:data: {f:b: {}}", "data: {a: eA==, b: eQ==}",
		},
		"an empty value holds a controller's place": {
			secret, "data: {a: ''}", "data: {a: eA==}", "an-operator", "f:data: {f:a: {}}", "data: {a: eA==}",
		},
		"scaling stays where the manifest sets no replicas": {
			deployment, "spec: {paused: false}", "spec: {replicas: 3}", "kubectl", "f:spec: {f:replicas: {}}", "spec: {paused: false, replicas: 3}",
		},
		"scaling is undone where it does": {
			deployment, "spec: {replicas: 1}", "spec: {replicas: 3}", "kubectl", "f:spec: {f:replicas: {}}", "spec: {replicas: 1}",
		},
		"a controller's list element keeps its position": {
			deployment, "spec: {containers: [{name: main}]}", "spec: {containers: [{name: proxy}, {name: main}]}", "an-injector", sidecar,
			"spec: {containers: [{name: proxy}, {name: main}]}",
		},
		"a list element added by hand goes": {
			deployment, "spec: {containers: [{name: main}]}", "spec: {containers: [{name: proxy}, {name: main}]}", "k9s", sidecar,
			"spec: {containers: [{name: main}]}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			with := func(fields string) object.Object {
				return parse(t, "{"+c.kind+"metadata: {name: a}, "+fields+"}")
			}
			live := with(c.live)
			own(live, c.manager, parse(t, "{"+c.fields+"}"))
			merged := target(t.Context(), t, merge.Input{Manifest: with(c.manifest), Live: live, Previous: with(c.manifest)})
			assert.Equal(t, with(c.want), merged.Content())
		})
	}
}

func TestCoversAllowsDefaultsAndDroppedZeroes(t *testing.T) {
	whole := map[string]any(parse(t, "{a: 1, list: [{name: first, b: 2}, {name: second}]}"))
	for part, want := range map[string]bool{
		"{a: 1, list: [{name: second}]}":   true,
		"{zero: 0, flag: false, text: ''}": true,
		"{a: 0}":                           false,
		"{b: 1}":                           false,
		"{list: [{name: second, b: 2}]}":   false,
	} {
		assert.Equal(t, want, merge.Covers(whole, map[string]any(parse(t, part))), part)
	}
}
