package acceptance

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

const claimTemplate = "serviceName: db, volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}],"

func (a *app) endpoints(service string) []string {
	return strings.Fields(a.kubectl("get", "endpointslices", "-l", "kubernetes.io/service-name="+service,
		"-o", "jsonpath={.items[*].endpoints[?(@.conditions.ready==true)].targetRef.name}"))
}

func TestKappAdoptsOnlyWhenAskedAndInPlace(t *testing.T) {
	manifests := func(image string) []string {
		return []string{
			deployment("web", "", "image: "+image+","), service("web", "type: NodePort,"), workload("StatefulSet", "db", claimTemplate, "image: "+image+","),
			withMetadata(job("migrate", "", "one"), "labels: {version: "+image+"}"), configMap("settings", "a: b"),
			"{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {containers: [{name: main, image: one}]}}",
		}
	}
	a := newApp(t, append(manifests("one"), configMap("new", ""))...)
	a.kubectlApply(manifests("one")...)
	a.kubectl("annotate", "configmap/settings", "meta.helm.sh/release-name=shop", "meta.helm.sh/release-namespace=prod", "--field-manager=helm")
	a.eventually("the Service has endpoints", func() bool { return len(a.endpoints("web")) > 0 })
	immutable := func() string {
		return a.field("deployment/web", ".metadata.uid}{.spec.selector") + a.field("service/web", ".metadata.uid}{.spec") +
			a.field("statefulset/db", ".metadata.uid}{.spec.selector}{.spec.volumeClaimTemplates") + a.field("job/migrate", ".metadata.uid}{.spec") +
			a.field("pod/bare", ".metadata.uid}{.spec")
	}
	before := immutable()

	assert.Contains(t, a.planText(), "would be refused")
	out := a.failApply()
	assert.Contains(t, out, "ConfigMap/settings: it belongs to the Helm release prod/shop; set adopt = true")
	assert.Contains(t, out, "Deployment/web: it belongs to whoever wrote it with kubectl")
	assert.Empty(t, a.writesSince(time.Time{}))

	a.configure("adopt = true")
	out = a.converge()
	assert.Regexp(t, `Adoption removes these fields.* ConfigMap/settings: \S+release-name"\], \S+release-namespace"\]`, out)
	assert.NotRegexp(t, `/(web|db|migrate|bare): (spec|metadata)`, out)
	assert.Equal(t, before, immutable())
	assert.NotEmpty(t, a.endpoints("web"))
	assert.NotContains(t, a.get("configmap/settings").Annotations(), "meta.helm.sh/release-name")

	a.configure("")
	a.manifests(manifests("two")...)
	a.converge()
	assert.Equal(t, before, immutable())
	assert.NotEmpty(t, a.endpoints("web"))
	a.Destroy()
	assert.Equal(t, []string{"persistentvolumeclaim/data-db-0"}, a.leftovers())
}

func TestKappTakesAnotherAppsObjectsOnlyByKappsFlags(t *testing.T) {
	a := newApp(t, deployment("web", "", ""), service("web", ""))
	other := a.sibling("other", deployment("web", "", ""), service("web", ""), configMap("theirs", ""))
	other.Apply()
	a.configure("adopt = true")
	assert.Contains(t, a.failApply(), "Deployment/web: it belongs to the kapp app "+a.ns+"/other")

	a.configure(`deploy { raw_options = ["--dangerous-ownership-override-allowed-apps=other"] }`)
	a.converge()
	other.Destroy()
	a.RequireEmptyPlan()
	assert.NotEmpty(t, a.endpoints("web"))
}

func TestKappRefusesTwoResourcesForOneApp(t *testing.T) {
	a := newApp(t, configMap("first", ""))
	a.Apply()
	a.Write("second.tf", a.resource("second", "app", fmt.Sprintf("adopt = true\nconfig_yaml = %q", configMap("second", ""))))
	assert.Contains(t, a.failApply(), "two carvel_kapp resources name the app")
	a.Remove("second.tf")

	elsewhere := a.sibling("app", configMap("second", ""))
	assert.Contains(t, elsewhere.failApply(), "it was deployed by another carvel_kapp resource")
	assert.NotNil(t, a.get("configmap/first"))

	elsewhere.configure("adopt = true")
	assert.Regexp(t, "objects that the manifests lack.*ConfigMap/first", harness.Unwrap(elsewhere.Apply()))
	assert.NotNil(t, a.get("configmap/first"))
	elsewhere.converge()
	assert.Nil(t, a.get("configmap/first"))
	assert.Contains(t, a.failApply(), "another carvel_kapp resource has taken over")
	a.Destroy()
	assert.NotNil(t, a.get("configmap/second"))
}

