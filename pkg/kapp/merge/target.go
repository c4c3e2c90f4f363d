// Package merge works out what an update writes: the manifest, kapp's rebase rules, and the fields that
// belong to other writers. Drift is where that would alter the live object.
package merge

import (
	"maps"
	"slices"

	ctldiff "carvel.dev/kapp/pkg/kapp/diff"
	ctlres "carvel.dev/kapp/pkg/kapp/resources"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Input is not changed by a merge.
type Input struct {
	Manifest object.Object
	Live     object.Object
	// Previous is the manifest last deployed, if known. What it set and Manifest does not is removed.
	Previous object.Object
	// Observed is what drift is measured against, if known: the object after the last write. What others had
	// put in it by then is kept, as no plan names it. Values that have changed since may be hashes.
	Observed object.Object
	Rebase   []ctlres.ResourceModWithMultiple
	Ignored  []fieldpath.Path
	// Adopting says that the object is not the app's yet, so that what the provider or kapp wrote is another app's.
	Adopting bool
	// Guest keeps every field that no manifest set, whoever wrote it.
	Guest bool
}

// Target returns the object to write. It may share memory with the input.
func Target(in Input) (object.Object, error) {
	manifest := maps.Clone(in.Manifest)
	manifest.FoldStringData()
	live := maps.Clone(in.Live)
	metadata := maps.Clone(live.Map("metadata"))
	// The server keeps managedFields that a write leaves out.
	delete(metadata, "managedFields")
	live["metadata"] = map[string]any(metadata)

	rebased, err := ctldiff.NewRebasedResource(live.Resource(), manifest.Resource(), withoutBundleRules(in.Rebase, live)).Resource()
	if err != nil {
		return nil, err
	}
	target, own := object.Object(rebased.UnstructuredObject()), ownersOf(in.Live)
	delete(live, "status")
	keepOperations(target, live, in.Previous, own)

	k := keeper{Input: in, tracked: len(own) > 0, listed: readKept(live, own)}
	target = k.merge(place{
		shape: live.GroupKind().String() + ":", own: own,
		wanted: slotOf(target), live: slotOf(live), previous: slotOf(in.Previous), observed: slotOf(in.Observed),
	}, lineage{}).fields()
	writeKept(target, k.noted)

	for _, key := range []string{"finalizers", "ownerReferences"} {
		k.mergeMetadataList(key, target, own.field("metadata", key).elements())
	}
	keepGenerated(target, live, manifest, in.Previous)
	exposeImmutable(target, live, manifest, in.Previous)
	keepStatus(target, in.Live)
	for _, path := range in.Ignored {
		path.CopyFrom(target, live)
	}
	return target, nil
}

// withoutBundleRules leaves out kapp's rules for CA bundles. They pair webhooks by position, and bring back a
// conversion webhook that the manifest has dropped.
func withoutBundleRules(rebase []ctlres.ResourceModWithMultiple, live object.Object) []ctlres.ResourceModWithMultiple {
	return slices.DeleteFunc(slices.Clone(rebase), func(mod ctlres.ResourceModWithMultiple) bool {
		rule, copies := mod.(ctlres.FieldCopyMod)
		if !copies || len(rule.Path) == 0 || len(rule.Sources) == 0 || rule.Sources[0] != ctlres.FieldCopyModSourceNew {
			return false
		}
		last := rule.Path[len(rule.Path)-1].MapKey
		return last != nil && *last == "caBundle" && caBundles.MatchString(live.GroupKind().String()+":.caBundle")
	})
}

// mergeMetadataList follows the manifest in the lists that kapp's rebase rules take from the cluster whole.
func (k *keeper) mergeMetadataList(key string, target object.Object, own elementOwners) {
	wanted, _ := k.Manifest.Get("metadata", key).([]any)
	present, _ := target.Get("metadata", key).([]any)
	previous, _ := k.Previous.Get("metadata", key).([]any)
	observed, _ := k.Observed.Get("metadata", key).([]any)
	among := func(list []any, item any) bool {
		return slices.ContainsFunc(list, func(other any) bool {
			return fieldpath.Equal(identity(other, []string{"uid"}), identity(item, []string{"uid"}))
		})
	}
	merged := slices.DeleteFunc(slices.Clone(present), func(item any) bool {
		inherited := k.Guest || k.Adopting || k.Previous != nil && among(observed, item)
		setByApp := among(previous, item) || own.of(item).all().includes(self) && !inherited
		return setByApp && !among(wanted, item)
	})
	for _, item := range wanted {
		if !among(merged, item) {
			merged = append(merged, item)
		}
	}
	slot{merged, len(merged) > 0}.storeIn(target.Map("metadata"), key)
}

// exposeImmutable makes the server refuse the removal of an immutable value, as it would any other change to
// one. kapp's rebase rules would carry the old value over, and the update would succeed without effect.
func exposeImmutable(target, live, manifest, previous object.Object) {
	removed := func(key, value string) bool {
		return previous.Text("spec", key) == value && live.Text("spec", key) == value && manifest.Text("spec", key) == ""
	}
	switch kind := live.GroupKind(); {
	case kind == object.Service && removed("clusterIP", "None") && manifest.Text("spec", "type") != "ExternalName":
		// The server also reads a missing address as the old one. This one can never be allocated.
		target.Map("spec")["clusterIP"] = "0.0.0.0"
	case kind == object.PersistentVolumeClaim && removed("volumeMode", "Block"):
		delete(target.Map("spec"), "volumeMode")
	}
}

// keepStatus is for a custom resource with no status subresource, which loses the status that a write leaves out.
func keepStatus(target, live object.Object) {
	hasSubresource := object.BuiltIn(live.GroupKind()) || slices.ContainsFunc(live.Maps("metadata", "managedFields"), func(entry object.Object) bool {
		return entry.Text("subresource") == "status" && entry.APIVersion() == live.APIVersion()
	})
	if !hasSubresource && !object.IsEmpty(live["status"]) {
		target["status"] = runtime.DeepCopyJSONValue(live["status"])
	}
}

// keepOperations keeps the results of scaling and of a rollout restart, which are not edits.
func keepOperations(target, live, previous object.Object, own owners) {
	if spec := target.Map("spec"); spec != nil && spec["replicas"] == nil && live.Get("spec", "replicas") != nil &&
		(previous.Get("spec", "replicas") == nil || own.field("spec", "replicas").all().includes(controllers)) {
		spec["replicas"] = live.Get("spec", "replicas")
	}
	template := target.Map("spec", "template")
	if at := live.Map("spec", "template").Annotations()[object.RestartedAt]; at != nil && template != nil &&
		!template.Annotations().Has(object.RestartedAt) && !previous.Map("spec", "template").Annotations().Has(object.RestartedAt) {
		template.Ensure("metadata", "annotations")[object.RestartedAt] = at
	}
}

// keepGenerated keeps what the server made up at creation, and would refuse to see removed.
func keepGenerated(target, live, manifest, previous object.Object) {
	switch live.GroupKind() {
	case object.Job:
		if live.Get("spec", "manualSelector") == true {
			return
		}
		target.Ensure("spec")["selector"] = live.Get("spec", "selector")
		for _, key := range []string{"controller-uid", "job-name", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name"} {
			if value, found := live.PodLabels()[key]; found {
				target.Ensure("spec", "template", "metadata", "labels")[key] = value
			}
		}
	case object.Pod:
		// Only its images can change. If more does, the server is left to say so.
		wanted := withImagesOf(manifest, live)
		if previous == nil && Covers(live["spec"], wanted) || previous != nil && fieldpath.Equal(withImagesOf(previous, live), wanted) {
			target["spec"] = withImagesOf(live, manifest)
		}
	}
}

// withImagesOf returns a copy of a pod's spec with the images of another's containers.
func withImagesOf(pod, other object.Object) any {
	pod = pod.Copy()
	for _, list := range []string{"containers", "initContainers"} {
		fieldpath.Path{fieldpath.Key("spec"), fieldpath.Key(list), fieldpath.Every(), fieldpath.Key("image")}.CopyFrom(pod, other)
	}
	return pod["spec"]
}
