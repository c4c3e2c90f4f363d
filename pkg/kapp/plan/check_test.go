package plan_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func nodePort(name string, port int) string {
	return manifest("Service", name, fmt.Sprintf("spec: {type: NodePort, ports: [{port: 80, nodePort: %d}]}", port))
}

func TestADryRunIsJudgedByWhatElseTheDeployDoes(t *testing.T) {
	web, settings := deployment("web", "one"), configMap("settings", "")
	for name, c := range map[string]struct {
		// The subject is the first of after.
		before, after []string
		answer        plan.Answer
		want          plan.Outlook
	}{
		"a webhook that is down":               {after: []string{web}, want: plan.Explained},
		"an invalid built-in object":           {after: []string{web}, answer: plan.Answer{Objection: plan.Invalid}, want: plan.Certain},
		"a value that a newer cluster knows":   {after: []string{web}, answer: plan.Answer{Objection: plan.Invalid, Text: "Unsupported value"}, want: plan.Foreseen},
		"an immutable field":                   {after: []string{web}, answer: plan.Answer{Objection: plan.Immutable}, want: plan.Foreseen},
		"an immutable field, after a hook":     {after: []string{web, hookFor("pre-install", job("fix", ""))}, answer: plan.Answer{Objection: plan.Immutable}, want: plan.Possible},
		"an object of another's CRD":           {after: []string{widget("w", "")}, answer: plan.Answer{Objection: plan.Invalid}, want: plan.Foreseen},
		"an object of the app's own CRD":       {after: []string{widget("w", ""), widgetCRD("")}, answer: plan.Answer{Objection: plan.Invalid}, want: plan.Certain},
		"a denial":                             {after: []string{web, settings}, answer: plan.Answer{Objection: plan.Denied, Text: `"web" is too large`}, want: plan.Foreseen},
		"a denial for want of another object":  {after: []string{web, settings}, answer: plan.Answer{Objection: plan.Denied, Text: `no ConfigMap "settings"`}, want: plan.Explained},
		"a denial by a webhook that upgrades":  {before: []string{guard}, after: []string{settings, guard, web}, answer: plan.Answer{Objection: plan.Denied}, want: plan.Possible},
		"a denial of what has its own order":   {after: []string{annotated(web, "kapp.k14s.io/change-rule", "upsert after upserting x")}, answer: plan.Answer{Objection: plan.Denied}, want: plan.Possible},
		"a denial that gives its namespace":    {after: []string{in("shop", web), in("shop", service("shop"))}, answer: plan.Answer{Objection: plan.Denied, Text: "Deployment/shop/web was blocked"}, want: plan.Foreseen},
		"a denial for want of a namesake":      {after: []string{web, secret("web", "")}, answer: plan.Answer{Objection: plan.Denied, Text: `secret "web" not found`}, want: plan.Explained},
		"a denial by a webhook that leaves":    {before: []string{guard}, after: []string{web}, answer: plan.Answer{Objection: plan.Denied, Text: `webhook "guard.example.com" denied`}, want: plan.Explained},
		"a denial whose parameters change":     {before: []string{guard}, after: []string{service("web"), guard, settings}, answer: plan.Answer{Objection: plan.Denied}, want: plan.Possible},
		"an object of a CRD that is awaited":   {before: []string{widgetCRD("")}, after: []string{widget("w", ""), annotated(widgetCRD(""), object.Exists, "")}, answer: plan.Answer{Objection: plan.Invalid}, want: plan.Foreseen},
		"no rights yet in a new Namespace":     {after: []string{in("new", web), namespace("new")}, answer: plan.Answer{Objection: plan.Unauthorized}, want: plan.Possible},
		"a namespace that nothing makes":       {after: []string{in("nowhere", web)}, answer: plan.Answer{Objection: plan.NoNamespace}, want: plan.Foreseen},
		"refused pods":                         {after: []string{web}, answer: plan.Answer{Objection: plan.PodSecurity}, want: plan.Foreseen},
		"refused pods, of which none is asked": {after: []string{workload("Deployment", "web", "replicas: 0,", "image: one,")}, answer: plan.Answer{Objection: plan.PodSecurity}, want: plan.Possible},
		"refused pods, in a new Namespace":     {after: []string{in("new", web), namespace("new")}, answer: plan.Answer{Objection: plan.PodSecurity}, want: plan.Explained},
		"a quota that a prune frees":           {before: []string{configMap("old", "")}, after: []string{settings}, answer: plan.Answer{Objection: plan.OverQuota}, want: plan.Explained},
		"a port of a pruned Service":           {before: []string{nodePort("old", 30001)}, after: []string{nodePort("new", 30001)}, answer: plan.Answer{Objection: plan.Allocated}, want: plan.Explained},
		"a port that a Service gives up":       {before: []string{nodePort("old", 30001)}, after: []string{nodePort("new", 30001), nodePort("old", 30002)}, answer: plan.Answer{Objection: plan.Allocated}, want: plan.Explained},
		"someone else's port":                  {after: []string{nodePort("new", 30001)}, answer: plan.Answer{Objection: plan.Allocated}, want: plan.Foreseen},
		"a write that the user may not make":   {after: []string{web}, answer: plan.Answer{Objection: plan.Unauthorized}, want: plan.Foreseen},
	} {
		t.Run(name, func(t *testing.T) {
			a := plantest.NewCluster(t).App("a", c.before...)
			if c.before != nil {
				a.Apply()
			}
			cs := planOf(t, a.Manifests(c.after...))
			assert.Equal(t, c.want, cs.Checker().Foresee(cs.Upserts[0], c.answer))
		})
	}
}

