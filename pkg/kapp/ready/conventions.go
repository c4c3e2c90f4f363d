package ready

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// byConventions judges an object as kstatus does, except that it does not take one for ready merely because
// its controller has not got to it yet.
func byConventions(s Subject) Verdict {
	if isBehind(s.Live, s.Live.Condition("Ready")) {
		return unobserved(s.Live)
	}
	if s.Reports && len(s.Live.Map("status")) == 0 {
		return waitingf("waiting for its controller to report a status")
	}
	result, err := status.Compute(&unstructured.Unstructured{Object: s.Live})
	switch {
	case err != nil:
		return waitingf("waiting for a status that follows the conventions: %v", err)
	case result.Status == status.CurrentStatus:
		return done
	}
	return waitingf("waiting: %s", cmp.Or(result.Message, "it is not ready"))
}

// Reports tells from a CRD whether a controller says of its objects, at this version, when they are ready.
func Reports(crd object.Object, version string) bool {
	for _, v := range crd.Maps("spec", "versions") {
		if v.Text("name") == version && v.Map("subresources").Has("status") {
			fields := v.Map("schema", "openAPIV3Schema", "properties", "status", "properties")
			return len(fields) == 0 || fields.Has("conditions") || fields.Has("observedGeneration")
		}
	}
	return false
}
