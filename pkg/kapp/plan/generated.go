package plan

import "github.com/carvel-dev/terraform-provider-carvel/pkg/object"

// generatedForOthers returns a test for whether a controller made a labelled object for one that is no longer
// the app's. The pods and claims of a workload that has moved keep the label of its first app.
func (a *app) generatedForOthers() func(object.Object) bool {
	sources := map[string]bool{"": true}
	for _, live := range a.snapshot.Labelled {
		if live.Deployed() {
			sources[live.Labels().Text(object.AssociationLabel)] = true
		}
	}
	return func(live object.Object) bool { return !sources[live.Labels().Text(object.AssociationLabel)] }
}

// makerOf returns the workload for which a controller made a claim. Whoever takes the one needs the other.
func (a *app) makerOf(claim object.Object) (_ object.ID, found bool) {
	association := claim.Labels().Text(object.AssociationLabel)
	if !HoldsData(claim.GroupKind()) || claim.Deployed() || association == "" {
		return object.ID{}, false
	}
	for id, live := range a.snapshot.Labelled {
		if live.Deployed() && live.Labels().Text(object.AssociationLabel) == association {
			return id, true
		}
	}
	return object.ID{}, false
}
