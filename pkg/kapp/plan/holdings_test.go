package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestHoldingsKeepAContainerFromBeingPruned(t *testing.T) {
	team, own := namespace("team"), in("team", configMap("own", ""))
	others := func(manifest string) func(*plantest.Cluster) {
		return func(c *plantest.Cluster) { c.Create(kubectl, manifest) }
	}
	child := func(manifest string) func(*plantest.Cluster) {
		return func(c *plantest.Cluster) {
			c.Create(operator, ownedBy(in("team", manifest), c.Get("ConfigMap/team/own")))
		}
	}
	for name, tc := range map[string]struct {
		before, after []string
		meanwhile     func(*plantest.Cluster)
		force         bool
		// holds is empty if the container, the first manifest, is deleted.
		holds string
	}{
		"what goes with it":         {before: []string{team, own}},
		"a child of that":           {before: []string{team, own}, meanwhile: child(secret("child", ""))},
		"a claim that is its child": {before: []string{team, own}, meanwhile: child(claim("data")), holds: "PersistentVolumeClaim/team/data"},
		"what stays in the app":     {before: []string{team, own}, after: []string{own}, holds: "ConfigMap/team/own"},
		"a claim that left the app": {before: []string{team, in("team", claim("data"))}, holds: "PersistentVolumeClaim/team/data"},
		"what is marked to be kept": {before: []string{team, annotated(own, object.HelmPolicy, "keep")}, holds: "ConfigMap/team/own"},
		"the app's record":          {before: []string{namespace("ns")}, holds: "the app's record"},
		"another app's object":      {before: []string{team}, meanwhile: func(c *plantest.Cluster) { c.App("b", own).Apply() }, holds: "ConfigMap/team/own"},
		"others', with consent":     {before: []string{team}, meanwhile: others(own), force: true},
		"a CRD's own objects":       {before: []string{widgetCRD(""), widget("w", "")}},
		"others' under a CRD":       {before: []string{widgetCRD("")}, meanwhile: others(widget("w", "")), holds: "Widget/w"},
	} {
		t.Run(name, func(t *testing.T) {
			c := plantest.NewCluster(t)
			a := c.App("a", tc.before...).Apply()
			if tc.meanwhile != nil {
				tc.meanwhile(c)
			}
			a.ForceDestroy = tc.force
			a.Manifests(tc.after...).Apply()
			key := plantest.Parse(t, tc.before[0]).ID().String()
			assert.Equal(t, tc.holds != "", c.Get(key) != nil)
			assert.Contains(t, a.Left[key], tc.holds)
		})
	}
}

func TestHoldingsThatAreInDoubtKeepANamespace(t *testing.T) {
	owned := func(uid, owner string) object.Object {
		return plantest.Parse(t, withMetadata(configMap(uid, ""), "uid: "+uid+", ownerReferences: [{uid: "+owner+"}]"))
	}
	first, second := owned("first", "second"), owned("second", "first")
	for name, tc := range map[string]struct {
		held  plan.Holdings
		stays bool
	}{
		"a kind that cannot be listed": {plan.Holdings{Unknown: "its secrets cannot be listed"}, true},
		"an owner that cannot be read": {plan.Holdings{Objects: []object.Object{first}}, true},
		"owners in a cycle":            {plan.Holdings{Objects: []object.Object{first}, Owners: map[string]object.Object{"first": first, "second": second}}, true},
		"another app wants it":         {plan.Holdings{WantedBy: "ns/b"}, true},
		"an owner that is gone":        {plan.Holdings{Objects: []object.Object{first}, Owners: map[string]object.Object{"second": nil}}, false},
	} {
		t.Run(name, func(t *testing.T) {
			cs := planOf(t, plantest.NewCluster(t).App("a", namespace("team")).Apply().Manifests())
			assert.Equal(t, tc.stays, cs.Spare(cs.Removals[0], tc.held) != "")
		})
	}
}

func TestClaimsThatCannotBeListedKeepWhatAnOperatorRuns(t *testing.T) {
	for manifest, stays := range map[string]bool{widget("db", ""): true, configMap("settings", ""): false} {
		cs := planOf(t, plantest.NewCluster(t).App("a", widgetCRD(""), manifest).Apply().Manifests(widgetCRD("")))
		assert.Equal(t, stays, cs.Spare(cs.Removals[0], plan.Holdings{ClaimsHidden: true}) != "", manifest)
	}
}
