package merge

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// keeper walks a live object, and adds to the manifest what is to be kept of it. It changes neither.
type keeper struct {
	Input
	// tracked is false if the object has no managedFields, so that a missing owner means nothing.
	tracked bool
	// listed holds the paths that the last update noted, and noted those that this one does.
	listed map[string]bool
	noted  []string
}

// lineage is what a place takes from the values around it.
type lineage struct {
	// listed says that the last update noted the place, or one around it.
	listed bool
	// foreign says that the place is inside a value which no manifest set, and which is kept.
	foreign bool
	// fresh says that this value came after the last update, so that nothing tells its parts from later edits.
	fresh bool
}

// The versions of a CRD are one decision, and their schemas are too large to walk.
var versions = anyOf(`^CustomResourceDefinition\..*:\.spec\.versions$`)

func (k *keeper) merge(p place, from lineage) slot {
	if !p.live.present || p.wanted.present && reflect.DeepEqual(p.wanted.value, p.live.value) || k.isRemoved(p) {
		return p.wanted
	}
	from.listed = from.listed || len(k.listed) > 0 && k.listed[p.formerPath.String()]
	switch {
	case len(p.live.fields()) > 0 && (p.wanted.value == nil || p.wanted.fields() != nil):
		return k.mergeMap(p, from)
	case k.mergesElements(p):
		return k.mergeList(p, from)
	case p.wanted.present && k.yields(p, from), !p.wanted.present && k.keeps(p, from):
		return filled(runtime.DeepCopyJSONValue(p.live.value))
	}
	return p.wanted
}

// isRemoved reports whether the manifest has given up a value, which takes with it what others put inside.
// Entries that make sense one by one stay, and so does all that a guest did not write.
func (k *keeper) isRemoved(p place) bool {
	if p.wanted.present || !p.previous.present {
		return false
	}
	_, isMap := p.live.value.(map[string]any)
	switch {
	case isMap && isBag(p.key), !isMap && p.own.granular():
		return false
	case k.Guest:
		return !p.own.granular() || !p.own.all().includes(^guest)
	}
	return !object.IsEmpty(p.previous.value)
}

func (k *keeper) mergeMap(p place, from lineage) slot {
	// A manager that applies owns the fields of a map, but not the map.
	ownedItself := p.key == "" || len(p.own) == 0 || p.own.creators() != nobody
	if !p.wanted.present && !isBag(p.key) && ownedItself {
		switch {
		case k.keeps(p, from):
			from.foreign, from.fresh = true, !p.observed.present
		case p.key == "" || p.grantsAccess():
			return p.wanted
		}
	}
	merged := map[string]any{}
	maps.Copy(merged, p.wanted.fields())
	for key := range p.live.fields() {
		k.merge(p.field(key), from).storeIn(merged, key)
	}
	dropConflicts(merged, p)
	if len(merged) == 0 {
		return p.wanted
	}
	return filled(merged)
}

// mergesElements reports whether the live value is a list whose elements are weighed one by one.
func (k *keeper) mergesElements(p place) bool {
	live, wanted := p.live.list(), p.wanted.list()
	switch {
	case len(live) == 0, p.wanted.value != nil && wanted == nil, p.grantsAccess(), versions.MatchString(p.shape):
		return false
	case p.own.granular():
		return true
	case len(wanted) == 0:
		// Without managedFields, names still tell one container or volume from another.
		return len(p.own) == 0 && p.keys() != nil
	}
	// A list that the manifest sets for the first time replaces a default or an adopted one, and any list of scalars.
	joinsOthers := filled(live[0]).fields() != nil && !p.own.all().includes(self|editor)
	return k.Previous == nil || p.previous.present || joinsOthers
}

func (k *keeper) mergeList(p place, from lineage) slot {
	elements, wantedAt := p.elements()
	merged := slices.Clone(p.wanted.list())
	for i, element := range elements {
		if element.wanted.present {
			merged[wantedAt[i]] = k.merge(element, from).value
		}
	}
	isAddition := k.additionsTo(p)
	for i, element := range elements {
		if element.wanted.present || !isAddition(element) || clashes(element.live, merged, p) {
			continue
		}
		kept := k.merge(element, from)
		if fields := kept.fields(); fields != nil {
			// A guest's manifest named the element that it no longer patches.
			for _, key := range p.keys() {
				element.live.field(key).storeIn(fields, key)
			}
		}
		if kept.present {
			// At the same position, as a new order would restart pods.
			merged = slices.Insert(merged, min(i, len(merged)), kept.value)
		}
	}
	if len(merged) == 0 {
		return p.wanted
	}
	return filled(merged)
}

// additionsTo returns a test of whether an element was added to a list. Where elements have no key, one that
// matches none of the manifest's may instead be an edited one, unless all of those are still there.
func (k *keeper) additionsTo(list place) func(element place) bool {
	deployed := list.previous
	if k.Previous == nil {
		deployed = list.wanted
	}
	if list.own.granular() || list.keys() != nil || contains(list.live.value, deployed.list()) {
		return func(place) bool { return true }
	}
	// The server may have respelled the manifest's elements.
	intact := list.observed.present && contains(list.live.value, list.observed.value)
	return func(element place) bool {
		return intact && !element.observed.present || k.listed[element.formerPath.String()]
	}
}

// keeps decides on a value that only the live object has.
func (k *keeper) keeps(p place, from lineage) bool {
	switch k.judge(p, from) {
	case keep:
		return true
	case keepAndNote:
		k.note(p, from)
		return true
	case drop:
	}
	return false
}

// yields reports whether the manifest's value only holds the place for a controller: it is empty, or a CA
// bundle. It does not if the manifest has just changed it, as the plan then names that change.
func (k *keeper) yields(p place, from lineage) bool {
	empty, bundle := object.IsEmpty(p.wanted.value), p.key == "caBundle"
	unchanged := k.Previous == nil || p.previous.equals(p.wanted) || empty && object.IsEmpty(p.previous.value) && (p.previous.present || bundle)
	by := p.own.all()
	filledIn := by.includes(controllers) || from.listed && by == self
	if !empty && !bundle || !unchanged || !filledIn || p.grantsAccess() {
		return false
	}
	if p.atomic {
		k.note(p, from)
	}
	return true
}

func (k *keeper) note(p place, from lineage) {
	if !from.foreign && !k.Guest {
		k.noted = append(k.noted, p.path.String())
	}
}
