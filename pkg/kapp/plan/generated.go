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
