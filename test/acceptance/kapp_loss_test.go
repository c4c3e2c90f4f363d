package acceptance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

func claim(name, size string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}}}", name, size)
}

func mounting(manifest, claim string) string {
	return withPodSpec(manifest, "volumes: [{name: data, persistentVolumeClaim: {claimName: "+claim+"}}],")
}

// uids lists the objects of some kinds that are not being deleted, with their UIDs.
func (a *app) uids(kinds string) string {
	a.t.Helper()
	return a.kubectl("get", kinds, "-o", `go-template={{range .items}}{{if not .metadata.deletionTimestamp}}{{.metadata.name}} {{.metadata.uid}} {{end}}{{end}}`)
}

func TestKappRefusesTheSameConfigurationFromAnEmptyState(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"app", "label:part=one"} {
		t.Run(name, func(t *testing.T) {
			a := newApp(t)
			name := strings.Replace(name, "one", a.ns, 1)
			first, second := a.sibling(name, configMap("production", "")), a.sibling(name, configMap("production", ""))
			first.Apply()
			assert.Regexp(t, "adopt = true.*import", second.failApply())
			second.Destroy()
			first.RequireEmptyPlan()
		})
	}
}

func TestKappGivesAnImportedAppToItsNewStateAlone(t *testing.T) {
	a := newApp(t, configMap("settings", "a: one"))
	a.Apply()
	other := a.sibling("app", configMap("settings", "a: two"))
	_, err := other.Run("import", "carvel_kapp.app", a.ns+"/app")
	require.NoError(t, err)
	other.Apply()
	assert.Contains(t, harness.Unwrap(a.Destroy()), "another carvel_kapp resource has taken over")
	assert.Equal(t, "two", a.field("configmap/settings", ".data.a"))
}

func TestKappDeletesNothingInACreate(t *testing.T) {
	a := newApp(t, configMap("both", ""), configMap("rest", ""), job("broken", "backoffLimit: 0,", cluster.ImageCrashing))
	a.failApply()
	other := a.sibling("app", configMap("both", ""))
	assert.Regexp(t, "objects that the manifests lack.*ConfigMap/rest", harness.Unwrap(other.Apply()))
	assert.Empty(t, a.order("delete"))
	assert.Regexp(t, `- "ConfigMap/rest" = "not in the manifests"`, other.converge())
	assert.Nil(t, a.get("configmap/rest"))
}

func TestKappNeverReachesTheOriginalOfARestoredCopy(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"adopt", "import", "import and apply"} {
		t.Run(how, func(t *testing.T) {
			manifests := []string{deployment("web", "", ""), service("web", ""), configMap("settings", "")}
			a := newApp(t, append(manifests, configMap("extra", ""))...)
			a.Apply()
			before := a.uids("deployments,services,configmaps,pods")
			restored := newAppOn(t, a.cluster, harness.Terraform, manifests...)
			for _, name := range []string{"configmap/app", "configmap/settings", "configmap/extra", "deployment/web"} {
				obj := a.get(name)
				obj["metadata"] = map[string]any{"name": obj.Name(), "labels": obj.Labels(), "annotations": obj.Annotations()}
				text, err := json.Marshal(obj)
				require.NoError(t, err)
				_, err = a.cluster.Run(t, "kubectl", string(text), "create", "-n", restored.ns, "-f", "-")
				require.NoError(t, err)
			}
			uid := restored.get("deployment/web").UID()

			if how == "adopt" {
				restored.configure("adopt = true")
			} else {
				out, err := restored.Run("import", "carvel_kapp.app", restored.ns+"/app")
				require.NoError(t, err, out)
			}
			if how != "import" {
				restored.converge()
				assert.Equal(t, uid, restored.get("deployment/web").UID())
			}
			restored.Destroy()
			assert.Nil(t, restored.get("deployment/web"))
			assert.Equal(t, before, a.uids("deployments,services,configmaps,pods"))
			a.RequireEmptyPlan()
		})
	}
}

