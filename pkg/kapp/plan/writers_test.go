package plan_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
	"github.com/carvel-dev/terraform-provider-carvel/test/stored"
)

// sharedObject is an app of one object, which others write too.
type sharedObject struct {
	t      require.TestingT
	ctx    context.Context
	live   object.Object
	state  *ledger.Ledger
	ignore []bundle.Ignore
}

func (s *sharedObject) parse(text string) object.Object {
	var obj map[string]any
	require.NoError(s.t, yaml.Unmarshal([]byte(text), &obj))
	return obj
}

func (*sharedObject) Exact(gvk schema.GroupVersionKind) (object.Type, bool) {
	return object.Type{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind, Resource: "objects", Namespaced: true}, true
}

func (s *sharedObject) Preferred(kind schema.GroupKind) (object.Type, bool) {
	return s.Exact(kind.WithVersion("v1"))
}

func (s *sharedObject) observe() (plan.Spec, *plan.Snapshot) {
	spec := plan.Spec{App: record.App{Namespace: "ns", Name: "label:app=ours"}, Prior: s.state, Adopt: true, Fresh: plan.Fresh{Salt: "salt"}}
	snapshot := &plan.Snapshot{Catalog: s, Labelled: plan.Objects{}, Addressed: plan.Objects{}}
	if s.live != nil {
		t, _ := s.Exact(s.live.GVK())
		snapshot.Addressed.Add(t, s.live)
		if s.live.Labels().Has("app") {
			snapshot.Labelled.Add(t, s.live)
		}
	}
	return spec, snapshot
}

// deploy returns the new state, which Terraform does not keep if the apply goes on to fail.
func (s *sharedObject) deploy(manifest object.Object) *ledger.Ledger {
	spec, snapshot := s.observe()
	var err error
	spec.Bundle, err = bundle.Load(s.ctx, bundle.Spec{Namespace: "ns", Ignore: s.ignore, Files: []source.File{{Name: "app.yml", Data: []byte(asJSON(manifest))}}})
	require.NoError(s.t, err)
	cs, err := plan.Deploy(s.ctx, spec, snapshot)
	require.NoError(s.t, err)
	c := cs.Upserts[0]
	if c.Op != plan.Keep {
		body, err := cs.Body(s.ctx, c)
		require.NoError(s.t, err)
		s.live = stored.Write(s.t, s.live, body, object.FieldManager)
		c = cs.Written(c, s.live)
	}
	next, _ := cs.Outcome([]plan.Change{c}, nil)
	return next
}

// drift returns the paths that a refresh names.
func (s *sharedObject) drift() []string {
	spec, snapshot := s.observe()
	status, err := plan.Refresh(s.ctx, spec, snapshot)
	require.NoError(s.t, err)
	if paths, drifted := strings.CutPrefix(status.Objects[s.state.Entries[0].Key], "drifted: "); drifted {
		return strings.Split(paths, ", ")
	}
	return nil
}

func (s *sharedObject) edit(manager string, change func(object.Object)) {
	edited := s.live.Copy()
	change(edited)
	s.live = stored.Write(s.t, s.live, edited, manager)
}

func asJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// collection is a map or a list that writers add to. Each entry has a mark, by which it can be found again.
type collection struct {
	path string
	// element is the form of a list's element, and empty for a map.
	element string
	grants  bool
}

func (c collection) change(s *sharedObject, obj object.Object, mark string, add bool, position int) {
	path, err := fieldpath.Parse(c.path)
	require.NoError(s.t, err)
	key, _ := path[len(path)-1].AsKey()
	parent := object.Object(path[:len(path)-1].Get(map[string]any(obj))[0].(map[string]any))
	list, _ := parent[key].([]any)
	switch {
	case c.element == "" && add:
		parent.Ensure(key)[mark] = "eA=="
	case c.element == "":
		delete(parent.Map(key), mark)
	case add:
		parent[key] = slices.Insert(list, min(position, len(list)), s.parse("v: " + fmt.Sprintf(c.element, mark))["v"])
	case list != nil:
		parent[key] = slices.DeleteFunc(list, func(element any) bool { return strings.Contains(asJSON(element), mark) })
	}
}

const mainContainer = "spec.template.spec.containers[main]"

