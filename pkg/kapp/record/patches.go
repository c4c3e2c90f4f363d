package record

import (
	"encoding/json"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// patchesKey lists the objects that the app patches. They carry no label to be found by, and state does not
// have those of an apply that failed.
const patchesKey = "terraform.carvel.dev/patches"

// AddPatches adds to the objects that the app may have patched, and reports whether any is new.
func (r *Record) AddPatches(refs []object.Ref) (changed bool) {
	for _, ref := range refs {
		if !slices.Contains(r.Patches, ref) {
			r.Patches, changed = append(slices.Clip(r.Patches), ref), true
		}
	}
	return changed
}

// readPatches returns none for a list that is damaged. State still has those of the last deploy.
func readPatches(annotations object.Object) (refs []object.Ref) {
	_ = json.Unmarshal([]byte(annotations.Text(patchesKey)), &refs)
	return refs
}

func (r *Record) patchesText() string {
	if len(r.Patches) == 0 {
		return ""
	}
	text, _ := json.Marshal(r.Patches) // Addresses are plain values.
	return string(text)
}
