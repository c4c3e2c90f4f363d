// Package merge works out what an update writes: the manifest, kapp's rebase rules, and the fields that
// belong to other writers. Drift is where that would alter the live object.
package merge

import (
	"maps"
	"reflect"
	"slices"

	ctldiff "carvel.dev/kapp/pkg/kapp/diff"
	ctlres "carvel.dev/kapp/pkg/kapp/resources"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Input is not changed by a merge.
type Input struct {
	Manifest object.Object
	Live     object.Object
	// Previous is the manifest last deployed, if known. What it set and Manifest does not is removed.
	Previous object.Object
	Rebase   []ctlres.ResourceModWithMultiple
	Ignored  []fieldpath.Path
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

	rebased, err := ctldiff.NewRebasedResource(live.Resource(), manifest.Resource(), in.Rebase).Resource()
	if err != nil {
		return nil, err
	}
	target, own := object.Object(rebased.UnstructuredObject()), ownersOf(in.Live)
	delete(live, "status")

	k := keeper{all: in.Guest, tracked: len(own) > 0}
	k.keepInMap(target, live, in.Previous, own, "")
	if !in.Guest {
		for _, key := range []string{object.Original, object.OriginalMD5, object.Identity, object.LastApplied, object.LeftBy} {
			if !manifest.Annotations().Has(key) {
				delete(target.Annotations(), key)
			}
		}
	}
	for _, key := range []string{"finalizers", "ownerReferences"} {
		mergeMetadataList(key, target, manifest, own.field("metadata", key), in.Guest)
	}
	keepSecretKeys(target, live, in.Previous, own)
	keepOperations(target, live, in.Previous, own)
	keepGenerated(target, live, manifest, in.Previous)
	for _, path := range in.Ignored {
		path.CopyFrom(target, live)
	}
	return target, nil
}

// mergeMetadataList follows the manifest in the lists that kapp's rebase rules take from the cluster whole.
func mergeMetadataList(key string, target, manifest object.Object, own owners, keepAll bool) {
	wanted, _ := manifest.Get("metadata", key).([]any)
	present, _ := target.Get("metadata", key).([]any)
	among := func(list []any, item any) bool {
		return slices.ContainsFunc(list, func(other any) bool {
			reference, _ := other.(map[string]any)
			return reflect.DeepEqual(other, item) || hasKey(item, map[string]any{"uid": reference["uid"]}, false)
		})
	}
	merged := slices.DeleteFunc(slices.Clone(present), func(item any) bool {
		itemOwners, _ := own.element(item)
		return !keepAll && itemOwners.by(self) && !among(wanted, item)
	})
	for _, item := range wanted {
		if !among(merged, item) {
			merged = append(merged, item)
		}
	}
	delete(target.Map("metadata"), key)
	if len(merged) > 0 {
		target.Map("metadata")[key] = merged
	}
}

// keepSecretKeys keeps keys whoever added them: they may exist nowhere else.
func keepSecretKeys(target, live, previous object.Object, own owners) {
	if live.GroupKind() != object.Secret {
		return
	}
	deployed := live.LastDeployed()
	deployed.FoldStringData()
	for key, value := range live.Map("data") {
		// A replacement makes the provider the manager of every key, so the history says which it set.
		setByApp := deployed.Map("data").Has(key) || deployed == nil && own.field("data", key).by(self)
		if !target.Map("data").Has(key) && !previous.Map("data").Has(key) && !setByApp {
			target.Ensure("data")[key] = value
		}
	}
}

// keepOperations keeps the results of scaling and of a rollout restart, which are not edits.
func keepOperations(target, live, previous object.Object, own owners) {
	if spec := target.Map("spec"); spec != nil && spec["replicas"] == nil && live.Get("spec", "replicas") != nil &&
		(previous.Get("spec", "replicas") == nil || own.field("spec", "replicas").by(controller)) {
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
		if previous == nil && Covers(live["spec"], wanted) || previous != nil && len(fieldpath.Changed(withImagesOf(previous, live), wanted)) == 0 {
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
