package acceptance

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

func nodePortService(name string, port int) string {
	return strings.Replace(service(name, "type: NodePort,"), "port: 80", fmt.Sprint("port: 80, nodePort: ", port), 1)
}

func TestKappRefusesAnInvalidUpdateBeforeItsFirstWrite(t *testing.T) {
	a := newApp(t, deployment("web", "", ""), service("web", ""))
	a.Apply()
	start := time.Now()
	// Only the server knows this rule.
	a.manifests(strings.Replace(deployment("renamed", "", ""), "labels: {app: renamed}", "labels: {app: other}", 1), service("renamed", ""))
	assert.Regexp(t, "Deployment/renamed: .*does not match template", a.Fail("plan"))

	unknown := "resource \"terraform_data\" \"yaml\" { input = file(\"app.yml\") }\n"
	a.Write("main.tf", unknown+a.resource("app", "app", "config_yaml = terraform_data.yaml.output"))
	assert.Contains(t, a.failApply(), "does not match template")
	assert.Empty(t, a.writesSince(start))

	other := a.sibling("other", namespace("NS-new"), withMetadata(deployment("negative", "replicas: -1,", ""), "namespace: NS-new"))
	assert.Contains(t, other.Fail("plan"), "must be greater than or equal to 0", "even in a namespace that is yet to be made")
}

func TestKappSaysInThePlanWhatTheClusterWillDo(t *testing.T) {
	manifests := func(value string) []string {
		frozen := "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, immutable: true, data: {a: " + value + "}}"
		return []string{
			fmt.Sprintf(frozen, "stuck"), annotated(fmt.Sprintf(frozen, "remade"), "kapp.k14s.io/update-strategy: fallback-on-replace"),
			configMap("plain", "a: "+value),
		}
	}
	a := newApp(t, append(manifests("one"), annotated(configMap("kept", ""), "helm.sh/resource-policy: keep"))...)
	a.Apply()
	a.kubectl("label", "namespace", a.ns, "pod-security.kubernetes.io/enforce=baseline")
	privileged := withPodSpec(workload("DaemonSet", "agent", "", "securityContext: {privileged: true},"), "serviceAccountName: agent,")
	a.manifests(append(manifests("two"), privileged, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: agent}}",
		"{apiVersion: v1, kind: Endpoints, metadata: {name: old}}")...)
	start := time.Now()
	plan := a.planText()
	assert.Regexp(t, "would be refused.*ConfigMap/stuck: .*immutable", plan)
	assert.Regexp(t, "DaemonSet/agent: its pods would be refused: .*violates PodSecurity", plan)
	assert.Regexp(t, "Will be deleted and made anew.*ConfigMap/remade", plan)
	assert.Regexp(t, "Will be left in place.*ConfigMap/kept, because it is marked to be kept", plan)
	assert.Equal(t, a.cluster.Minor(t) >= 33, strings.Contains(plan, "Endpoints/old: v1 Endpoints is deprecated"), plan)
	assert.Contains(t, a.failApply(), "Nothing was changed")
	assert.Empty(t, a.writesSince(start))

	a.manifests(append(manifests("one"), privileged, withMetadata(namespace("NS"), "labels: {pod-security.kubernetes.io/enforce: privileged}"))...)
	assert.NotContains(t, a.planText(), "refuse", "the same apply relaxes the namespace")
}

func TestKappPrunesWhatPodsUseOnlyOnceTheRolloutIsReady(t *testing.T) {
	manifests := func(hash, image string) []string {
		return []string{
			configMap("settings-"+hash, ""), service("web-"+hash, ""),
			deployment("web", "", "image: "+image+", envFrom: [{configMapRef: {name: settings-"+hash+"}}],"),
		}
	}
	a := newApp(t, manifests("old", "one")...)
	a.Apply()
	a.configure(`timeouts { update = "10s" }`)
	a.manifests(manifests("new", cluster.ImageCrashing)...)
	out := a.failApply()
	assert.Contains(t, out, "Objects written: ConfigMap/settings-new, Deployment/web, Service/web-new. Objects deleted: Service/web-old.")
	assert.Contains(t, out, "exited with code 1: Error: no database")
	assert.NotNil(t, a.get("configmap/settings-old"))

	a.configure("")
	a.manifests(manifests("new", "two")...)
	a.converge()
	assert.Nil(t, a.get("configmap/settings-old"))
}

func TestKappShowsLogsOnlyWithShowValues(t *testing.T) {
	a := newApp(t, job("migrate", "backoffLimit: 0,", cluster.ImageCrashing), "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter22}}")
	proxy := a.cluster.Proxy(t, cluster.ProxyOptions{Hook: func(r *http.Request) cluster.Fault {
		if !strings.HasSuffix(r.URL.Path, "/log") {
			return nil
		}
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			fmt.Fprintln(w, "cannot log in with hunter22")
		}
	}})
	a.Setenv("KUBECONFIG", proxy.Kubeconfig)
	assert.NotContains(t, a.failApply(), "cannot log in")
	first := a.get("job/migrate").UID()
	a.configure("show_values = true")
	assert.Contains(t, a.failApply(), "cannot log in with (sensitive)")
	assert.NotEqual(t, first, a.get("job/migrate").UID(), "a failed Job runs again")

	a.manifests(job("migrate", "backoffLimit: 0,", "fixed"), "{apiVersion: v1, kind: Secret, metadata: {name: login}}")
	a.converge()
}