func TestKappPrunesDataOnlyWithConsent(t *testing.T) {
	doomed := workload("StatefulSet", "db", claimTemplate+" persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete},", "")
	a := newApp(t, claim("shown", "1Gi"), claim("unseen", "1Gi"), claim("listed", "1Gi"), claim("owned", "1Gi"), doomed, configMap("owner", ""))
	a.Apply()
	a.asController("pvc/owned", `{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"ConfigMap","name":"owner","uid":"`+a.get("configmap/owner").UID()+`"}]}}`)
	a.eventually("the StatefulSet owns its claim", func() bool { return len(a.get("pvc/data-db-0").Owners()) > 0 })
	before := a.uids("pvc")

	a.manifests(claim("unseen", "1Gi"), claim("listed", "1Gi"))
	assert.Regexp(t, "Will be left in place.*- PersistentVolumeClaim/shown", a.planText())
	out := harness.Unwrap(a.Apply())
	assert.Contains(t, out, "ConfigMap/owner, because it holds PersistentVolumeClaim/owned")
	a.eventually("the StatefulSet's pod is gone", func() bool { return a.get("pod/db-0") == nil })

	unknown := "resource \"terraform_data\" \"yaml\" { input = file(\"app.yml\") }\n"
	a.Write("main.tf", unknown+a.resource("app", "app", "config_yaml = terraform_data.yaml.output"))
	a.manifests(claim("listed", "1Gi"))
	assert.Contains(t, a.converge(), "PersistentVolumeClaim/unseen, because it holds data")
	assert.Equal(t, before, a.uids("pvc"))

	a.configure("force_destroy = true")
	a.manifests(claim("listed", "1Gi"), claim("shown", "1Gi"))
	a.Apply()
	a.manifests(claim("listed", "1Gi"))
	assert.Contains(t, a.Apply(), "Data will be deleted")
	a.configure("")
	a.Apply()
	a.Destroy()
	assert.Equal(t, []string{"configmap/owner", "persistentvolumeclaim/data-db-0", "persistentvolumeclaim/owned", "persistentvolumeclaim/unseen"}, a.leftovers())
}

func TestKappReplacesNoData(t *testing.T) {
	const replace = "kapp.k14s.io/update-strategy: fallback-on-replace"
	manifests := func(template, mode, kept, strategy string) []string {
		spec := strings.Replace(claimTemplate, "1Gi", template, 1) + " persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete},"
		return []string{
			annotated(workload("StatefulSet", "db", spec, ""), replace),
			annotated(strings.Replace(claim("files", "1Gi"), "ReadWriteOnce", mode, 1), strategy), mounting(deployment("web", "", ""), "files"),
			annotated("{apiVersion: v1, kind: ConfigMap, metadata: {name: kept}, immutable: true, data: {a: "+kept+"}}", replace+", helm.sh/resource-policy: keep"),
		}
	}
	a := newApp(t, manifests("1Gi", "ReadWriteOnce", "one", "")...)
	a.Apply()
	before := a.uids("pvc,pods") + a.get("configmap/kept").UID()

	a.manifests(manifests("1Gi", "ReadWriteMany", "one", "")...)
	out := a.failApply()
	assert.Contains(t, out, "the object may hold data")
	assert.NotContains(t, out, "fallback-on-replace")
	a.manifests(manifests("1Gi", "ReadWriteMany", "one", replace)...)
	assert.Contains(t, a.failApply(), "its data would be lost")
	a.manifests(manifests("1Gi", "ReadWriteOnce", "two", "")...)
	assert.Contains(t, a.failApply(), "it is marked to be kept")

	a.manifests(manifests("2Gi", "ReadWriteOnce", "one", "")...)
	a.converge()
	assert.Equal(t, "2Gi", a.field("statefulset/db", ".spec.volumeClaimTemplates[0].spec.resources.requests.storage"))
	assert.Equal(t, before, a.uids("pvc,pods")+a.get("configmap/kept").UID())
}

// operatorLeftovers are what an operator makes beside itself, and would make again.
func operatorLeftovers(t *testing.T, c *harness.Cluster, namespace string) {
	t.Helper()
	_, err := c.Run(t, "kubectl", `{apiVersion: v1, kind: Secret, metadata: {name: operator-webhook-ca}, stringData: {ca.crt: a, tls.crt: b, tls.key: c}}
---
{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: operator-leader}}`, "create", "-n", namespace, "--field-manager=operator", "-f", "-")
	require.NoError(t, err)
}

func TestKappLeavesANamespaceThatHoldsAnythingOfOthers(t *testing.T) {
	a := newApp(t, namespace("NS-secret"), namespace("NS-config"), namespace("NS-operator"))
	a.Apply()
	a.cluster.Kubectl(t, "create", "secret", "generic", "by-hand", "-n", a.ns+"-secret", "--from-literal=a=b")
	a.cluster.KubectlApply(t, a.ns+"-config", configMap("by-hand", ""))
	operatorLeftovers(t, a.cluster, a.ns+"-operator")
	out := harness.Unwrap(a.Destroy())
	assert.Regexp(t, `-secret, because it holds Secret/\S+/by-hand`, out)
	assert.Regexp(t, `-config, because it holds ConfigMap/\S+/by-hand`, out)
	assert.Nil(t, a.get("namespace/"+a.ns+"-operator"))
}

