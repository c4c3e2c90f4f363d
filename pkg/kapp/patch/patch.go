// Package patch sets some fields of an object that someone else owns, and puts back what was there.
// It is a function from values to values, and sends no request.
package patch

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Target is an object with its note. Its methods return changed copies.
type Target struct {
	Live object.Object
	Note Note
	// CRD defines the object's kind. It is nil for a built-in kind, and where it cannot be read.
	CRD object.Object
	// SecretUID is that of the Secret which the note was read from.
	SecretUID string
}

// Claimant is the app that patches.
type Claimant struct {
	Holder
	// FormerLabel is one that a rename is replacing.
	FormerLabel string
	// Givers are the apps whose fields it may take.
	Givers []string
}

func (c Claimant) is(h Holder) bool {
	return h.App == c.App || h.Label == c.Label || c.FormerLabel != "" && h.Label == c.FormerLabel
}

func (c Claimant) holds(f Field) bool { return slices.ContainsFunc(f.Holders, c.is) }

func (c Claimant) others(f Field) []Holder { return slices.DeleteFunc(slices.Clone(f.Holders), c.is) }

// ConflictError says that another app patches a field to another value.
type ConflictError struct {
	Path fieldpath.Path
	App  string
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("the app %s patches %s to another value", e.App, e.Path)
}

func (t Target) copy() Target {
	t.Live, _ = runtime.DeepCopyJSONValue(map[string]any(t.Live)).(map[string]any)
	t.Note.Fields = slices.Clone(t.Note.Fields)
	return t
}

func (t Target) root() map[string]any { return t.Live }

// Equal reports whether a write of the other would change nothing.
func (t Target) Equal(other Target) bool {
	return fieldpath.Equal(t.root(), other.root()) && slices.EqualFunc(t.Note.Fields, other.Note.Fields, func(a, b Field) bool { return object.Canonical(a) == object.Canonical(b) })
}

// Held returns what an app patches, and what the server made of it.
func (t Target) Held(c Claimant) (held []Field) {
	for _, f := range t.Note.Fields {
		if c.holds(f) {
			held = append(held, Field{Path: f.Path, Kind: f.Kind, Wanted: f.Wanted, Stored: f.Stored})
		}
	}
	return held
}

// Drift returns the app's fields that someone has changed.
func (t Target) Drift(c Claimant) (paths []fieldpath.Path) {
	for _, f := range t.Note.Fields {
		if c.holds(f) && !f.isIntactIn(t.Live) {
			paths = append(paths, f.Path.Fields())
		}
	}
	return paths
}

// Apply makes the wanted fields the only ones that the app patches. With none, it takes the patch off.
func (t Target) Apply(c Claimant, wanted []Field) (Target, error) {
	t = t.copy()
	for i := range t.Note.Fields {
		if err := t.Note.Fields[i].yield(c, wanted); err != nil {
			return t, err
		}
	}
	t.release(wanted)
	for _, want := range wanted {
		if err := t.take(c, want); err != nil {
			return t, err
		}
	}
	return t, nil
}

// Reassert sets the app's fields anew, for a note that may be wrong about what the server made of them.
func (t Target) Reassert(c Claimant) (Target, error) {
	t = t.copy()
	for i, f := range t.Note.Fields {
		if !c.holds(f) {
			continue
		}
		if err := t.set(f); err != nil {
			return t, err
		}
		t.Note.Fields[i].Stored = runtime.DeepCopyJSONValue(f.in(t.Live))
	}
	return t, nil
}

// Forget gives up the app's fields and leaves their values, for an app that now deploys the whole object.
func (t Target) Forget(c Claimant) Target {
	released, _ := t.Apply(c, nil) // Only a wanted field can be refused.
	released.Live = t.Live
	return released
}

func (f Field) isSameAs(other Field) bool {
	return f.Kind == other.Kind && slices.Equal(f.Path, other.Path)
}

// contradicts reports whether two patches cannot both hold.
func (f Field) contradicts(other Field) bool {
	if len(other.Path) < len(f.Path) {
		f, other = other, f
	}
	if slices.Equal(f.Path, other.Path) {
		return f.Kind != other.Kind || !fieldpath.Equal(f.Wanted, other.Wanted)
	}
	return f.Kind == Value && other.Path.within(f.Path)
}

// yield settles who still holds a field, now that an app wants these. One that gets another value is let go first.
func (f *Field) yield(c Claimant, wanted []Field) error {
	contradicted := slices.ContainsFunc(wanted, f.contradicts)
	if contradicted {
		f.Holders = slices.DeleteFunc(slices.Clone(f.Holders), func(h Holder) bool { return slices.Contains(c.Givers, h.App) })
		if rivals := c.others(*f); len(rivals) > 0 {
			return &ConflictError{Path: f.Path.Fields(), App: rivals[0].App}
		}
	}
	if contradicted || !slices.ContainsFunc(wanted, f.isSameAs) {
		f.Holders = c.others(*f)
	}
	return nil
}

