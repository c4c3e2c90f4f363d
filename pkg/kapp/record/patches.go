package record

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// patchesKey lists the objects that the app patches. They carry no label to be found by, and state does not
// have those of an apply that failed.
const patchesKey = "terraform.carvel.dev/patches"

// patchedFieldsKey lets the app that owns a patched object tell a patch from an edit that poses as one.
const patchedFieldsKey = "terraform.carvel.dev/patched-fields"

// FieldDigest stands for one field of one object. It says nothing of the value.
func FieldDigest(id object.ID, path fieldpath.Path) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%s/%s/%s/%s", id.GroupKind, id.Namespace, id.Name, path)))
}

// AddPatches adds to the objects and fields that the app may have patched, and reports whether any is new.
func (r *Record) AddPatches(refs []object.Ref, fields []string) (changed bool) {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.PatchedFields, fields))))
	r.PatchedFields, changed = all, !slices.Equal(all, r.PatchedFields)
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