func TestKappPrunesFirstWhatAWriteNeedsThePlaceOf(t *testing.T) {
	manifests := func(name string) []string {
		return []string{
			nodePortService(name, 30007), deployment(name, "", "ports: [{containerPort: 80, hostPort: 8007}],"),
			annotated(configMap("after-"+name, ""), `kapp.k14s.io/change-rule: "upsert after upserting pods"`),
			"{apiVersion: v1, kind: Secret, metadata: {name: " + name + "}}",
			`{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, spec: {hard: {secrets: "1"}}}`,
		}
	}
	a := newApp(t)
	a.configure(`timeouts { update = "2m" }`)
	for _, name := range []string{"old", "new"} {
		all := manifests(name)
		all[1] = annotated(all[1], "kapp.k14s.io/change-group: pods")
		a.manifests(all...)
		assert.NotContains(t, a.converge(), "refuse")
	}
	assert.Equal(t, "30007", a.field("service/new", ".spec.ports[0].nodePort"))
	assert.Equal(t, "deployment.apps/new\nsecret/new\nservice/new\n", a.kubectl("get", "deployments,secrets,services", "-o", "name"))
}

func TestKappFollowsARuleThatPutsAPruneFirst(t *testing.T) {
	a := newApp(t, annotated(configMap("old", ""), "kapp.k14s.io/change-group: old"))
	a.Apply()
	a.manifests(annotated(configMap("new", ""), `kapp.k14s.io/change-rule: "upsert after deleting old"`))
	start := time.Now()
	a.Apply()
	var order []string
	for _, r := range a.writesSince(start) {
		if !strings.HasPrefix(r.Name, "app") && r.Verb != "patch" {
			order = append(order, r.Verb+" "+r.Name)
		}
	}
	assert.Equal(t, []string{"delete old", "create new"}, order)
}

func TestKappDoesNotWaitForWhatIsNotMeantToProgress(t *testing.T) {
	manifests := func(image string) []string {
		return []string{
			workload("StatefulSet", "db", "updateStrategy: {type: OnDelete},", "image: "+image+","), job("later", "suspend: true,", "one"),
			workload("DaemonSet", "agent", "updateStrategy: {type: OnDelete},", "image: "+image+","), deployment("paused", "paused: true,", "image: "+image+","),
		}
	}
	a := newApp(t, manifests("one")...)
	a.Apply()
	a.manifests(manifests("two")...)
	a.converge()
	assert.Equal(t, "one", a.field("pod/db-0", ".spec.containers[0].image"))
}

func TestKappWaitsAfreshForADeploymentThatHadFailed(t *testing.T) {
	held := strings.Replace(deployment("web", "progressDeadlineSeconds: 1,", ""), "template: {metadata: {", "template: {metadata: {annotations: {"+cluster.AnnotationHold+": x}, ", 1)
	a := newApp(t, held)
	assert.Contains(t, a.failApply(), "ProgressDeadlineExceeded")
	a.manifests(held, configMap("remedy", ""))
	apply := a.Start("apply", "-auto-approve")
	a.eventually("the remedy is there", func() bool { return a.get("configmap/remedy") != nil })
	a.kubectl("annotate", "pods", "--all", cluster.AnnotationHold+"-")
	out, err := apply.Wait()
	require.NoError(t, err, out)
}

func TestKappFailsAtOnceWhenThatIsCertain(t *testing.T) {
	t.Parallel()
	t.Run("Pod Security in a new namespace", func(t *testing.T) {
		a := newApp(t, withMetadata(namespace("NS-strict"), "labels: {pod-security.kubernetes.io/enforce: restricted}"),
			withMetadata(workload("StatefulSet", "db", "", ""), "namespace: NS-strict"))
		assert.Contains(t, a.failApply(), "its pods are refused by Pod Security")
	})
	t.Run("an invalid image, and then its pod", func(t *testing.T) {
		a := newApp(t, workload("StatefulSet", "db", "", "image: "+cluster.ImageInvalid+","))
		a.configure(`timeouts { create = "30s" }`)
		assert.Contains(t, a.failApply(), "the image name of its container main is not valid")
		a.manifests(workload("StatefulSet", "db", "", ""))
		assert.Contains(t, a.failApply(), "kubectl delete pod -n "+a.ns+" db-0")
		a.kubectl("delete", "pod/db-0", "--wait=false")
		a.converge()

		a.configure("rollback_on_failure = true")
		a.manifests(workload("StatefulSet", "db", "", "image: "+cluster.ImageInvalid+","))
		assert.Contains(t, a.failApply(), "The change was rolled back, and the old release is ready")
		assert.NotEqual(t, cluster.ImageInvalid, a.field("pod/db-0", ".spec.containers[0].image"))
	})
}