var sharedKinds = []struct {
	manifest    string
	collections []collection
}{
	{"{apiVersion: v1, kind: ConfigMap}", []collection{{path: "data"}, {path: "metadata.annotations"}}},
	{"{apiVersion: v1, kind: Service, spec: {selector: {a: b}}}", []collection{{path: "spec.selector"}, {path: "metadata.labels"}}},
	{"{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules: []}", []collection{{"rules", "{verbs: [%s]}", true}}},
	{"{apiVersion: example.com/v1, kind: Widget, spec: {nested: {a: b}, plain: [a], routes: [{host: a, paths: [a]}]}}", []collection{
		{path: "spec.nested"}, {path: "spec.plain", element: "%s"}, {path: "spec.routes[host=a].paths", element: "{path: %s}"},
	}},
	{"{apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {nodeSelector: {a: b}, tolerations: [{key: a}], containers: [{name: main, image: a}]}}}}", []collection{
		{path: "spec.template.spec.nodeSelector"}, {path: "spec.template.spec.tolerations", element: "{key: %s}"},
		{path: mainContainer + ".env", element: "{name: %s, value: a}"}, {mainContainer + ".volumeMounts", "{name: a, mountPath: %s}", true},
		{"spec.template.spec.containers", "{name: %s, image: a}", true},
	}},
}

var (
	ourMarks   = regexp.MustCompile(`ours-\d\d`)
	theirMarks = regexp.MustCompile(`theirs-\d\d\d`)
)

// marks finds marks in an object's content, apart from the provider's list of kept fields.
func marks(pattern *regexp.Regexp, obj object.Object) []string {
	content := obj.Content()
	delete(content.Annotations(), merge.KeptAnnotation)
	return slices.Compact(slices.Sorted(slices.Values(pattern.FindAllString(asJSON(content), -1))))
}

func TestPlanAndApplyAgreeAboutOtherWriters(t *testing.T) {
	editors := []string{"kubectl-edit", "curl", "OpenAPI-Generator", "argocd-controller"}
	managers := append([]string{"an-operator", "manager", "admissionsenforcer", object.GuestFieldManager}, editors...)
	rapid.Check(t, func(t *rapid.T) {
		kind, s := rapid.SampledFrom(sharedKinds).Draw(t, "kind"), &sharedObject{t: t, ctx: t.Context()}
		collections, positions := rapid.SampledFrom(kind.collections), rapid.IntRange(0, 3)
		drawManifest := func() object.Object {
			manifest := s.parse(kind.manifest)
			manifest["metadata"] = map[string]any{"name": "a", "namespace": "ns"}
			for i, c := range kind.collections {
				for _, n := range rapid.SliceOfDistinct(rapid.IntRange(0, 2), rapid.ID).Draw(t, c.path) {
					c.change(s, manifest, fmt.Sprintf("ours-%d%d", i, n), true, 9)
				}
			}
			return manifest
		}
		added, grants := 0, map[string]bool{}
		add := func(c collection, manager string) string {
			added++
			mark := fmt.Sprintf("theirs-%03d", added)
			s.edit(manager, func(obj object.Object) { c.change(s, obj, mark, true, positions.Draw(t, "position")) })
			return mark
		}

		manifest := drawManifest()
		var found []string
		if rapid.Bool().Draw(t, "adopted") {
			s.live = stored.Write(t, nil, manifest, "helm")
			for _, c := range rapid.SliceOfN(collections, 0, 3).Draw(t, "additions") {
				// A Role's rules are the manifest's as a whole.
				if c.path != "rules" {
					found = append(found, add(c, rapid.SampledFrom(managers).Draw(t, "manager")))
				}
			}
			if rapid.Bool().Draw(t, "the first apply fails") {
				s.deploy(manifest)
			}
		}
		s.state = s.deploy(manifest)
		require.Subset(t, marks(theirMarks, s.live), found, "adoption removed a field")

		update := func(next object.Object) *ledger.Ledger {
			before, named := s.live, s.drift()
			state := s.deploy(next)
			left := marks(theirMarks, s.live)
			require.Equal(t, marks(ourMarks, next), marks(ourMarks, s.live), "the manifest was not applied")
			require.False(t, slices.ContainsFunc(left, func(mark string) bool { return grants[mark] }), "a grant was kept")
			var shown []any
			for _, text := range named {
				path, err := fieldpath.Parse(text)
				if err != nil {
					return state // The list was cut short.
				}
				shown = append(shown, text, path.Get(map[string]any(before.Content())))
			}
			for _, mark := range marks(theirMarks, before) {
				require.True(t, slices.Contains(left, mark) || strings.Contains(asJSON(shown), mark),
					"%s was removed, but the plan named only %v:\n%s", mark, named, asJSON(before.Content()))
			}
			return state
		}
		actions := map[string]func(*rapid.T){
			"someone adds": func(t *rapid.T) {
				c, manager := collections.Draw(t, "collection"), rapid.SampledFrom(managers).Draw(t, "manager")
				clean := s.drift() == nil
				grants[add(c, manager)] = c.grants
				// The server never tracks the managers of an object that was created with no field.
				tracked := s.live.Get("metadata", "managedFields") != nil
				if c.grants || tracked && slices.Contains(editors, manager) {
					require.NotEmpty(t, s.drift())
				} else if clean {
					require.Empty(t, s.drift())
				}
			},
			"someone removes": func(t *rapid.T) {
				mark := rapid.SampledFrom(slices.Concat([]string{"none"}, marks(ourMarks, s.live), marks(theirMarks, s.live))).Draw(t, "mark")
				s.edit(rapid.SampledFrom(managers).Draw(t, "manager"), func(obj object.Object) {
					for _, c := range kind.collections {
						c.change(s, obj, mark, false, 0)
					}
				})
			},
			"a repair": func(t *rapid.T) {
				before, named := s.live.Content(), s.drift()
				s.state = update(manifest)
				require.Empty(t, s.drift())
				require.Equal(t, named == nil, assert.ObjectsAreEqual(before, s.live.Content()), "the plan named %v", named)
			},
			"an update": func(t *rapid.T) {
				manifest = drawManifest()
				s.state = update(manifest)
				require.Empty(t, s.drift())
			},
			"an update that fails, and is corrected": func(t *rapid.T) {
				update(drawManifest())
				manifest = drawManifest()
				kept := marks(theirMarks, s.live)
				s.state = update(manifest)
				require.Equal(t, kept, marks(theirMarks, s.live))
				require.Empty(t, s.drift())
			},
		}
		for _, name := range rapid.SliceOfN(rapid.SampledFrom(slices.Sorted(maps.Keys(actions))), 4, 10).Draw(t, "actions") {
			actions[name](t)
		}
	})
}