func TestAControllerOfTheAppMayUpgradeTheCRDThatItInstalled(t *testing.T) {
	a := plantest.NewCluster(t).App("a", widget("w", ""), deployment("operator", "one"))
	a.Cluster.Create(operator, widgetCRD(""))
	a.Apply()
	for image, want := range map[string]plan.Outlook{"one": plan.Foreseen, "two": plan.Possible} {
		cs := planOf(t, a.Manifests(widget("w", "size: large"), deployment("operator", image)))
		cs.Record.Late = append(cs.Record.Late, cs.Upserts[0].Ref.GroupKind())
		assert.Equal(t, want, cs.Checker().Foresee(cs.Upserts[0], plan.Answer{Objection: plan.UnknownField}), image)
	}
}

func TestAnObjectIsNotTriedAgainstASchemaThatIsAboutToChange(t *testing.T) {
	a := plantest.NewCluster(t).App("a", widgetCRD("")).Apply()
	cs := planOf(t, a.Manifests(widget("w", ""), widgetCRD("")))
	assert.True(t, cs.Checker().Checkable(cs.Upserts[0]))
	assert.False(t, cs.Checker().Checkable(cs.Upserts[1]), "it is not written")

	cs = planOf(t, a.Manifests(widget("w", ""), widgetCRD("size: {type: string}")))
	assert.False(t, cs.Checker().Checkable(cs.Upserts[0]))
}

func TestATrialPodIsWhatTheControllerWouldMake(t *testing.T) {
	set := plantest.Parse(t, in("ns", workload("StatefulSet", "db", "volumeClaimTemplates: [{metadata: {name: data}}],", "image: one,")))
	pod := plan.TrialPod(set)
	require.NotNil(t, pod)
	assert.Equal(t, "ns", pod.Namespace())
	assert.Equal(t, set.PodLabels(), pod.Labels())
	assert.Equal(t, "data", pod.Maps("spec", "volumes")[0].Text("persistentVolumeClaim", "claimName"))
	assert.Nil(t, set.PodTemplate().Get("spec", "volumes"), "the workload is not changed")
	assert.Nil(t, plan.TrialPod(plantest.Parse(t, configMap("settings", ""))))
}
