package rules_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	ctldiff "carvel.dev/kapp/pkg/kapp/diff"
	ctlres "carvel.dev/kapp/pkg/kapp/resources"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

const isVersioned = object.Versioned + `: "", kapp.k14s.io/num-versions: "1",`

func bare(t require.TestingT, kind, namespace, name, annotations string) object.Object {
	return plantest.Parse(t, fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {namespace: %s, name: %s, annotations: {%s}}}", kind, namespace, name, annotations))
}

func consumer(t require.TestingT, namespace, name, annotations, configMap, secret string) object.Object {
	return plantest.Parse(t, fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %s, name: %s, annotations: {%s}},
  spec: {template: {spec: {volumes: [{configMap: {name: %s}}, {secret: {secretName: %s}}]}}}}`, namespace, name, annotations, configMap, secret))
}

func asVersion(manifest object.Object, number int) object.Object {
	version := manifest.Copy()
	version.Map("metadata")["name"] = fmt.Sprintf("%s-ver-%d", manifest.Name(), number)
	return version
}

func copies(objects []object.Object) (copied []object.Object, resources []ctlres.Resource) {
	for _, obj := range objects {
		obj = obj.Copy()
		copied, resources = append(copied, obj), append(resources, obj.Resource())
	}
	return copied, resources
}

// drawApp returns manifests that share names across kinds and refer to each other in any order, and versions of some.
func drawApp(t *rapid.T) (manifests, existing []object.Object) {
	names := rapid.SampledFrom([]string{"a", "b", "c"})
	kinds := rapid.SampledFrom([]string{"ConfigMap", "Secret", "Deployment"})
	byID := map[object.ID]bool{}
	for range rapid.IntRange(1, 7).Draw(t, "count") {
		kind, name := kinds.Draw(t, "named kind"), names.Draw(t, "named")
		// The versions below are copies of the manifest, so a versioned one has the layout that kapp stores.
		asWritten := fmt.Sprintf(`kapp.k14s.io/versioned-explicit-ref: "{apiVersion: v1, kind: %s, name: %s}"`, kind, name)
		asStored := fmt.Sprintf(`kapp.k14s.io/versioned-explicit-ref.x: "apiVersion: v1\nkind: %s\nname: %s\n"`, kind, name)
		annotations := rapid.SampledFrom([]string{"", asWritten, isVersioned, isVersioned + asStored, isVersioned + object.KeepOriginal + `: ""`}).Draw(t, "annotations")
		manifest := bare(t, kinds.Draw(t, "kind"), "ns", names.Draw(t, "name"), annotations)
		if manifest.Kind() == "Deployment" {
			manifest = consumer(t, "ns", manifest.Name(), annotations, names.Draw(t, "configMap"), names.Draw(t, "secret"))
		}
		if byID[manifest.ID()] {
			continue
		}
		byID[manifest.ID()], manifests = true, append(manifests, manifest)
		if !manifest.Annotations().Has(object.Versioned) {
			continue
		}
		for number := range rapid.IntRange(0, 3).Draw(t, "versions") {
			version := asVersion(manifest, number+1)
			if rapid.Bool().Draw(t, "outdated") {
				version["outdated"] = true
			}
			existing = append(existing, version)
		}
	}
	return manifests, existing
}

func TestVersionsAreThoseThatKappGivesTheWholeApp(t *testing.T) {
	r, err := rules.New(nil)
	require.NoError(t, err)
	differ := r.Differ(t.Context())
	rapid.Check(t, func(t *rapid.T) {
		manifests, existing := drawApp(t)
		want, desired := copies(manifests)
		_, live := copies(existing)
		changes, err := ctldiff.NewChangeSetWithVersionedRs(live, desired, rules.Defaults().TemplateRules(), ctldiff.ChangeSetOpts{AgainstLastApplied: true}, differ).Calculate()
		require.NoError(t, err)
		var wantStaying []object.ID
		for _, change := range changes {
			obj := object.Object(change.NewOrExistingResource().UnstructuredObject())
			if _, versioned := obj.BaseName(); versioned && change.Op() != ctldiff.ChangeOpDelete {
				wantStaying = append(wantStaying, obj.ID())
			}
		}
		for i, manifest := range manifests {
			want[i].Map("metadata")["name"] = manifest.Name()
		}

		versions, err := r.Version(manifests, existing, differ)
		require.NoError(t, err)
		assert.Equal(t, want, manifests)
		staying := slices.Collect(maps.Keys(versions.Retained))
		for id, name := range versions.Current {
			id.Name = name
			staying = append(staying, id)
		}
		assert.ElementsMatch(t, wantStaying, staying)
	})
}

func TestAReferenceTakesTheVersionOfItsOwnNamespace(t *testing.T) {
	r, err := rules.New(nil)
	require.NoError(t, err)
	var manifests []object.Object
	for _, namespace := range []string{"old", "new"} {
		manifests = append(manifests, bare(t, "ConfigMap", namespace, "config", isVersioned), consumer(t, namespace, "web", "", "config", "other"))
	}
	_, err = r.Version(manifests, []object.Object{asVersion(manifests[0], 7)}, r.Differ(t.Context()))
	require.NoError(t, err)
	assert.Equal(t, consumer(t, "old", "web", "", "config-ver-7", "other"), manifests[1])
	assert.Equal(t, consumer(t, "new", "web", "", "config-ver-1", "other"), manifests[3])
}

func TestAMalformedExplicitReferenceIsAnError(t *testing.T) {
	r, err := rules.New(nil)
	require.NoError(t, err)
	_, err = r.Version([]object.Object{
		bare(t, "ConfigMap", "ns", "config", isVersioned),
		bare(t, "Secret", "ns", "holder", `kapp.k14s.io/versioned-explicit-ref: "name: config"`),
	}, nil, r.Differ(t.Context()))
	assert.ErrorContains(t, err, "Secret/ns/holder: Expected versioned explicit reference")
}
