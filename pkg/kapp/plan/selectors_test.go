package plan_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestSelectorsAndPodsOfATakenWorkloadStayAsFound(t *testing.T) {
	for name, made := range map[string]func(c *plantest.Cluster, manifest string){
		"from kubectl":        func(c *plantest.Cluster, manifest string) { c.Create(kubectl, manifest) },
		"from an app":         func(c *plantest.Cluster, manifest string) { c.App("giver", manifest).Apply() },
		"from a labelled app": func(c *plantest.Cluster, manifest string) { c.App("label:part=one", manifest).Apply() },
	} {
		for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
			t.Run(kind+" "+name, func(t *testing.T) {
				c := plantest.NewCluster(t)
				made(c, workload(kind, "web", "", ""))
				spec := func(field string) object.Object { return c.Get(kind+"/web").Map("spec", field) }
				template, selector := spec("template"), spec("selector")

				a := c.App("a", workload(kind, "web", "", ""), service("web")).TakesFrom("giver", "label:part=one")
				a.Adopt = true
				requireSettled(t, a.Apply())
				a.Manifests(workload(kind, "web", "minReadySeconds: 1,", ""), service("web")).Apply()
				assert.Equal(t, template, spec("template"))
				assert.Subset(t, template.Labels(), c.Get("Service/web").Map("spec", "selector"))

				requireSettled(t, a.Manifests(workload(kind, "web", "", "image: two,"), service("web")).Apply())
				assert.Equal(t, selector, spec("selector"))
				assert.Subset(t, spec("template").Labels(), selector.Map("matchLabels"))
				assert.Subset(t, spec("template").Labels(), c.Get("Service/web").Map("spec", "selector"))
			})
		}
	}
}

func TestSelectorsLeaveATakenWorkloadsImmutableFields(t *testing.T) {
	for _, tc := range []struct{ key, manifest, field string }{
		{"Job/x", job("x", ""), "template"},
		{"StatefulSet/x", workload("StatefulSet", "x", "volumeClaimTemplates: [{metadata: {name: data}}],", ""), "volumeClaimTemplates"},
	} {
		t.Run(tc.key, func(t *testing.T) {
			c := plantest.NewCluster(t)
			c.App("giver", tc.manifest).Apply()
			before := c.Get(tc.key).Get("spec", tc.field)
			c.App("a", tc.manifest).TakesFrom("giver").Apply()
			assert.Equal(t, before, c.Get(tc.key).Get("spec", tc.field))
		})
	}
}

func TestSelectorOfAServiceIsScopedOnlyToTheAppsOwnPods(t *testing.T) {
	for name, tc := range map[string]struct {
		beside []string
		scoped bool
	}{
		"its own pods":         {[]string{deployment("web", "one")}, true},
		"no pods":              {nil, false},
		"other pods":           {[]string{deployment("db", "one")}, false},
		"in another namespace": {[]string{in("other", deployment("web", "one"))}, false},
	} {
		t.Run(name, func(t *testing.T) {
			a := plantest.NewCluster(t).App("a", append(tc.beside, service("web"))...).Apply()
			assert.Equal(t, tc.scoped, a.Cluster.Get("Service/web").Map("spec", "selector").Has(object.AppLabel))
		})
	}
}

func TestSelectorsRollPodsForEachChangeOfTriggers(t *testing.T) {
	a := plantest.NewCluster(t).App("a", deployment("web", "one"))
	trigger := func(value string) object.Object {
		// Only the first of these reaches state, as if the others had failed after the Deployment was written.
		attempt := *a
		attempt.RestartTriggers = map[string]string{"config": value}
		return attempt.Apply().Cluster.Get("Deployment/web").Map("spec", "template")
	}
	a.RestartTriggers = map[string]string{"config": "a"}
	first := a.Apply().Cluster.Get("Deployment/web").Map("spec", "template")
	assert.Equal(t, first, trigger("a"))
	second := trigger("b")
	assert.NotEqual(t, first, second)
	assert.NotEqual(t, second, trigger("c"))
}

// The race detector fails this test if a Service is fitted to labels that are being written.
func TestSelectorsAreFittedConcurrently(t *testing.T) {
	var manifests []string
	for i := range 20 {
		manifests = append(manifests, deployment(fmt.Sprint("web", i), "one"), service(fmt.Sprint("web", i)))
	}
	requireSettled(t, plantest.NewCluster(t).App("a", manifests...).Apply())
}
