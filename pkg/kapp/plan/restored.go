package plan

import (
	"maps"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
)

// separateCopy keeps an app that was restored into another namespace from reaching the original, whose label it
// shares. The copy is given a label of its own, and holds only the restored objects beside its record.
func (a *app) separateCopy() {
	found := a.snapshot.Record
	if a.Prior != nil || found == nil || !a.isCopy(found) {
		return
	}
	view := *a.snapshot
	view.Labelled, view.Addressed = Objects{}, maps.Clone(a.snapshot.Labelled)
	maps.Copy(view.Addressed, a.snapshot.Addressed)
	for id, live := range a.snapshot.Labelled {
		if live.Restored() && id.Namespace == found.Ref.Namespace {
			view.Labelled[id], a.owned[live.UID()] = live, true
		}
	}
	a.snapshot, a.restored = &view, true
	a.label, a.prior.Label, a.prior.FormerLabel = a.Fresh.Label, a.Fresh.Label, found.Label()
}

func (a *app) isCopy(found *record.Record) bool {
	hasObjectsHere := slices.Contains(found.Namespaces(), found.Ref.Namespace)
	for _, other := range a.snapshot.Apps {
		older := other.Created() < found.Created() || other.Created() == found.Created() && !hasObjectsHere
		if other.Label() == found.Label() && other.UID != found.UID && older {
			return true
		}
	}
	// The original's record may be gone, or hidden from this user.
	return !hasObjectsHere && slices.ContainsFunc(a.snapshot.Labelled.Sorted(), func(live Live) bool {
		return live.Restored() && live.Namespace() == found.Ref.Namespace
	})
}
