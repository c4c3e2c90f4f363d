package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func hookFor(events, manifest string) string { return annotated(manifest, object.HelmHook, events) }

func runsOf(t *testing.T, a *plantest.App) []string {
	return plan.DescribeHooks(planOf(t, a).Hooks(bundle.PreInstall, bundle.PostInstall, bundle.PreUpgrade, bundle.PostUpgrade))
}

func TestWhichHooksRun(t *testing.T) {
	manifests := func(value, seed, backup string) []string {
		return []string{
			configMap("settings", "a: "+value), hookFor("post-install", job("seed", seed)), hookFor("pre-upgrade", job("backup", backup)),
			hookFor("post-install,pre-upgrade", job("a-migrate", "")),
		}
	}
	unchanged, upgrade := manifests("one", "", ""), []string{"pre-upgrade: Job/a-migrate, Job/backup"}
	assert.Equal(t, []string{"post-install: Job/a-migrate, Job/seed"}, runsOf(t, plantest.NewCluster(t).App("a", unchanged...)))

	for name, c := range map[string]struct {
		manifests []string
		meddle    func(*plantest.Cluster)
		want      []string
	}{
		"nothing changes":         {manifests: unchanged},
		"an install hook changes": {manifests: manifests("one", "backoffLimit: 1,", "")},
		"an upgrade hook changes": {manifests: manifests("one", "", "backoffLimit: 1,"), want: upgrade},
		"an object changes":       {manifests: manifests("two", "", ""), want: upgrade},
		"an object is pruned":     {manifests: unchanged[1:], want: upgrade},
		"an object is repaired":   {manifests: unchanged, meddle: func(c *plantest.Cluster) { c.Delete(c.Get("ConfigMap/settings")) }, want: upgrade},
	} {
		t.Run(name, func(t *testing.T) {
			a := plantest.NewCluster(t).App("a", unchanged...).Apply()
			if c.meddle != nil {
				c.meddle(a.Cluster)
			}
			a.Refresh()
			assert.Equal(t, c.want, runsOf(t, a.Manifests(c.manifests...)))
		})
	}

	adopter := plantest.NewCluster(t).App("a", unchanged...)
	adopter.Cluster.Create("helm", unchanged[0])
	adopter.Adopt = true
	assert.Equal(t, upgrade, runsOf(t, adopter), "a release that is taken over is not installed")
}

func TestAResumedInstallSkipsOnlyTheRunsThatHaveSucceeded(t *testing.T) {
	a := plantest.NewCluster(t).App("a", hookFor("pre-install", job("once", "")), hookFor("pre-install,post-install", job("twice", "")))
	cs := planOf(t, a)
	a.Cluster.Put(object.FieldManager, cs.Record.ConfigMap())
	for _, run := range cs.Hooks(bundle.PreInstall) {
		body, err := cs.Body(t.Context(), run)
		require.NoError(t, err)
		body["status"] = map[string]any{"conditions": []any{map[string]any{"type": "Complete", "status": "True"}}}
		a.Cluster.Put(object.FieldManager, body)
	}
	assert.Equal(t, []string{"post-install: Job/twice"}, runsOf(t, a))
}

func TestADeletePolicyDeletesNoData(t *testing.T) {
	account := manifest("ServiceAccount", "both", "")
	for name, c := range map[string]struct {
		hook, ordinary string
		want           bool
	}{
		"a Job":                      {job("x", ""), configMap("settings", ""), true},
		"a claim":                    {claim("x"), configMap("settings", ""), false},
		"a Namespace":                {namespace("x"), configMap("settings", ""), false},
		"what is an ordinary object": {account, account, false},
	} {
		t.Run(name, func(t *testing.T) {
			hook := withMetadata(c.hook, "annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded}")
			cs := planOf(t, plantest.NewCluster(t).App("a", hook, c.ordinary))
			run := cs.Hooks(bundle.PreInstall)[0]
			run.Live = run.Manifest
			assert.Equal(t, c.want, cs.Discards(run, true))
			assert.False(t, cs.Discards(run, false))
		})
	}
}
