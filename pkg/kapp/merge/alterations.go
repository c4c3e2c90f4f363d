package merge

import (
	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Alteration is a place where writing a target would alter the live object, if the server took it literally.
type Alteration struct {
	Path fieldpath.Path
	// Certain is false where the server itself may explain the difference: it normalises values, fills in
	// defaults and runs webhooks.
	Certain bool
}

// Alterations compares views of a target and of the live object. Fields that only the live object has
// count only if a person or a deploy wrote them.
func Alterations(target, liveView, live object.Object) []Alteration {
	var found []Alteration
	own := ownersOf(live)
	for _, path := range fieldpath.Changed(map[string]any(target), map[string]any(liveView)) {
		wanted, present := path.Get(map[string]any(target)), path.Get(map[string]any(liveView))
		writers := own.at(path, liveView)
		switch {
		case len(present) == 0:
			found = append(found, Alteration{Path: path, Certain: !Covers(nil, wanted[0])})
		case len(wanted) > 0:
			found = append(found, Alteration{Path: path, Certain: writers.by(editor|controller) && !Covers(present[0], wanted[0]) || writers.by(editor)})
		case writers.by(editor | self):
			found = append(found, Alteration{Path: path, Certain: writers.by(editor)})
		}
	}
	return found
}

// at returns the owners of the value at a path, or of the nearest value above it that is owned as a whole.
func (o owners) at(path fieldpath.Path, obj object.Object) owners {
	var value any = map[string]any(obj)
	for _, step := range path {
		values := fieldpath.Path{step}.Get(value)
		if len(values) == 0 || !o.granular() {
			break
		}
		value = values[0]
		if key, ok := step.AsKey(); ok {
			o = o.field(key)
		} else {
			o, _ = o.element(value)
		}
	}
	return o
}