func TestKappRestoresALostRecord(t *testing.T) {
	a := newApp(t, deployment("web", "", ""))
	a.Apply()
	before := a.get("deployment/web")
	a.kubectl("delete", "configmap/app")
	assert.Contains(t, a.converge(), "its record is missing")
	assert.Contains(t, a.field("configmap/app", ".data.spec"), before.Labels().Text(object.AppLabel))
	assert.Equal(t, before.UID(), a.get("deployment/web").UID())

	a.kubectl("delete", "configmap/app")
	a.Destroy()
	assert.Empty(t, a.leftovers())
}

func TestKappUsesWhatIsAlreadyThereAndLeavesIt(t *testing.T) {
	manifests := func(label string) []string {
		return []string{
			withMetadata(namespace("NS"), "labels: {"+label+": x}"), withMetadata(namespace("default"), "labels: {NS-"+label+": x}"),
			"{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}, imagePullSecrets: [{name: registry}]}",
		}
	}
	a := newApp(t, manifests("first")...)
	a.kubectl("label", "namespace", a.ns, "theirs=x")
	a.converge()
	a.kubectl("label", "namespace", a.ns, "later=x")
	a.RequireEmptyPlan()
	a.kubectl("label", "namespace", a.ns, "first-")
	assert.Contains(t, a.converge(), "drifted: metadata.labels.first")

	a.manifests(manifests("second")...)
	a.converge()
	a.Destroy()
	assert.Equal(t, object.Object{"kubernetes.io/metadata.name": a.ns, "theirs": "x", "later": "x", "second": "x"}, a.get("namespace/"+a.ns).Labels())
	assert.Equal(t, "registry", a.field("serviceaccount/default", ".imagePullSecrets[0].name"))
}

func TestKappSharesANamespaceBetweenApps(t *testing.T) {
	a := newApp(t, withMetadata(namespace("NS-shared"), "labels: {first: x}"))
	a.converge()
	other := a.sibling("other", withMetadata(namespace("NS-shared"), "labels: {second: x}"), withMetadata(configMap("theirs", ""), "namespace: NS-shared"))
	other.converge()
	a.RequireEmptyPlan()
	assert.Regexp(t, `Namespace/\S+-shared, because it holds ConfigMap/\S+/theirs`, strings.Join(strings.Fields(a.Destroy()), " "))
	other.RequireEmptyPlan()
}

func TestKappLeavesACRDThatOthersUse(t *testing.T) {
	all := []string{crd("Widget", "Namespaced"), crd("Gadget", "Namespaced"), custom("Widget", "ours", ""), configMap("anchor", "")}
	a := newApp(t, all...)
	a.Apply()
	a.kubectlApply(custom("Widget", "theirs", ""), withMetadata(custom("Gadget", "child", ""),
		"ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: anchor, uid: "+a.get("configmap/anchor").UID()+"}]"))
	widgets := "crd/widgets." + a.ns + ".example.com"
	uid := a.get(widgets).UID()

	a.manifests(configMap("anchor", ""))
	assert.Contains(t, a.converge(), "because it holds Widget/theirs. With force_destroy")
	assert.NotNil(t, a.getCustom("Widget", "theirs"))
	assert.Nil(t, a.getCustom("Widget", "ours"))
	assert.Nil(t, a.get("crd/gadgets."+a.ns+".example.com"), "what descends from the app is the app's")

	a.manifests(all...)
	a.configure("force_destroy = true")
	a.converge()
	assert.Equal(t, uid, a.get(widgets).UID())
	a.Destroy()
	assert.Nil(t, a.get(widgets))
}

func TestKappLeavesVolumesAndTheirNamespace(t *testing.T) {
	inner := func(manifest string) string { return withMetadata(manifest, "namespace: NS-data") }
	a := newApp(t, namespace("NS-data"), inner(workload("StatefulSet", "db", claimTemplate, "")), namespace("NS-busy"), configMap("anchor", ""))
	a.converge()
	a.cluster.KubectlApply(t, a.ns+"-busy", deployment("theirs", "", ""))
	a.kubectlApply(withMetadata(configMap("copied", ""), "labels: {kapp.k14s.io/app: \""+a.get("configmap/anchor").Labels().Text(object.AppLabel)+"\"}"))
	a.RequireEmptyPlan()

	out := strings.Join(strings.Fields(a.Destroy()), " ")
	assert.Regexp(t, `Namespace/\S+-data, because it holds PersistentVolumeClaim/\S+/data-db-0`, out)
	assert.Regexp(t, `Namespace/\S+-busy, because it holds .*Deployment/\S+/theirs`, out)
	assert.Regexp(t, `controllers made were left in place.*ConfigMap/copied PersistentVolumeClaim/\S+/data-db-0`, out)
	assert.Equal(t, "persistentvolumeclaim/data-db-0\n", a.cluster.Kubectl(t, "get", "all,pvc", "-n", a.ns+"-data", "-o", "name"))
	assert.Equal(t, []string{"configmap/copied"}, a.leftovers())
}

