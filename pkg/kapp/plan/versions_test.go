package plan_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

// versioned returns a versioned ConfigMap or Secret, and a Deployment that uses it.
func versioned(kind, value string) []string {
	config, reference := configMap("config", "k: "+value), "configMapRef"
	if kind == "Secret" {
		config, reference = secret("config", "k: "+value), "secretRef"
	}
	return []string{
		withMetadata(config, "annotations: {"+object.Versioned+`: "", kapp.k14s.io/num-versions: "1"}`),
		workload("Deployment", "web", "", "envFrom: [{"+reference+": {name: config}}],"),
	}
}

var versionName = regexp.MustCompile(`config-ver-\d+`)

func versionInUse(c *plantest.Cluster) string {
	return versionName.FindString(asJSON(c.Get("Deployment/web").Map("spec")))
}

func versionsIn(c *plantest.Cluster) []string { return versionName.FindAllString(asJSON(uids(c)), -1) }

func TestVersionsFollowTheManifestAlone(t *testing.T) {
	for _, kind := range []string{"ConfigMap", "Secret"} {
		t.Run(kind, func(t *testing.T) {
			c := plantest.NewCluster(t)
			a := c.App("a")
			for _, value := range []string{"a", "b", "c"} {
				a.Manifests(versioned(kind, value)...).Apply()
			}
			assert.Equal(t, "config-ver-3", versionInUse(c))
			assert.Equal(t, []string{"config-ver-2", "config-ver-3"}, versionsIn(c), "the old pods may still use the last one")
			requireSettled(t, a.Apply())

			current := kind + "/config-ver-3"
			data := c.Get(current).Map("data")
			c.Edit(kubectl, current, func(live object.Object) { live.Map("data")["k"] = "ZWRpdGVk" })
			a.Apply()
			assert.Equal(t, data, c.Get(current).Map("data"), "drift is mended in place")
			c.Delete(c.Get(current))
			a.Apply()
			assert.Equal(t, data, c.Get(current).Map("data"), "it comes back under its name")
			assert.Equal(t, "config-ver-3", versionInUse(c))

			a.Manifests().Apply()
			assert.Empty(t, uids(c))
		})
	}
}

func TestVersionsGoOnInTheAppThatTakesThem(t *testing.T) {
	for name, tc := range map[string]struct {
		value, want string
		giverFirst  bool
	}{
		"unchanged":            {value: "c", want: "config-ver-3"},
		"the giver goes first": {value: "c", want: "config-ver-3", giverFirst: true},
		"changed on the way":   {value: "d", want: "config-ver-4"},
	} {
		for _, kind := range []string{"ConfigMap", "Secret"} {
			t.Run(kind+" "+name, func(t *testing.T) {
				c := plantest.NewCluster(t)
				giver := c.App("giver")
				for _, value := range []string{"a", "b", "c"} {
					giver.Manifests(versioned(kind, value)...).Apply()
				}
				template := c.Get("Deployment/web").Map("spec", "template")
				taker := c.App("taker", versioned(kind, tc.value)...)
				assert.Regexp(t, kind+`/config:[^]]*adopt_from = \["giver"\]`, refusal(t, taker.Deploy()))

				giver.Manifests()
				if tc.giverFirst {
					giver.WantedBy = func(id object.ID) string { return map[string]string{"config": "ns/taker", "web": "ns/taker"}[id.Name] }
					giver.Apply()
				}
				taker.TakesFrom("giver").Apply()
				require.NoError(t, giver.Apply().Destroy())
				requireSettled(t, taker)
				assert.Equal(t, tc.want, versionInUse(c))
				assert.Equal(t, []string{tc.want}, versionsIn(c))
				if tc.value == "c" {
					assert.Equal(t, template, c.Get("Deployment/web").Map("spec", "template"))
				}
			})
		}
	}
}

func TestVersionsAreNotPrunedUnseen(t *testing.T) {
	c := plantest.NewCluster(t)
	a := c.App("a", versioned("ConfigMap", "a")...).Apply().Manifests(versioned("ConfigMap", "b")...).Apply()
	c.Delete(c.Get("ConfigMap/config-ver-2"))
	assert.Contains(t, a.Refresh().Objects, "ConfigMap/config-ver-1", "no entry is left to stand for it")
}