// release puts back the fields that no app holds any more, and removes what was there only for their sake.
func (t *Target) release(wanted []Field) {
	var dropped, staying []Field
	for _, f := range t.Note.Fields {
		switch {
		case len(f.Holders) > 0:
			staying = append(staying, f)
		case f.isHeld():
			dropped = append(dropped, f)
		}
	}
	staying = append(staying, wanted...)
	for _, f := range dropped {
		t.noteEdit(f)
	}
	ends := func(f Field) bool {
		switch f.Kind {
		case Made:
			return !slices.ContainsFunc(staying, func(other Field) bool { return other.needs(f.Path) })
		case Default:
			// The server adds it again if it is still called for.
			beside := func(other Field) bool { return other.Path.within(f.Path.parent()) }
			patched := func(other Field) bool { return other.Path.overlaps(f.Path) }
			return slices.ContainsFunc(dropped, beside) && !slices.ContainsFunc(staying, patched)
		default:
			return len(f.Holders) == 0
		}
	}
	var ended, rest []Field
	for _, f := range t.Note.Fields {
		if ends(f) {
			ended = append(ended, f)
		} else {
			rest = append(rest, f)
		}
	}
	t.Note.Fields = rest
	t.undo(ended)
}

// needs reports whether a field cannot be as it is wanted without the map, list or element at a path.
func (f Field) needs(path Path) bool {
	return f.Path.within(path) && (f.Kind == Member || f.Wanted != nil && len(f.Path) > len(path))
}

// undo goes from the last change to the first, and leaves the maps and lists until they have been emptied.
func (t *Target) undo(ended []Field) {
	// Half of an element that someone has made their own may not be valid.
	isClaimed := func(f Field) bool {
		return slices.ContainsFunc(ended, func(made Field) bool { return made.Claimed && f.Path.within(made.Path) })
	}
	for _, kind := range []Kind{Value, Default, Made} {
		for _, f := range slices.Backward(ended) {
			switch {
			case f.Kind != kind, f.Was == nil && isClaimed(f):
			case kind == Made && (f.Path.isElement() || object.IsEmpty(f.in(t.Live))), kind != Made && f.isIntactIn(t.Live):
				f.Path.put(t.root(), f.Was, f.Position)
			}
		}
	}
}

// noteEdit marks the elements that were made for a field as someone else's, if they have set that field.
func (t *Target) noteEdit(f Field) {
	if f.isIntactIn(t.Live) || f.in(t.Live) == nil {
		return
	}
	for i, made := range t.Note.Fields {
		if made.isElementFor(f) {
			t.Note.Fields[i].Claimed = true
		}
	}
}

// take sets one field, and notes what it replaces.
func (t *Target) take(c Claimant, want Field) error {
	i := slices.IndexFunc(t.Note.Fields, want.isSameAs)
	f, known := want, i >= 0
	if known {
		f = t.Note.Fields[i]
		t.noteEdit(f)
	}
	if !known || !f.isIntactIn(t.Live) {
		if f.Kind == Value {
			// Without the patch, the object would have whatever someone has written last.
			f.Was, f.Position = runtime.DeepCopyJSONValue(f.in(t.Live)), f.Path.position(t.root())
		}
		if err := t.set(want); err != nil {
			return err
		}
		f.Stored = runtime.DeepCopyJSONValue(f.in(t.Live))
	}
	if !slices.Contains(f.Holders, c.Holder) {
		f.Holders = append(c.others(f), c.Holder)
	}
	if known {
		t.Note.Fields[i] = f
	} else {
		t.Note.Fields = append(t.Note.Fields, f)
	}
	return nil
}

// set writes a field, and notes the maps, lists and elements that it has to make.
func (t *Target) set(want Field) error {
	for depth := 1; depth <= len(want.Path) && want.needs(want.Path[:depth]); depth++ {
		at := want.Path[:depth]
		var empty any = map[string]any{}
		switch {
		case at.isElement():
			empty = at[depth-1].newElement()
		case depth < len(want.Path) && want.Path[depth].Element != "":
			empty = []any{}
		}
		if present := at.get(t.root()); present != nil {
			if !at.isElement() && reflect.TypeOf(present) != reflect.TypeOf(empty) {
				return fmt.Errorf("%s is of another type in the object than in the patch", at)
			}
			continue
		}
		at.put(t.root(), empty, math.MaxInt)
		made := Field{Path: at, Kind: Made}
		if i := slices.IndexFunc(t.Note.Fields, made.isSameAs); i >= 0 {
			t.Note.Fields[i] = made
		} else {
			t.Note.Fields = append(t.Note.Fields, made)
		}
	}
	if want.Kind == Value {
		want.Path.put(t.root(), want.Wanted, 0)
	}
	return nil
}

// Settle notes what the server makes of the object, given its answer to a dry run. Values that it respells, drops
// or adds then count neither as drift nor as someone's edit.
func (t Target) Settle(answer object.Object) Target {
	t = t.copy()
	var defaults []Field
	for i, f := range t.Note.Fields {
		if !f.isHeld() || !f.isIntactIn(t.Live) {
			continue
		}
		t.Note.Fields[i].Stored = f.in(answer)
		for depth := 1; depth <= len(f.Path); depth++ {
			defaults = append(defaults, t.addedAt(f.Path[:depth], answer)...)
		}
	}
	for _, f := range defaults {
		noted := func(other Field) bool { return f.isSameAs(other) || other.isHeld() && other.Path.within(f.Path) }
		if !slices.ContainsFunc(t.Note.Fields, noted) {
			t.Note.Fields = append(t.Note.Fields, f)
		}
	}
	return t
}

// addedAt returns the entries that the server adds to the map at a path.
func (t Target) addedAt(at Path, answer map[string]any) (added []Field) {
	sent, isMap := at.get(t.root()).(map[string]any)
	stored, _ := at.get(answer).(map[string]any)
	if !isMap || slices.Equal(at, Path{{Key: "metadata"}}) {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(stored)) {
		if sent[key] == nil && stored[key] != nil {
			added = append(added, Field{Path: at.child(Step{Key: key}), Kind: Default, Stored: stored[key]})
		}
	}
	return added
}
