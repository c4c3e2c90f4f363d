package kapp

import (
	"maps"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// fitImmutable leaves kapp's labels as they are in the fields of an existing workload that cannot change.
func (d *deployment) fitImmutable(st *step) {
	manifest, live, kind := st.manifest, st.live, st.ref.GroupKind()
	if live == nil || live.Terminating() || !object.IsWorkload(kind) {
		return
	}
	if selector := manifest.Map("spec", "selector"); selector.Has("matchLabels") || live.Map("spec", "selector").Has("matchLabels") && selector != nil {
		d.mirror(selector, live.Map("spec", "selector"), "matchLabels")
		// Pods must go on matching a selector that has an earlier app's label.
		if value, scoped := selector.Map("matchLabels")[d.label.Key]; scoped && manifest.PodLabels() != nil {
			manifest.PodLabels()[d.label.Key] = value
		}
	}
	if template := manifest.Map("spec", "template"); kind == object.Job && template != nil {
		d.mirror(template.Ensure("metadata"), live.Map("spec", "template", "metadata"), "labels")
	}
	claims := live.Maps("spec", "volumeClaimTemplates")
	for i, claim := range manifest.Maps("spec", "volumeClaimTemplates") {
		if i < len(claims) && claim.Map("metadata") != nil {
			d.mirror(claim.Map("metadata"), claims[i].Map("metadata"), "labels")
		}
	}
}

// mirror makes kapp's labels in parent[key] what they are in the live object's.
func (d *deployment) mirror(parent, liveParent object.Object, key string) {
	for _, label := range []string{d.label.Key, object.AssociationLabel} {
		if value, present := liveParent.Map(key)[label]; present {
			parent.Ensure(key)[label] = value
		} else {
			delete(parent.Map(key), label)
		}
	}
	if len(parent.Map(key)) == 0 {
		delete(parent, key)
	}
}

// fitService takes the app's label out of a Service's selector where it would cost the Service its endpoints:
// if the pods are not the app's, or the Service already selects pods that do not have the label yet.
func (d *deployment) fitService(st *step) {
	selector := st.manifest.Map("spec", "selector")
	if st.ref.GroupKind() != object.Service || !d.label.On(selector) || st.item.Manifest.Map("spec", "selector").Has(d.label.Key) {
		return
	}
	exists := st.live != nil && !st.live.Terminating()
	// The first deploy after an import touches nothing that its plan did not show.
	imported := exists && d.prior.Input == "" && st.before != nil && st.before.Revision == st.entry.Revision
	if exists && !d.label.On(st.live.Map("spec", "selector")) || !imported && !d.pods.selectedBy(st.ref.Namespace, selector, d.label.Key) {
		delete(selector, d.label.Key)
	}
}

// podIndex holds the labels of the app's pods, under each label that they have.
type podIndex map[podLabel][]object.Object

type podLabel struct {
	namespace string
	label     object.Label
}

func indexPods(steps []*step, app object.Label) podIndex {
	index := podIndex{}
	for _, st := range steps {
		annotations := st.manifest.Annotations()
		if labels := st.manifest.PodLabels(); app.On(labels) && !annotations.Has(object.Exists) && !annotations.Has(object.Noop) {
			// A copy, as the manifest is fitted again after a conflict.
			labels = maps.Clone(labels)
			for key := range labels {
				at := podLabel{st.ref.Namespace, object.Label{Key: key, Value: labels.Text(key)}}
				index[at] = append(index[at], labels)
			}
		}
	}
	return index
}

func (index podIndex) selectedBy(namespace string, selector object.Object, appKey string) bool {
	var fewest []object.Object
	first := true
	for key := range selector {
		if candidates := index[podLabel{namespace, object.Label{Key: key, Value: selector.Text(key)}}]; key != appKey && (first || len(candidates) < len(fewest)) {
			fewest, first = candidates, false
		}
	}
	return slices.ContainsFunc(fewest, func(labels object.Object) bool {
		return merge.Covers(map[string]any(labels), map[string]any(selector))
	})
}