func TestKappLeavesWhatADeleteFilterExcludes(t *testing.T) {
	a := newApp(t, namespace("NS-kept"), configMap("settings", ""))
	a.configure(`delete { raw_options = ["--filter={\"not\":{\"resource\":{\"kinds\":[\"Namespace\"]}}}"] }`)
	a.Apply()
	a.Destroy()
	assert.Equal(t, "Active", a.field("namespace/"+a.ns+"-kept", ".status.phase"))
	assert.Empty(t, a.leftovers())
	a.converge()
}

func TestKappScopesOnlyServicesOfItsOwnPods(t *testing.T) {
	a := newApp(t, service("operated", ""), service("web", ""), deployment("web", "", ""))
	a.kubectlApply(deployment("operated", "", ""))
	a.converge()
	a.eventually("both Services have endpoints", func() bool { return len(a.endpoints("operated")) > 0 && len(a.endpoints("web")) > 0 })
	assert.Contains(t, a.get("service/web").Map("spec", "selector"), object.AppLabel)

	a.manifests(service("operated", ""), service("web", ""))
	a.converge()
	assert.NotContains(t, a.get("service/web").Map("spec", "selector"), object.AppLabel, "the pods are no longer the app's")
}

func TestKappDoesNotOverwriteKubernetesOwnRoles(t *testing.T) {
	a := newApp(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "system:heapster"},
  rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]}`)
	before := a.get("clusterrole/system:heapster")
	assert.Contains(t, a.failApply(), "ClusterRole/system:heapster: the manifest would overwrite its rules")
	assert.Equal(t, before, a.get("clusterrole/system:heapster"))
}

func TestKappLeavesAVolumeWhoseClaimStays(t *testing.T) {
	a := newApp(t, `{apiVersion: v1, kind: PersistentVolume, metadata: {name: NS},
  spec: {storageClassName: NS, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /data}}}`,
		workload("StatefulSet", "db", strings.Replace(claimTemplate, "accessModes", "storageClassName: NS, volumeName: NS, accessModes", 1), ""))
	a.configure(`timeouts { delete = "1m" }`)
	a.Apply()
	assert.Contains(t, harness.Unwrap(a.Destroy()), "because it is bound to PersistentVolumeClaim/data-db-0, which stays")
	assert.False(t, a.get("pv/"+a.ns) == nil || a.get("pv/"+a.ns).Terminating())
}

func TestKappPrunesNothingThatHoldsWhatTheAppKeeps(t *testing.T) {
	kept := []string{configMap("parent", ""), custom("Widget", "w", "")}
	a := newApp(t, append(kept, crd("Widget", "Namespaced"), namespace("NS-inner"), "{apiVersion: v1, kind: Secret, metadata: {name: spared, namespace: NS-inner}}")...)
	a.Apply()
	a.patchCustom("Widget", "w", `{"metadata":{"ownerReferences":[{"apiVersion":"v1","kind":"ConfigMap","name":"parent","uid":"`+a.get("configmap/parent").UID()+`"}]}}`)
	a.manifests(kept...)
	a.configure(`deploy { raw_options = ["--filter={\"not\":{\"resource\":{\"kinds\":[\"Secret\"]}}}"] }`)
	out := a.converge()
	assert.Contains(t, out, "because it holds Widget/w")
	assert.Contains(t, out, "because it holds Secret/"+a.ns+"-inner/spared")
	assert.NotNil(t, a.getCustom("Widget", "w"))
}

func TestKappLeavesAnotherClustersAppOfTheSameLabel(t *testing.T) {
	a := newApp(t, configMap("ours", ""))
	name := "label:part=" + a.ns
	a.Write("main.tf", a.resource("app", name, `files = ["app.yml"]`))
	a.Apply()
	a.cluster = harness.SecondCluster(t)
	a.kubectl("create", "namespace", a.ns)
	a.cluster.Kapp(t, configMap("theirs", ""), "deploy", "-a", name, "-n", a.ns, "-f", "-")
	a.Setenv("KUBECONFIG", a.cluster.Kubeconfig)
	assert.Contains(t, a.failApply(), "already carry the label")
	assert.Contains(t, a.Fail("destroy", "-auto-approve"), "Nothing was deleted")
	assert.Equal(t, []string{"configmap/theirs"}, a.leftovers())
}
