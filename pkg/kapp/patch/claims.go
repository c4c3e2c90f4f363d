package patch

import (
	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Claim is a note's word that an app patches a field. Whoever can edit the object can write one.
type Claim struct {
	App  string
	Path fieldpath.Path
	// Elements were made to hold the field, which cannot be kept without them.
	Elements []fieldpath.Path
	// Whole is false for an element or a map that only has to exist.
	Whole bool
}

// Claims returns what an object's note says of other apps than its owner.
func Claims(live object.Object, owner Claimant) (claims []Claim) {
	note, _ := Read(live)
	for _, f := range note.Fields {
		for _, holder := range owner.others(f) {
			claim := Claim{App: holder.App, Path: f.Path.Fields(), Whole: f.Kind == Value}
			for _, made := range note.Fields {
				if made.isElementFor(f) {
					claim.Elements = append(claim.Elements, made.Path.Fields())
				}
			}
			claims = append(claims, claim)
		}
	}
	return claims
}
