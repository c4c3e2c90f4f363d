package plan

import (
	"maps"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// An object that passes to an app must gain its label and lose the last one's, or that app could still delete it.

// givenLabels returns the labels of the apps in adopt_from that are named by one.
func (a *app) givenLabels() (labels []object.Label) {
	for _, giver := range a.AdoptFrom {
		if label, byLabel := giver.Label(); byLabel && label != a.label {
			labels = append(labels, label)
		}
	}
	return labels
}

// labelledGivers words an adopt_from for each app that a deployed object may be in, if it is in none with a record.
// Any label that the manifest lacks could name one.
func (cs *ChangeSet) labelledGivers(c *Change) (advice []string) {
	labels := c.Live.Labels()
	if !c.Live.Deployed() || labels.Has(object.AppLabel) || labels.Has(object.OrphanedLabel) {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if label := (object.Label{Key: key, Value: labels.Text(key)}); key != object.AssociationLabel && label.Value != "" && (key == cs.label.Key || !c.Manifest.Labels().Has(key)) {
			advice = append(advice, cs.adoptFromAdvice(record.App{Namespace: cs.App.Namespace, Name: "label:" + label.Selector()}))
		}
	}
	return advice
}

// checkHandover refuses a manifest that would keep its object in the app that it is taken from.
func (cs *ChangeSet) checkHandover(c *Change) error {
	for _, label := range cs.givenLabels() {
		if label.On(c.Item.Manifest.Labels()) {
			return refusef("its manifest has the label %s, by which the app in adopt_from would still delete it; remove that label", label.Selector())
		}
	}
	return nil
}

// takingStrategy returns how an object that lacks the app's label is written. Gaining that is no reason to
// replace it, and is not skipped if it is another app's.
func (cs *ChangeSet) takingStrategy(c Change, strategy bundle.UpdateStrategy) bundle.UpdateStrategy {
	switch {
	case strategy == bundle.AlwaysReplace:
		return bundle.FallbackOnReplace
	case strategy == bundle.Skip && (c.Live.Deployed() || cs.isOurs(c.Live)):
		return ""
	}
	return strategy
}

// handedOver returns what an update writes, with no other app's label. If the manifest asks to skip updates,
// only the labels change.
func (cs *ChangeSet) handedOver(c Change, target object.Object) object.Object {
	if cs.Options.StrategyFor(c.Manifest) == bundle.Skip {
		target = c.Live.Copy()
		target.Ensure("metadata", "labels")[cs.label.Key] = cs.label.Value
		delete(target.Annotations(), object.LeftBy)
	}
	labels := maps.Clone(target.Labels())
	others := append(cs.givenLabels(), cs.prior.FormerLabel)
	if !cs.label.On(c.Live.Labels()) {
		others = append(others, object.Label{Key: object.AppLabel, Value: c.Live.Labels().Text(object.AppLabel)})
		delete(labels, object.OrphanedLabel)
	}
	for _, label := range others {
		if label.On(labels) && !label.On(c.Manifest.Labels()) {
			delete(labels, label.Key)
		}
	}
	metadata := maps.Clone(target.Map("metadata"))
	metadata["labels"] = map[string]any(labels)
	target = maps.Clone(target)
	target["metadata"] = map[string]any(metadata)
	return target
}

// inAnotherApp reports whether an object with the label that names this app is in an app with a record too.
// That app took it knowing nothing of this one.
func (a *app) inAnotherApp(live object.Object) bool {
	return a.label.Key != object.AppLabel && live.Labels().Has(object.AppLabel) && !a.prior.FormerLabel.On(live.Labels())
}
