package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestAdoptionNamesEachFieldThatItRemoves(t *testing.T) {
	role := func(rules string) string {
		return "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: x}, rules: [" + rules + "]}"
	}
	policy := func(port string) string {
		return "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: x}, spec: {ingress: [{ports: [{" + port + "}]}]}}"
	}
	web := func(spec, container string) string {
		return workload("Deployment", "x", spec, "image: one, "+container)
	}
	const main, pods, secrets = "spec.template.spec.containers[main]", "{verbs: [get], resources: [pods]}", "{verbs: [get], resources: [secrets]}"
	var many, manyPaths []string
	for i := range 20 {
		many, manyPaths = append(many, fmt.Sprint("a", i)), append(manyPaths, fmt.Sprintf("%s.args[%d]", main, i))
	}
	for name, tc := range map[string]struct{ live, manifest, removed string }{
		"nothing":        {web("paused: true,", "args: [a], env: [{name: A}],"), web("", ""), ""},
		"a value":        {configMap("x", "k: old"), configMap("x", "k: new"), ""},
		"a default":      {policy("port: 80, protocol: TCP"), policy("port: 80"), ""},
		"no default":     {policy("port: 80, protocol: UDP"), policy("port: 80"), "spec.ingress[0].ports[0].protocol"},
		"an argument":    {web("", "args: [a, b, c],"), web("", "args: [a, c, d],"), main + ".args[1]"},
		"many arguments": {web("", "args: ["+strings.Join(many, ", ")+"],"), web("", "args: [b],"), strings.Join(manyPaths, ", ")},
		"a rule":         {role(secrets + ", " + pods), role(pods), "rules[0]"},
		"a tool's mark":  {annotated(configMap("x", ""), "meta.helm.sh/release-name", "web"), configMap("x", ""), `metadata.annotations["meta.helm.sh/release-name"]`},
		"a conflict":     {web("strategy: {rollingUpdate: {maxSurge: 1}},", ""), web("strategy: {type: Recreate},", ""), "spec.strategy.rollingUpdate"},
	} {
		t.Run(name, func(t *testing.T) {
			c := plantest.NewCluster(t)
			c.Create(kubectl, tc.live)
			a := c.App("a", tc.manifest)
			a.Adopt = true
			var named []string
			for _, warning := range planOf(t, a).Warnings {
				_, paths, _ := strings.Cut(warning.Detail, "/x: ")
				named = append(named, paths)
			}
			assert.Equal(t, tc.removed, strings.Join(named, ", "))
		})
	}
}

func TestAMoveBetweenAppsRemovesNoField(t *testing.T) {
	c := plantest.NewCluster(t)
	manifests := []string{deployment("web", "one"), service("web"), secret("s", "k: v")}
	c.App("giver", manifests...).Apply()
	assert.Empty(t, planOf(t, c.App("a", manifests...).TakesFrom("giver")).Warnings)
}
