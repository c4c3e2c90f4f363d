package plan_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

const guard = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: guard},
  webhooks: [{name: guard.example.com}]}`

func TestWhatPodsUseIsPrunedLast(t *testing.T) {
	role := "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: x}}"
	a := plantest.NewCluster(t).App("a", configMap("x", ""), secret("x", ""), role, service("x"), deployment("x", "one")).Apply()
	waves := map[string]plan.Wave{}
	for _, c := range planOf(t, a.Manifests()).Removals {
		waves[c.Ref.Kind] = plan.WaveOf(c)
	}
	assert.Equal(t, map[string]plan.Wave{
		"ConfigMap": plan.OnceReady, "Secret": plan.OnceReady, "Role": plan.OnceReady, "Service": plan.OnceWritten, "Deployment": plan.OnceWritten,
	}, waves)
}

func TestOnlyWhatIsInTheWayIsPrunedEarly(t *testing.T) {
	onPort := func(name string, port int) string {
		return workload("DaemonSet", name, "", fmt.Sprintf("image: one, ports: [{containerPort: 80, hostPort: %d}],", port))
	}
	denied := func(text string) plan.Answer { return plan.Answer{Objection: plan.Denied, Text: text} }
	allocated, overQuota := plan.Answer{Objection: plan.Allocated}, plan.Answer{Objection: plan.OverQuota}
	for name, c := range map[string]struct {
		old, next string
		answer    plan.Answer
		want      bool
	}{
		"the same node port":                     {nodePort("old", 30001), nodePort("new", 30001), allocated, true},
		"another node port":                      {nodePort("old", 30002), nodePort("new", 30001), allocated, false},
		"the same host port":                     {onPort("old", 80), onPort("new", 80), allocated, true},
		"another host port":                      {onPort("old", 81), onPort("new", 80), allocated, false},
		"a quota on its kind":                    {secret("old", ""), secret("new", ""), overQuota, true},
		"a quota on another kind":                {configMap("old", ""), secret("new", ""), overQuota, false},
		"a quota on claims":                      {claim("old"), claim("new"), overQuota, false},
		"a denial that names it":                 {service("old"), service("new"), plan.Answer{Objection: plan.Denied, Text: "already in ns/old"}, true},
		"a denial that does not":                 {service("old"), service("new"), plan.Answer{Objection: plan.Denied, Text: "too old-fashioned"}, false},
		"a denial that gives its own namespace":  {in("web", service("web")), in("web", service("new")), denied("resource Service/web/new was blocked"), false},
		"a denial that gives its own name":       {in("old", service("web")), in("new", service("web")), denied(`services "web" is forbidden`), false},
		"a denial that gives a container's name": {deployment("main", "one"), deployment("new", "one"), denied(`container "main" has no limits`), false},
		"a denial that gives its address":        {in("web", service("web")), in("web", service("new")), denied("already defined in web/web."), true},
		"a denial by its webhook":                {guard, service("new"), denied(`admission webhook "guard.example.com" denied the request`), true},
		"a denial by another webhook":            {guard, service("new"), denied(`admission webhook "other.example.com" denied the request`), false},
		"its webhook is down":                    {guard, service("new"), plan.Answer{Objection: plan.Unanswered, Text: `failed calling webhook "guard.example.com": EOF`}, true},
		"another webhook is down":                {guard, service("new"), plan.Answer{Objection: plan.Unanswered, Text: `failed calling webhook "other.example.com": EOF`}, false},
		"a write that is not valid":              {service("old"), service("new"), plan.Answer{Objection: plan.Invalid, Text: "old"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			a := plantest.NewCluster(t).App("a", c.old).Apply()
			a.ForceDestroy = true
			cs := planOf(t, a.Manifests(c.next))
			assert.Equal(t, c.want, plan.InTheWay(cs.Removals[0], cs.Upserts[0], c.answer))
		})
	}
}
