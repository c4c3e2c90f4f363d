package plan

import (
	"maps"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// fitWorkload leaves kapp's labels as they are in the fields of an existing workload that cannot change,
// and in a pod template whose pods would restart only to gain them.
func (cs *ChangeSet) fitWorkload(c *Change) {
	manifest, live, kind := c.Manifest, c.Live, c.Ref.GroupKind()
	if live == nil || live.Terminating() || !object.IsWorkload(kind) || manifest.IsPatch() {
		c.Entry.PodsAsFound = false
		return
	}
	if c.Entry.PodsAsFound = cs.keepsPodsAsFound(c); c.Entry.PodsAsFound {
		template, liveTemplate := manifest.Ensure("spec", "template", "metadata"), live.Map("spec", "template", "metadata")
		cs.mirror(template, liveTemplate, "labels")
		copyKeys(template, liveTemplate, "annotations", object.Restart)
	}
	if selector := manifest.Map("spec", "selector"); selector.Has("matchLabels") || live.Map("spec", "selector").Has("matchLabels") && selector != nil {
		added := cs.addedToSelector(c)
		copyKeys(selector, live.Map("spec", "selector"), "matchLabels", append(added, cs.label.Key)...)
		// Pods must go on matching a selector that has an earlier app's label.
		for _, key := range added {
			manifest.Ensure("spec", "template", "metadata", "labels")[key] = selector.Map("matchLabels")[key]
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

// keepsPodsAsFound reports whether a workload was taken over, now or earlier, and its template has not changed since.
func (cs *ChangeSet) keepsPodsAsFound(c *Change) bool {
	switch {
	case !object.Rolls(c.Ref.GroupKind()):
		return false
	case c.Before == nil || !cs.label.On(c.Live.Labels()) && !cs.owned[c.Live.UID()]:
		return true
	}
	relabelled := cs.prior.FormerLabel.On(c.Live.PodLabels())
	return (c.Before.PodsAsFound || relabelled) && (c.sameRevision() ||
		len(fieldpath.Changed(c.Before.Manifest.Tree().Get("spec", "template"), c.Entry.Manifest.Tree().Get("spec", "template"))) == 0)
}

// addedToSelector returns the labels that this app or an earlier one added to a live workload's selector.
func (cs *ChangeSet) addedToSelector(c *Change) (keys []string) {
	written := c.Item.Manifest.Map("spec", "selector", "matchLabels")
	for key := range c.Live.Map("spec", "selector", "matchLabels") {
		kapps := key == cs.label.Key || key == object.AppLabel || key == object.AssociationLabel
		// An app that is named by a label adds that one.
		neverWritten := !written.Has(key) && (c.Before == nil || !c.Before.Manifest.Tree().Map("spec", "selector", "matchLabels").Has(key))
		if kapps || neverWritten && (c.Before != nil || c.Live.Deployed()) {
			keys = append(keys, key)
		}
	}
	return keys
}

// mirror makes kapp's labels in parent[key] what they are in the live object's.
func (cs *ChangeSet) mirror(parent, liveParent object.Object, key string) {
	copyKeys(parent, liveParent, key, cs.label.Key, cs.prior.FormerLabel.Key, object.AppLabel, object.AssociationLabel)
}

func copyKeys(parent, liveParent object.Object, field string, keys ...string) {
	for _, key := range keys {
		if value, present := liveParent.Map(field)[key]; present {
			parent.Ensure(field)[key] = value
		} else {
			delete(parent.Map(field), key)
		}
	}
	if len(parent.Map(field)) == 0 {
		delete(parent, field)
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
		// They are copied, as a workload's manifest is fitted again while Services are.
		if labels := maps.Clone(c.Manifest.PodLabels()); app.On(labels) && !annotations.Has(object.Exists) && !annotations.Has(object.Noop) {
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
