package acceptance

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/cluster"
)

func hook(manifest, events, more string) string {
	return annotated(manifest, `helm.sh/hook: "`+events+`", `+more)
}

// createdDuring returns the objects that the provider creates while work runs, apart from the record's.
func (a *app) createdDuring(work func()) (names []string) {
	start := time.Now()
	work()
	for _, r := range a.writesSince(start) {
		if r.Verb == "create" && r.Code < 300 && (r.Resource != "configmaps" || !strings.HasPrefix(r.Name, "app")) {
			names = append(names, r.Resource+"/"+r.Name)
		}
	}
	return names
}

func TestKappRunsHooksAtTheirEvents(t *testing.T) {
	manifests := func(image, value string) []string {
		return []string{
			configMap("settings", "a: "+value), "{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}",
			hook(job("seed", "", image), "post-install", ""),
			hook(job("backup", "", "one"), "pre-upgrade", "helm.sh/hook-delete-policy: hook-succeeded"),
			hook(withPodSpec(job("migrate", "", "one"), "serviceAccountName: robot,"), "post-install,pre-upgrade", ""),
			hook(claim("data", "1Gi"), "pre-install", ""),
			hook(job("uninstall", "", image), "pre-delete", ""),
		}
	}
	a := newApp(t, manifests("one", "one")...)
	var out string
	created := a.createdDuring(func() { out = a.converge() })
	assert.Contains(t, out, "pre-install: PersistentVolumeClaim/data post-install: Job/migrate, Job/seed")
	assert.Contains(t, out, "are not deployed: Job/uninstall (pre-delete)")
	require.Len(t, created, 5)
	assert.Equal(t, []string{"persistentvolumeclaims/data", "jobs/migrate", "jobs/seed"}, slices.Delete(created, 1, 3))

	a.manifests(manifests("two", "one")...)
	assert.Empty(t, a.createdDuring(func() { out = a.converge() }), "no object changes, and the seed is for the install")
	assert.NotContains(t, out, "Hooks that will run")

	a.kubectl("delete", "configmap/settings")
	assert.Equal(t, []string{"jobs/backup", "jobs/migrate", "configmaps/settings"}, a.createdDuring(func() { out = a.converge() }))
	assert.Contains(t, out, "pre-upgrade: Job/backup, Job/migrate")
	assert.Nil(t, a.get("job/backup"))
	assert.Equal(t, "one", a.field("job/seed", ".spec.template.spec.containers[0].image"))

	assert.Empty(t, a.createdDuring(func() { a.Destroy() }))
	a.eventually("only the claim is left", func() bool { return slices.Equal(a.leftovers(), []string{"persistentvolumeclaim/data"}) })
}

func TestKappRunsHooksOneAtATimeToTheirEnd(t *testing.T) {
	account := "{apiVersion: v1, kind: ServiceAccount, metadata: {name: both}}"
	a := newApp(t, hook("{apiVersion: v1, kind: Pod, metadata: {name: first}, spec: {restartPolicy: Never, containers: [{name: main, image: one}]}}", "pre-install", ""),
		hook(job("second", "", "one"), "pre-install", ""), configMap("settings", ""),
		account, hook(account, "pre-install", "helm.sh/hook-delete-policy: hook-succeeded"))
	apply := a.Start("apply", "-auto-approve")
	a.eventually("the pod runs", func() bool { return a.get("pod/first").Text("status", "phase") == "Running" })
	assert.Nil(t, a.get("job/second"))
	a.kubectl("patch", "pod/first", "--subresource=status", "-p", `{"status":{"phase":"Succeeded"}}`)
	out, err := apply.Wait()
	require.NoError(t, err, out)
	a.RequireEmptyPlan()
	assert.NotContains(t, a.get("serviceaccount/both").Annotations(), object.HelmHook)
}

func TestKappResumesAfterAFailedHook(t *testing.T) {
	manifests := func(value, image string) []string {
		return []string{
			configMap("settings", "a: "+value), hook(job("a-seed", "", "one"), "post-install", ""),
			hook(job("b-check", "backoffLimit: 0,", image), "post-install,post-upgrade", "helm.sh/hook-delete-policy: hook-failed"),
		}
	}
	a := newApp(t, manifests("one", cluster.ImageCrashing)...)
	assert.Regexp(t, "Job/b-check: .*exited with code 1.*Objects deleted: Job/b-check", a.failApply())
	a.manifests(manifests("one", "one")...)
	assert.Equal(t, []string{"jobs/b-check"}, a.createdDuring(func() { a.converge() }))

	a.manifests(manifests("two", cluster.ImageCrashing)...)
	a.failApply()
	a.manifests(manifests("two", "one")...)
	assert.Equal(t, []string{"jobs/b-check"}, a.createdDuring(func() { a.converge() }))
}

func TestKappRunsNoInstallHookOnWhatItAdopts(t *testing.T) {
	a := newApp(t, deployment("web", "", ""), hook(job("seed", "", "one"), "post-install", ""))
	a.kubectlApply(deployment("web", "", ""))
	a.configure("adopt = true")
	assert.Empty(t, a.createdDuring(func() { a.converge() }))
}