func TestKappAppliesASavedPlanAndNoMore(t *testing.T) {
	a := newApp(t, configMap("settings", "a: one"))
	a.Apply()
	add := func(name string) {
		a.cluster.Kapp(t, configMap(name, ""), "deploy", "--patch", "-a", "app", "-n", a.ns, "-f", "-")
	}
	a.manifests(configMap("settings", "a: two"))
	saved := a.Plan().File
	a.manifests(configMap("settings", "a: unreviewed"))
	start := time.Now()
	assert.Contains(t, a.Fail("apply", saved), "inputs_digest")
	assert.Empty(t, a.writesSince(start))

	a.manifests(configMap("settings", "a: two"))
	saved = a.Plan().File
	add("added")
	a.Apply(saved)
	assert.NotNil(t, a.get("configmap/added"))

	saved = a.Plan("-destroy").File
	add("later")
	assert.Contains(t, harness.Unwrap(a.Apply(saved)), "ConfigMap/later, because it was added to the app after the last refresh")
	assert.Equal(t, []string{"configmap/later"}, a.leftovers())
}

func TestKappDeletesOnlyWhatIsStillItsOwn(t *testing.T) {
	a := newApp(t, configMap("stays", ""), configMap("taken", ""))
	a.Apply()
	var once sync.Once
	proxy := a.cluster.Proxy(t, cluster.ProxyOptions{Hook: func(r *http.Request) cluster.Fault {
		if r.Method == http.MethodDelete {
			once.Do(func() { a.kubectl("label", "--overwrite", "configmap/taken", object.AppLabel+"=other") })
		}
		return nil
	}})
	a.Setenv("KUBECONFIG", proxy.Kubeconfig)
	a.manifests(configMap("stays", ""))
	a.converge()
	assert.Equal(t, "other", a.get("configmap/taken").Labels().Text(object.AppLabel))
}

func TestKappKeepsStateWhenADestroyPointsAtAnotherCluster(t *testing.T) {
	a := newApp(t, configMap("settings", ""))
	a.Apply()
	a.Setenv("KUBECONFIG", harness.SecondCluster(t).Kubeconfig)
	assert.Contains(t, a.Fail("destroy", "-auto-approve"), "Nothing was deleted, because the app was deployed to")
	a.Setenv("KUBECONFIG", a.cluster.Kubeconfig)
	a.Destroy()
	assert.Empty(t, a.leftovers())
}

func TestKappRestartsAgainAfterAFailedRestart(t *testing.T) {
	a := newApp(t, deployment("web", "", ""))
	mark := func() string {
		return a.get("deployment/web").Map("spec", "template").Annotations().Text(object.Restart)
	}
	a.configure(`restart_triggers = { v = "a" }`)
	a.Apply()
	a.configure(`restart_triggers = { v = "b" }`)
	a.manifests(deployment("web", "", ""), job("broken", "backoffLimit: 0,", cluster.ImageCrashing))
	a.failApply()
	forB := mark()
	require.NotEmpty(t, forB)
	a.configure(`restart_triggers = { v = "c" }`)
	a.manifests(deployment("web", "", ""))
	a.converge()
	assert.NotEqual(t, forB, mark())
}

func TestKappPlansAnUpdateWhenTheStateKeyIsLost(t *testing.T) {
	a := newApp(t, configMap("settings", "a: one"))
	a.Write("main.tf", a.resource("app", "app", `config_yaml_wo = file("app.yml")`))
	a.Apply()
	a.kubectl("annotate", "configmap/app", "terraform.carvel.dev/state-key-")
	a.asController("configmap/settings", `{"data":{"a":"edited"}}`)
	assert.Contains(t, a.converge(), "has lost the key")
	assert.Equal(t, "one", a.field("configmap/settings", ".data.a"))
}

func TestKappWritesSecretValuesNowhereButInTheirData(t *testing.T) {
	manifests := func(version, plain string) []string {
		return []string{
			"{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}",
			annotated("{apiVersion: v1, kind: Secret, metadata: {name: versioned}, stringData: {password: hunter"+version+"}}", `kapp.k14s.io/versioned: ""`),
			configMap("masked", "password: hunter2"), configMap("plain", "a: "+plain),
			`{apiVersion: kapp.k14s.io/v1alpha1, kind: Config, diffMaskRules: [{path: [data],
  resourceMatchers: [{kindNamespaceNameMatcher: {kind: ConfigMap, namespace: NS, name: masked}}]}]}`,
		}
	}
	a := newApp(t, manifests("4", "two")...)
	annotations := func() string {
		return a.kubectl("get", "secrets,configmaps", "-o", "jsonpath={.items[*].metadata.annotations}")
	}
	a.cluster.Kapp(t, a.yaml(manifests("3", "one")...), "deploy", "-a", "app", "-n", a.ns, "-f", "-")
	require.Contains(t, annotations(), "hunter")
	a.configure("adopt = true")
	a.converge()
	assert.NotContains(t, annotations(), "hunter")
	assert.Contains(t, a.get("configmap/plain").Annotations(), object.Original)
}
