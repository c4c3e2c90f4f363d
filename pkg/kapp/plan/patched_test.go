package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/patch"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

// patchWeb writes a patch of the Deployment web with its note, and returns the digests of its fields.
func patchWeb(t *testing.T, c *plantest.Cluster, manager, spec string) (digests []string) {
	t.Helper()
	target := patch.Target{Live: c.Get("Deployment/web")}
	var err error
	target.Note, err = patch.Read(target.Live)
	require.NoError(t, err)
	wanted, err := target.Wanted(plantest.Parse(t, "{spec: {"+spec+"}}"))
	require.NoError(t, err)
	target, err = target.Apply(patch.Claimant{Holder: patch.Holder{App: "ns/tuning", Label: "app=tuning"}}, wanted)
	require.NoError(t, err)
	body, _ := target.Noted(patch.Hiding{})
	c.Put(manager, body)
	for _, f := range wanted {
		digests = append(digests, record.FieldDigest(body.ID(), f.Path.Fields()))
	}
	return digests
}

func recordPatches(c *plantest.Cluster, digests []string) {
	r := record.New(plantest.Namespace, "tuning", object.Label{Key: "app", Value: "tuning"}, false)
	r.AddPatches(nil, digests)
	c.Put(object.FieldManager, r.ConfigMap())
}

func inContainer(fields string) string {
	return "template: {spec: {containers: [{name: main, " + fields + "}]}}"
}

func TestAnOwnerLeavesOnlyTruePatchesAlone(t *testing.T) {
	web := workload("Deployment", "web", "replicas: 1,", `image: one, securityContext: {runAsNonRoot: true},
  env: [{name: A, value: a}, {name: S, valueFrom: {secretKeyRef: {name: s, key: k}}}],`)
	for name, tc := range map[string]struct {
		spec    string
		guarded bool
		// overrides is the manifest's field that the patch changes.
		overrides string
	}{
		"a value":            {spec: "replicas: 3", overrides: "spec.replicas"},
		"a variable":         {spec: inContainer("env: [{name: A, value: b}]"), overrides: "env[A].value"},
		"a new variable":     {spec: inContainer("env: [{name: B, value: b}]")},
		"a removed variable": {spec: inContainer("env: [{name: A, $patch: delete}]"), overrides: "env[A]"},
		"an image":           {spec: inContainer("image: two"), guarded: true},
		"arguments":          {spec: inContainer("args: [x]"), guarded: true},
		"a privilege":        {spec: inContainer("securityContext: {privileged: true}"), guarded: true},
		"a removed limit":    {spec: inContainer("securityContext: null"), guarded: true},
		"another Secret":     {spec: inContainer("env: [{name: S, valueFrom: {secretKeyRef: {name: admin}}}]"), guarded: true},
		"a container":        {spec: "template: {spec: {containers: [{name: side, image: two}]}}", guarded: true},
	} {
		for _, recorded := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, recorded %t", name, recorded), func(t *testing.T) {
				c := plantest.NewCluster(t)
				a := c.App("a", web).Apply()
				before := c.Get("Deployment/web")["spec"]
				if digests := patchWeb(t, c, kubectl, tc.spec); recorded {
					recordPatches(c, digests)
				}
				patched := c.Get("Deployment/web")["spec"]
				if recorded && !tc.guarded {
					requireSettled(t, a)
					a.Manifests(annotated(web, "changed", "yes")).Apply()
					if warnings := a.Refresh().Warnings; tc.overrides == "" {
						assert.Empty(t, warnings)
					} else {
						assert.Contains(t, fmt.Sprint(warnings), tc.overrides+"}")
					}
					assert.Equal(t, patched, c.Get("Deployment/web")["spec"])
					return
				}
				assert.Contains(t, a.Refresh().Objects["Deployment/web"], "drifted: spec.")
				assert.Contains(t, fmt.Sprint(planOf(t, a).Warnings), "ignore_fields Deployment/web: spec.")
				requireSettled(t, a.Apply())
				assert.Equal(t, before, c.Get("Deployment/web")["spec"])
			})
		}
	}
}

func TestAPatchHidesNoOtherField(t *testing.T) {
	c := plantest.NewCluster(t)
	a := c.App("a", workload("Deployment", "web", "replicas: 1,", "image: one,")).Apply()
	const variable = "env: [{name: B, value: b}]"
	recordPatches(c, patchWeb(t, c, object.GuestFieldManager, inContainer(variable)))
	requireSettled(t, a)

	patchWeb(t, c, kubectl, "replicas: 0, "+inContainer(variable))
	c.Edit(kubectl, "Deployment/web", func(web object.Object) {
		added := web.PodTemplate().Maps("spec", "containers")[0].Maps("env")[0]
		added["valueFrom"] = map[string]any{"secretKeyRef": map[string]any{"name": "admin", "key": "token"}}
	})
	drift := a.Refresh().Objects["Deployment/web"]
	assert.True(t, strings.HasPrefix(drift, "drifted: spec.replicas, spec.template.spec.containers[main].env"), drift)
}

func TestIgnoredFieldsAreLeftToAnyPatch(t *testing.T) {
	c := plantest.NewCluster(t)
	a := c.App("a", workload("Deployment", "web", "replicas: 1,", "image: one,"))
	a.Bundle.Items[0].Ignored = []fieldpath.Path{fieldpath.Keys("spec", "replicas"), fieldpath.Keys("spec", "template", "spec", "containers")}
	a.Apply()
	recordPatches(c, patchWeb(t, c, object.GuestFieldManager, "replicas: 3, "+inContainer("image: two, args: [x]")))
	requireSettled(t, a)
	assert.Empty(t, a.Refresh().Warnings)
}
