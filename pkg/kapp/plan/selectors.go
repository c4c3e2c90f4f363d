package plan

import (
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// fitImmutable leaves kapp's labels as they are in the fields of an existing workload that cannot change.
func (cs *ChangeSet) fitImmutable(c *Change) {
	manifest, live, kind := c.Manifest, c.Live, c.Ref.GroupKind()
	if live == nil || live.Terminating() || !object.IsWorkload(kind) {
		return
	}
	if selector := manifest.Map("spec", "selector"); selector.Has("matchLabels") || live.Map("spec", "selector").Has("matchLabels") && selector != nil {
		cs.mirror(selector, live.Map("spec", "selector"), "matchLabels")
		// Pods must go on matching a selector that has an earlier app's label.
		if value, scoped := selector.Map("matchLabels")[cs.label.Key]; scoped && manifest.PodLabels() != nil {
			manifest.PodLabels()[cs.label.Key] = value
		}
	}
	if template := manifest.Map("spec", "template"); kind == object.Job && template != nil {
		cs.mirror(template.Ensure("metadata"), live.Map("spec", "template", "metadata"), "labels")
	}
	claims := live.Maps("spec", "volumeClaimTemplates")
	for i, claim := range manifest.Maps("spec", "volumeClaimTemplates") {
		if i < len(claims) && claim.Map("metadata") != nil {
			cs.mirror(claim.Map("metadata"), claims[i].Map("metadata"), "labels")
		}
	}
}

// mirror makes kapp's labels in parent[key] what they are in the live object's.
func (cs *ChangeSet) mirror(parent, liveParent object.Object, key string) {
	for _, label := range []string{cs.label.Key, object.AssociationLabel} {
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
func (cs *ChangeSet) fitService(c *Change) {
	selector := c.Manifest.Map("spec", "selector")
	if c.Ref.GroupKind() != object.Service || !cs.label.On(selector) || c.Item.Manifest.Map("spec", "selector").Has(cs.label.Key) {
		return
	}
	exists := c.Live != nil && !c.Live.Terminating()
	// The first deploy after an import touches nothing that its plan did not show.
	imported := exists && cs.prior.Input == "" && c.sameRevision()
	if exists && !cs.label.On(c.Live.Map("spec", "selector")) || !imported && !cs.pods.selectedBy(c.Ref.Namespace, selector, cs.label.Key) {
		delete(selector, cs.label.Key)
	}
}

// podIndex holds the labels of the app's pods, under each label that they have.
type podIndex map[podLabel][]object.Object

type podLabel struct {
	namespace string
	label     object.Label
}

func indexPods(changes []Change, app object.Label) podIndex {
	index := podIndex{}
	for _, c := range changes {
		annotations := c.Manifest.Annotations()
		if labels := c.Manifest.PodLabels(); app.On(labels) && !annotations.Has(object.Exists) && !annotations.Has(object.Noop) {
			for key := range labels {
				at := podLabel{c.Ref.Namespace, object.Label{Key: key, Value: labels.Text(key)}}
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
