package merge

import (
	"maps"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Comparison holds views of one object, as the ledger takes them.
type Comparison struct {
	// Target is what an update from the unchanged manifest would write.
	Target object.Object
	Live   object.Object
	// Observed is the server's answer to the last write, or nil. Values that have changed since may be hashes.
	Observed object.Object
	// Managed is the whole live object, for its managedFields.
	Managed object.Object
	// Undisturbed says that no other deploy has written the object since, under the provider's or kapp's name.
	Undisturbed bool
}

// Drift returns the paths at which the live object has changed since the last write, and which an update
// would change back. Without Observed, it returns only those that the server cannot have caused itself.
func Drift(c Comparison) []fieldpath.Path {
	root := place{wanted: slotOf(c.Target), live: slotOf(c.Live), observed: slotOf(c.Observed), own: ownersOf(c.Managed)}
	expected := c.expect(root).fields().Copy()
	if c.Observed != nil {
		keptPath.CopyFrom(expected, c.Observed)
	} else {
		keptPath.CopyFrom(expected, c.Live)
	}
	// The server credits its count to whoever changed the template, and no update can put it back.
	fieldpath.Keys("metadata", "annotations", object.TemplateGeneration).CopyFrom(expected, c.Live)
	if len(expected.Annotations()) == 0 && len(c.Live.Annotations()) == 0 {
		slotOf(c.Live.Annotations()).storeIn(expected.Ensure("metadata"), "annotations")
	}
	return fieldpath.Changed(map[string]any(expected), map[string]any(c.Live))
}

var keptPath = fieldpath.Keys("metadata", "annotations", KeptAnnotation)

// expect returns what the server would make of the target: defaults, respelled values and admission's
// changes come out as they are in the live object.
func (c Comparison) expect(p place) slot {
	switch {
	case c.Observed != nil && p.isUnchanged(), p.wanted.equals(p.live), c.isRewritten(p):
		return p.live
	case len(p.live.fields()) > 0 && (p.wanted.value == nil || p.wanted.fields() != nil):
		return c.expectMap(p)
	case len(p.live.list()) > 0 && (p.wanted.value == nil || p.wanted.list() != nil):
		return c.expectList(p)
	case c.Observed == nil && isServersDoing(p):
		return p.live
	}
	return p.wanted
}

func (c Comparison) expectMap(p place) slot {
	expected := map[string]any{}
	maps.Copy(expected, p.wanted.fields())
	for key := range p.live.fields() {
		expected[key] = nil
	}
	for key := range expected {
		c.expect(p.field(key)).storeIn(expected, key)
	}
	// Naming a label says more than naming all labels.
	if len(expected) == 0 && !p.observed.present && !isBag(p.key) {
		return p.wanted
	}
	return filled(expected)
}

func (c Comparison) expectList(p place) slot {
	elements, wantedAt := p.elements()
	expected := slices.Clone(p.wanted.list())
	// An element without a key that was edited, or respelled by the server, is still at its position.
	byPosition := p.keys() == nil && len(expected) == len(elements)
	intact := contains(p.live.value, p.observed.list())
	for i := range elements {
		element := &elements[i]
		if byPosition && !element.wanted.present && !slices.Contains(wantedAt, i) && (intact || !element.isUnchanged()) {
			wantedAt[i], element.wanted = i, p.wanted.element(i)
		}
		if element.wanted.present {
			expected[wantedAt[i]] = c.expect(*element).value
		}
	}
	for i, element := range elements {
		if !element.wanted.present && c.expect(element).equals(element.live) {
			expected = slices.Insert(expected, min(i, len(expected)), element.live.value)
		}
	}
	if len(expected) == 0 {
		return p.wanted
	}
	return filled(expected)
}

// isRewritten reports whether admission changed the manifest's value at the last write, and has changed it
// again at someone else's. Any other writer would have become its manager.
func (c Comparison) isRewritten(p place) bool {
	if !c.Undisturbed || p.own.all() != self || p.own.granular() || !p.wanted.present || !p.observed.present || !p.live.present {
		return false
	}
	if p.wanted.list() != nil {
		return len(p.observed.list()) > len(p.wanted.list())
	}
	return p.wanted.fields() == nil && !p.observed.equals(p.wanted)
}

// isServersDoing reports whether defaults, respelling or admission can explain a difference.
func isServersDoing(p place) bool {
	by := p.own.all()
	switch {
	case !p.live.present:
		return Covers(nil, p.wanted.value)
	case !p.wanted.present:
		return !by.includes(editor | controllers)
	}
	return !by.includes(editor) && (!by.includes(controllers) || Covers(p.live.value, p.wanted.value))
}
