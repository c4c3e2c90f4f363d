package merge

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// slot tells an absent value from a null one.
type slot struct {
	value   any
	present bool
}

func filled(value any) slot { return slot{value, true} }

func slotOf(obj object.Object) slot { return slot{map[string]any(obj), obj != nil} }

func (s slot) fields() object.Object {
	fields, _ := s.value.(map[string]any)
	return fields
}

func (s slot) list() []any {
	list, _ := s.value.([]any)
	return list
}

func (s slot) field(key string) slot {
	value, present := s.fields()[key]
	return slot{value, present}
}

func (s slot) element(position int) slot {
	if position == unpaired {
		return slot{}
	}
	return filled(s.list()[position])
}

func (s slot) equals(other slot) bool {
	return s.present == other.present && fieldpath.Equal(s.value, other.value)
}

// storeIn sets or deletes a map's entry.
func (s slot) storeIn(fields map[string]any, key string) {
	if s.present {
		fields[key] = s.value
	} else {
		delete(fields, key)
	}
}

// place is one position in an object, with what each version of the object has there.
type place struct {
	// path is the place's name in this update's notes, and formerPath in those of the last.
	path, formerPath fieldpath.Path
	// shape is what the rules for particular fields match, such as "Service:.spec.ports[].name".
	shape string
	// key is empty for a list's element.
	key string

	wanted, live, previous, observed slot

	own owners
	// atomic says that the owners are those of a value around this one, so whoever last wrote any part of it.
	atomic bool
}

func (p place) field(key string) place {
	child := place{
		path: p.path.Child(fieldpath.Key(key)), formerPath: p.formerPath.Child(fieldpath.Key(key)), shape: p.shape + "." + key, key: key,
		wanted: p.wanted.field(key), live: p.live.field(key), previous: p.previous.field(key), observed: p.observed.field(key),
		own: p.own.field(key),
	}
	// managedFields spell an empty map as they do an atomic one. These are never atomic, and often empty.
	neverAtomic := isBag(p.key) || p.key == "resources" || p.key == "securityContext"
	if p.atomic || !p.own.granular() && !neverAtomic {
		child.own, child.atomic = p.own, true
	}
	return child
}

// elements returns a place for each element of a live list, and the position that each has in the wanted list.
func (p place) elements() (_ []place, wantedAt []int) {
	live, own := p.live.list(), p.own.elements()
	keys := p.keys()
	wantedAt = pair(live, p.wanted.list(), keys)
	previousAt, observedAt := trace(live, p.previous.list(), keys), trace(live, p.observed.list(), keys)

	places := make([]place, len(live))
	for i, element := range live {
		if wantedAt[i] == unpaired && len(keys) == 0 && p.edits(previousAt[i]) && !slices.Contains(wantedAt, previousAt[i]) {
			wantedAt[i] = previousAt[i]
		}
		places[i] = place{
			path: p.path.Child(stepTo(element, keys, wantedAt[i])), formerPath: p.formerPath.Child(stepTo(element, keys, previousAt[i])),
			shape:  p.shape + "[]",
			wanted: p.wanted.element(wantedAt[i]), live: filled(element),
			previous: p.previous.element(previousAt[i]), observed: p.observed.element(observedAt[i]),
			own: p.own, atomic: !p.own.granular(),
		}
		if p.own.granular() {
			places[i].own = own.of(element)
		}
	}
	return places, wantedAt
}

// keys returns the fields that identify the elements of a list, if any do.
func (p place) keys() []string {
	if p.own.granular() {
		return p.own.elements().keys
	}
	if fieldpath.IsNamed(p.live.list()) {
		return []string{"name"}
	}
	return nil
}

// edits reports whether the manifest edits the element at a position of a list without keys, and does
// not put another in its place.
func (p place) edits(position int) bool {
	return position != unpaired && len(p.wanted.list()) == len(p.previous.list()) &&
		resembles(p.wanted.element(position).value, p.previous.element(position).value)
}

// stepTo names an element wherever it moves in the live list: by its name, by its position in the manifest,
// or else by a digest, as its content may be secret.
func stepTo(element any, keys []string, inManifest int) fieldpath.Step {
	switch {
	case slices.Equal(keys, []string{"name"}):
		return fieldpath.Named(filled(element).fields().Text("name"))
	case len(keys) == 0 && inManifest != unpaired:
		return fieldpath.Index(inManifest)
	}
	sum := sha256.Sum256(object.Encode(identity(element, keys)))
	return fieldpath.Where("sha256", hex.EncodeToString(sum[:4]))
}

// isBag reports whether a map under this key holds unrelated entries, which make sense one by one.
func isBag(key string) bool {
	return key == "metadata" || key == "labels" || key == "annotations" || key == "data" || key == "binaryData"
}
