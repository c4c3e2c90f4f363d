// Package defaults predicts what an API server makes of a manifest. A wrong prediction costs one request.
package defaults

import (
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// fillers are for the kinds that a second write is dear for: others wait for them, or it makes a
// controller or the server's validation go over them again.
var fillers = map[schema.GroupKind]func(object.Object){
	object.CRD:         crd,
	object.Namespace:   namespace,
	object.Deployment:  deployment,
	object.DaemonSet:   daemonSet,
	object.StatefulSet: statefulSet,
}

// Apply returns a copy of the manifest as it is likely to be stored, or nil if its kind is not predicted.
func Apply(manifest object.Object) object.Object {
	filler := fillers[manifest.GroupKind()]
	if filler == nil {
		return nil
	}
	stored := canonical(manifest)
	filler(stored)
	return stored
}

// canonical passes a manifest through its Go type, which drops empty values and respells quantities.
func canonical(manifest object.Object) object.Object {
	converter := runtime.DefaultUnstructuredConverter
	if typed, err := scheme.Scheme.New(manifest.GVK()); err == nil && converter.FromUnstructured(manifest, typed) == nil {
		if content, err := converter.ToUnstructured(typed); err == nil {
			return content
		}
	}
	return manifest.Copy()
}

// fields are defaults by name.
type fields = map[string]any

// fill gives an object, if there is one, the fields that it lacks.
func fill(obj object.Object, defaults fields) {
	for name, value := range defaults {
		if obj != nil && object.IsEmpty(obj[name]) {
			obj[name] = value
		}
	}
}

func crd(obj object.Object) {
	spec, names := obj.Ensure("spec"), obj.Ensure("spec", "names")
	fill(names, fields{"listKind": names.Text("kind") + "List", "singular": strings.ToLower(names.Text("kind"))})
	fill(spec.Ensure("conversion"), fields{"strategy": "None"})
	fill(spec.Map("conversion", "webhook", "clientConfig", "service"), fields{"port": int64(443)})
	if spec["preserveUnknownFields"] == false {
		delete(spec, "preserveUnknownFields")
	}
}

func namespace(obj object.Object) {
	obj.Ensure("metadata", "labels")["kubernetes.io/metadata.name"] = obj.Name()
	fill(obj.Ensure("spec"), fields{"finalizers": []any{"kubernetes"}})
}

func deployment(obj object.Object) {
	spec := obj.Ensure("spec")
	fill(spec, fields{"replicas": int64(1), "progressDeadlineSeconds": int64(600)})
	rolling(spec.Ensure("strategy"), fields{"maxSurge": "25%", "maxUnavailable": "25%"})
	workload(spec)
}

func daemonSet(obj object.Object) {
	spec := obj.Ensure("spec")
	fill(obj.Ensure("metadata", "annotations"), fields{object.TemplateGeneration: "1"})
	rolling(spec.Ensure("updateStrategy"), fields{"maxSurge": int64(0), "maxUnavailable": int64(1)})
	workload(spec)
}

func statefulSet(obj object.Object) {
	spec := obj.Ensure("spec")
	fill(spec, fields{"replicas": int64(1), "podManagementPolicy": "OrderedReady"})
	fill(spec.Ensure("persistentVolumeClaimRetentionPolicy"), fields{"whenDeleted": "Retain", "whenScaled": "Retain"})
	if strategy := spec.Ensure("updateStrategy"); !strategy.Has("type") || strategy.Has("rollingUpdate") {
		rolling(strategy, fields{"partition": int64(0)})
	}
	for _, claim := range spec.Maps("volumeClaimTemplates") {
		maps.Copy(claim, fields{"apiVersion": "v1", "kind": "PersistentVolumeClaim"})
		fill(claim.Ensure("spec"), fields{"volumeMode": "Filesystem"})
		fill(claim.Ensure("status"), fields{"phase": "Pending"})
	}
	workload(spec)
}

func rolling(strategy object.Object, defaults fields) {
	if fill(strategy, fields{"type": "RollingUpdate"}); strategy["type"] == "RollingUpdate" {
		fill(strategy.Ensure("rollingUpdate"), defaults)
	}
}

func workload(spec object.Object) {
	fill(spec, fields{"revisionHistoryLimit": int64(10)})
	pod := spec.Ensure("template", "spec")
	fill(pod, fields{
		"dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "schedulerName": "default-scheduler",
		"securityContext": fields{}, "terminationGracePeriodSeconds": int64(30),
	})
	for _, name := range []string{"serviceAccount", "serviceAccountName"} {
		if pod.Has(name) {
			fill(pod, fields{"serviceAccount": pod[name], "serviceAccountName": pod[name]})
		}
	}
	for _, each := range pod.Containers() {
		container(each)
	}
	for _, volume := range pod.Maps("volumes") {
		for _, source := range []string{"configMap", "secret", "projected", "downwardAPI"} {
			fill(volume.Map(source), fields{"defaultMode": int64(0o644)})
		}
		fill(volume.Map("hostPath"), fields{"type": ""})
	}
}

func container(c object.Object) {
	name, digest, _ := strings.Cut(c.Text("image"), "@")
	_, tag, _ := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	policy := "IfNotPresent"
	if tag == "latest" || tag == "" && digest == "" {
		policy = "Always"
	}
	fill(c, fields{"imagePullPolicy": policy, "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"})
	for _, port := range c.Maps("ports") {
		fill(port, fields{"protocol": "TCP"})
	}
	for _, variable := range c.Maps("env") {
		fill(variable.Map("valueFrom", "fieldRef"), fields{"apiVersion": "v1"})
	}
	for _, name := range []string{"livenessProbe", "readinessProbe", "startupProbe"} {
		probe := c.Map(name)
		fill(probe, fields{"timeoutSeconds": int64(1), "periodSeconds": int64(10), "successThreshold": int64(1), "failureThreshold": int64(3)})
		fill(probe.Map("httpGet"), fields{"path": "/", "scheme": "HTTP"})
		fill(probe.Map("grpc"), fields{"service": ""})
	}
}