func TestOnlyTheManifestCanSkipUpdates(t *testing.T) {
	s := &sharedObject{t: t, ctx: t.Context()}
	const form = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {%s}}, data: {a: b}}"
	s.state = s.deploy(s.parse(fmt.Sprintf(form, object.UpdateStrategy+": skip")))
	s.edit("kubectl", func(obj object.Object) {
		delete(obj.Annotations(), object.UpdateStrategy)
		obj.Map("data")["added"] = "unseen"
	})
	assert.Empty(t, s.drift())

	s.state = s.deploy(s.parse(fmt.Sprintf(form, "")))
	assert.Contains(t, s.live.Map("data"), "added", "no plan has named it")
	for _, key := range []string{object.UpdateStrategy, object.RenewDuration} {
		s.edit("an-operator", func(obj object.Object) { obj.Annotations()[key] = "skip" })
	}
	assert.Len(t, s.drift(), 2)
}

func TestAnEditGoesOnceItsFieldIsNoLongerIgnored(t *testing.T) {
	ignore := bundle.Ignore{Paths: []fieldpath.Path{{fieldpath.Key("data"), fieldpath.Key("theirs")}}}
	s := &sharedObject{t: t, ctx: t.Context(), ignore: []bundle.Ignore{ignore}}
	const form = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: %s}}"
	s.state = s.deploy(s.parse(fmt.Sprintf(form, "one")))
	s.edit("kubectl", func(obj object.Object) { obj.Map("data")["theirs"] = "x" })
	s.state = s.deploy(s.parse(fmt.Sprintf(form, "two")))
	require.Contains(t, s.live.Map("data"), "theirs")

	s.ignore = nil
	s.deploy(s.parse(fmt.Sprintf(form, "two")))
	assert.NotContains(t, s.live.Map("data"), "theirs")
}
