package object

// The annotations of patches.
const (
	// Patch marks a manifest that holds only some fields of an object that someone else owns.
	Patch = "terraform.carvel.dev/patch"
	// Patched is on such an object, and says which apps patch what.
	Patched = "terraform.carvel.dev/patched"
)

// IsPatch reports whether a manifest is a patch.
func (o Object) IsPatch() bool { return o.Annotations().Has(Patch) }
