package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestOwnershipOfAnObjectThatExists(t *testing.T) {
	x := configMap("x", "k: v")
	byKubectl := func(c *plantest.Cluster) { c.Create(kubectl, x) }
	byHelm := func(c *plantest.Cluster) { c.Create("helm", annotated(x, "meta.helm.sh/release-name", "web")) }
	byController := func(c *plantest.Cluster) { c.Create(operator, ownedBy(x, c.Create(kubectl, secret("parent", "")))) }
	byApp := func(name string) func(*plantest.Cluster) {
		return func(c *plantest.Cluster) { c.App(name, x).Apply() }
	}
	elsewhere := func(c *plantest.Cluster) {
		giver := c.App("giver", x)
		giver.App.Namespace = "other"
		giver.Apply()
	}
	recordless := func(c *plantest.Cluster) { c.App("giver", x).Apply(); c.Delete(c.Get("ConfigMap/giver")) }
	leftBy := func(name string) func(*plantest.Cluster) {
		return func(c *plantest.Cluster) {
			require.NoError(t, c.App(name, annotated(x, object.DeleteStrategy, "orphan")).Apply().Destroy())
		}
	}
	for name, tc := range map[string]struct {
		made        func(*plantest.Cluster)
		adopt       bool
		from, flags []string
		// refused is empty if the object is taken.
		refused string
	}{
		"kubectl's":                        {made: byKubectl, refused: "kubectl-edit; set adopt = true"},
		"kubectl's, meant to be patched":   {made: byKubectl, refused: "annotate the manifest " + object.Patch},
		"an app's, meant to be patched":    {made: byApp("giver"), refused: "annotate the manifest " + object.Patch},
		"kubectl's, with adopt":            {made: byKubectl, adopt: true},
		"kubectl's, with adopt_from":       {made: byKubectl, from: []string{"giver"}, refused: "set adopt = true"},
		"Helm's":                           {made: byHelm, refused: "the Helm release"},
		"a controller's":                   {made: byController, refused: "it belongs to Secret/parent"},
		"an app's":                         {made: byApp("giver"), refused: `adopt_from = ["giver"]`},
		"an app's, with adopt":             {made: byApp("giver"), adopt: true, refused: `adopt_from = ["giver"]`},
		"an app's, with adopt_from":        {made: byApp("giver"), from: []string{"giver"}},
		"an app's that is not named":       {made: byApp("third"), from: []string{"giver"}, refused: `adopt_from = ["third"]`},
		"an app's, with kapp's flag":       {made: byApp("giver"), flags: []string{"--dangerous-ownership-override-allowed-apps=giver"}},
		"a labelled app's":                 {made: byApp("label:part=one"), from: []string{"label:part=one"}},
		"a labelled app's, with adopt":     {made: byApp("label:part=one"), adopt: true, refused: `adopt_from = ["label:part=one"]`},
		"a namesake's in another place":    {made: elsewhere, from: []string{"giver"}, refused: `adopt_from = ["other/giver"]`},
		"an app's in another namespace":    {made: elsewhere, from: []string{"other/giver"}},
		"a vanished app's":                 {made: recordless, refused: "whose record was not found; set adopt = true"},
		"a vanished app's, with adopt":     {made: recordless, adopt: true},
		"left by this app":                 {made: leftBy("a")},
		"left by another":                  {made: leftBy("giver"), refused: `left it behind; add adopt_from = ["giver"]`},
		"left by another, with adopt_from": {made: leftBy("giver"), from: []string{"giver"}},
	} {
		t.Run(name, func(t *testing.T) {
			c := plantest.NewCluster(t)
			tc.made(c)
			before := uids(c)
			a := c.App("a").Flags(tc.flags...).Manifests(x).TakesFrom(tc.from...)
			a.Adopt = tc.adopt
			if tc.refused != "" {
				assert.Contains(t, refusal(t, a.Deploy()), tc.refused)
				return
			}
			requireSettled(t, a.Apply())
			assert.Equal(t, before, uids(c))
			assert.True(t, a.Prior.Label.On(c.Get("ConfigMap/x").Labels()))
		})
	}
}

func TestOwnershipIsNotTakenFromAnAppThatIsHidden(t *testing.T) {
	c := plantest.NewCluster(t)
	c.App("giver", configMap("x", "")).Apply()
	a := c.App("a", configMap("x", ""))
	a.Adopt, a.Fresh.Label = true, object.Label{Key: object.AppLabel, Value: "new"}
	snapshot := c.Snapshot(a.Spec)
	snapshot.Apps, snapshot.AllApps = nil, false
	_, err := plan.Deploy(t.Context(), a.Spec, snapshot)
	assert.Contains(t, refusal(t, err), "adopt does not take another app's objects")
}

func TestOwnershipOfARecordIsNeverTaken(t *testing.T) {
	c := plantest.NewCluster(t)
	c.App("other").Apply()
	a := c.App("a", configMap("other", "")).TakesFrom("other")
	a.Adopt = true
	assert.Contains(t, refusal(t, a.Deploy()), "it is the record of a kapp app")
}

func TestOwnershipIsNotTakenOfWhatIsShared(t *testing.T) {
	for key, shared := range map[string]string{
		"Namespace/team":         namespace("team"),
		"ServiceAccount/default": manifest("ServiceAccount", "default", ""),
		"ConfigMap/bootstrapped": withMetadata(configMap("bootstrapped", ""), "labels: {kubernetes.io/bootstrapping: defaults}"),
	} {
		t.Run(key, func(t *testing.T) {
			c := plantest.NewCluster(t)
			c.Create(kubectl, shared)
			a := c.App("a", annotated(shared, "added", "yes")).Apply()
			requireSettled(t, a)
			a.ForceDestroy = true
			require.NoError(t, a.Destroy())
			assert.Equal(t, "yes", c.Get(key).Annotations().Text("added"))
			assert.NotContains(t, c.Get(key).Labels(), object.AppLabel)
		})
	}
}

func TestOwnershipOfAGuestsFieldsTakesAdopt(t *testing.T) {
	c := plantest.NewCluster(t)
	c.Create("kube-apiserver", configMap("x", "k: theirs"))
	a := c.App("a", configMap("x", "k: ours"))
	assert.Contains(t, refusal(t, a.Deploy()), "would overwrite its data.k")
	a.Adopt = true
	a.Apply()
	assert.Equal(t, "ours", c.Get("ConfigMap/x").Text("data", "k"))
}

func TestOwnershipByAdoptionRemovesNoField(t *testing.T) {
	c := plantest.NewCluster(t)
	c.Create(kubectl, configMap("aws-auth", "mapRoles: nodes"))
	a := c.App("a", configMap("aws-auth", "mapUsers: admins"))
	a.Adopt = true
	requireSettled(t, a.Apply())
	assert.Equal(t, object.Object{"mapRoles": "nodes", "mapUsers": "admins"}, c.Get("ConfigMap/aws-auth").Map("data"))
}
