package acceptance

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func TestKappRenamesAnAppInPlace(t *testing.T) {
	pinned := func(manifest string) string { return withMetadata(manifest, "namespace: NS") }
	a := newApp(t, pinned(mounting(deployment("web", "", ""), "data")), pinned(claim("data", "1Gi")), pinned(service("web", "")),
		configMap("follows", ""), claim("abandoned", "2Gi"))
	configure := func(name, namespace string) {
		a.Write("main.tf", strings.Replace(a.resource("app", name, "files = [\"app.yml\"]\ncreate_namespace = true"), strconv.Quote(a.ns), strconv.Quote(namespace), 1)+
			`resource "terraform_data" "id" { input = carvel_kapp.app.id }`)
	}
	a.Apply()
	before := a.uids("deployments,pods,pvc,services")

	for _, name := range []string{"renamed", "label:part=" + a.ns, "again"} {
		configure(name, a.ns)
		assert.Contains(t, a.converge(), "0 destroyed")
		assert.Equal(t, a.ns+"/"+name, a.State().Resources["carvel_kapp.app"].Attributes["id"])
		assert.Equal(t, before, a.uids("deployments,pods,pvc,services"), name)
		assert.NotEmpty(t, a.endpoints("web"))
	}
	assert.Equal(t, "configmap/again\n", a.kubectl("get", "configmaps", "-l", object.IsAppLabel, "-o", "name"))

	a.sibling("taken", configMap("theirs", "")).Apply()
	configure("taken", a.ns)
	assert.Contains(t, a.failApply(), "another app has that name")

	configure("again", a.ns+"-new")
	out := a.converge()
	assert.Regexp(t, `- "ConfigMap/follows"`, out)
	assert.Contains(t, out, "PersistentVolumeClaim/"+a.ns+"/abandoned, because it holds data")
	assert.Equal(t, before, a.uids("deployments,pods,pvc,services"))
	assert.Nil(t, a.get("configmap/follows"))
	assert.Nil(t, a.get("configmap/again"))
	a.Apply("-refresh-only")
	assert.Subset(t, slices.Collect(maps.Keys(a.objects())), []string{"ConfigMap/follows", "Deployment/" + a.ns + "/web"})
	a.Destroy()
	assert.Nil(t, a.get("deployment/web"))
}

func TestKappMovesObjectsBetweenApps(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ giver, taker string }{
		"the taker goes first": {giver: "depends_on = [carvel_kapp.b]"},
		"both go together":     {},
		"the giver goes first": {taker: "depends_on = [carvel_kapp.a]"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newApp(t)
			moving := []string{mounting(deployment("web", "", ""), "data"), service("web", ""), claim("data", "1Gi")}
			configure := func(inA, inB []string, adopt string) {
				a.Write("a.yml", a.yaml(append(inA, configMap("in-a", ""))...))
				a.Write("b.yml", a.yaml(append(inB, configMap("in-b", ""))...))
				a.Write("main.tf", a.resource("a", "a", "files = [\"a.yml\"]\n"+c.giver)+a.resource("b", "b", "files = [\"b.yml\"]\n"+adopt+"\n"+c.taker))
			}
			configure(moving, nil, "")
			a.Apply()
			survivors := "pvc,deployments,pods,services"
			if c.taker != "" {
				survivors = "pvc"
			}
			before := a.uids(survivors)

			configure(nil, moving, "")
			assert.Contains(t, a.planText(), `add adopt_from = ["a"] to this resource`)
			configure(nil, moving, `adopt_from = ["a"]`)
			if out := a.converge(); c.taker == "" {
				assert.NotContains(t, out, "Delete it with kubectl")
			}
			assert.Equal(t, before, a.uids(survivors))
			a.eventually("the Service has endpoints", func() bool { return len(a.endpoints("web")) > 0 })

			moving[0] = mounting(deployment("web", "", "image: two,"), "data")
			configure(nil, moving, "")
			a.converge()
			a.Destroy()
			a.eventually("all is gone", func() bool { return len(a.leftovers()) == 0 })
		})
	}
}

func TestKappAdoptsWithoutRestartingAPod(t *testing.T) {
	manifests := func(spec, container string) []string {
		return []string{deployment("web", spec, container), workload("StatefulSet", "db", spec, container), workload("DaemonSet", "agent", "", container), service("web", "")}
	}
	a := newApp(t, manifests("", "")...)
	a.kubectlApply(manifests("", "")[:3]...)
	a.kubectl("rollout", "status", "deployment/web", "statefulset/db", "daemonset/agent")
	before := a.uids("pods")
	a.configure("adopt = true")
	a.converge()
	a.manifests(manifests("minReadySeconds: 1,", "")...)
	a.converge()
	assert.Equal(t, before, a.uids("pods"))
	assert.NotEmpty(t, a.endpoints("web"))

	a.manifests(manifests("", "image: two,")...)
	a.converge()
	assert.Contains(t, a.get("deployment/web").PodLabels(), object.AppLabel)
}

func TestKappWritesADroppedFieldOnceItsCRDKnowsIt(t *testing.T) {
	a := newApp(t, custom("Widget", "w", "a: x, b: z"))
	a.kubectlApply(crdWithFields("a"))
	a.configure("allow_unknown_fields = true")
	a.converge()
	a.kubectlApply(crdWithFields("a", "b"))
	assert.Contains(t, a.converge(), "drifted: spec.b")
	assert.Equal(t, "z", a.getCustom("Widget", "w").Text("spec", "b"))
}