func TestKappWaitsByKstatusConventions(t *testing.T) {
	plain := strings.Replace(crd("Gadget", "Namespaced"), "subresources: {status: {}}, ", "", 1)
	a := newApp(t, crd("Widget", "Namespaced"), custom("Widget", "w", ""), plain, custom("Gadget", "g", ""))
	a.configure("wait_for {}")
	report := func(conditions string) {
		a.patchCustom("Widget", "w", `{"status":{"observedGeneration":1,"conditions":[`+conditions+`]}}`, "status")
	}
	apply := a.Start("apply", "-auto-approve")
	a.eventually("the object exists", func() bool {
		return slices.Contains(a.order("create"), "widgets/w") && a.getCustom("Widget", "w") != nil
	})
	report(`{"type":"Stalled","status":"True","reason":"NoSuchChart"}`)
	out, err := apply.Wait()
	require.Error(t, err, out)
	assert.Contains(t, harness.Unwrap(out), "Widget/w: it is stalled: NoSuchChart")
	report(`{"type":"Ready","status":"True"}`)
	a.converge()
}

func TestKappRollsBackAFailedUpdate(t *testing.T) {
	manifests := func(name, image string, more ...string) []string {
		return append(more, configMap("settings", "image: "+image), configMap("settings-"+name, ""), nodePortService(name, 30008),
			deployment("web", "replicas: 2,", "image: "+image+","),
			annotated("{apiVersion: v1, kind: Secret, metadata: {name: frozen}, immutable: true, stringData: {a: "+name+"}}", "kapp.k14s.io/update-strategy: fallback-on-replace"))
	}
	a := newApp(t, manifests("old", "one")...)
	a.configure("rollback_on_failure = true")
	a.Apply()
	release := func() string {
		return a.uids("deployments,pods") + a.kubectl("get", "configmaps,secrets,services", "-l", object.AppLabel, "-o",
			"jsonpath={range .items[*]}{.metadata.name}{.data}{.spec.ports}{end}")
	}
	before := release()

	a.configure("rollback_on_failure = true\ntimeouts { update = \"12s\" }")
	a.manifests(manifests("new", cluster.ImageUnpullable)...)
	out := a.failApply()
	assert.Regexp(t, "The update timeout of 12s ran out.*ImagePullBackOff.*was rolled back, and the old release is ready", out)
	a.eventually("the old release is back", func() bool { return release() == before })

	a.configure("rollback_on_failure = true")
	a.manifests(manifests("old", "one", claim("data", "1Gi"), crd("Widget", "Namespaced"),
		job("broken", "backoffLimit: 0,", cluster.ImageCrashing))...)
	assert.Regexp(t, "Not restored: .*PersistentVolumeClaim/data: it is new", a.failApply())
	assert.NotNil(t, a.get("pvc/data"))
	assert.Nil(t, a.get("job/broken"))
	assert.Contains(t, a.planText(), `+ "Job/broken"`)

	a.manifests(manifests("new", cluster.ImageUnpullable)...)
	apply := a.Start("apply", "-auto-approve")
	a.eventually("the update has begun", func() bool { return a.field("configmap/settings", ".data.image") != "one" })
	apply.Signal(syscall.SIGINT)
	_, err := apply.Wait()
	require.Error(t, err)
	assert.NotEqual(t, "one", a.field("configmap/settings", ".data.image"), "Ctrl-C does not roll back")

	a.manifests(manifests("new", "two")...)
	a.converge()
}

// The second release always fails, at its last object, while requests fail at random all the way through.
func TestKappRollsBackThroughFaults(t *testing.T) {
	t.Parallel()
	for seed := range faultSeeds(t) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			manifests := func(value string, more ...string) []string {
				return append(more, deployment("web", "", "image: "+value+", envFrom: [{configMapRef: {name: versioned}}],"), service(value, ""),
					configMap("settings", "value: "+value), configMap(value, ""), annotated(configMap("versioned", "value: "+value), `kapp.k14s.io/versioned: ""`))
			}
			a := newApp(t, manifests("one")...)
			a.configure("rollback_on_failure = true")
			a.Apply()
			release := func() string {
				return a.kubectl("get", "configmaps,services,deployments,jobs", "-l", object.AppLabel, "-o",
					"jsonpath={range .items[*]}{.metadata.name}{.data}{.spec.template}{end}")
			}
			before := release()
			s := &saboteur{random: rand.New(rand.NewPCG(seed, 2))}
			a.Setenv("KUBECONFIG", a.cluster.Proxy(t, cluster.ProxyOptions{Hook: s.hook}).Kubeconfig)
			a.manifests(manifests("two", job("broken", "backoffLimit: 0,", cluster.ImageCrashing))...)
			assert.Contains(t, a.failApply(), "the old release is ready")
			assert.Equal(t, before, release())
		})
	}
}
