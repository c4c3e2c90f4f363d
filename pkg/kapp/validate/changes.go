package validate

import (
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/preview"
)

// Change is an object to check.
type Change struct {
	Item *bundle.Item
	// Fields are those that differ from the last deploy. A new object has the empty path, which is all of it.
	Fields []fieldpath.Path
	fate   fate
}

// fate says whether the deploy writes an object's manifest.
type fate int

const (
	written fate = iota
	kept
	undecided
)

// All returns the bundle's objects as new ones.
func All(b *bundle.Bundle) []Change {
	changes := make([]Change, len(b.Items))
	for i, item := range b.Items {
		changes[i] = Change{Item: item, Fields: []fieldpath.Path{{}}}
	}
	return changes
}

// Undecided returns the bundle's objects for a plan that cannot tell which of them change, as in a write-only
// app. Only a fault that no deployed object can have is then reported.
func Undecided(b *bundle.Bundle) []Change {
	changes := make([]Change, len(b.Items))
	for i, item := range b.Items {
		changes[i] = Change{Item: item, fate: undecided}
	}
	return changes
}

// Planned returns what a plan does to each object. Those that it leaves alone get no error: they are
// deployed already, and a fault in one of them must not hold up the others.
func Planned(b *bundle.Bundle, plan *preview.Plan) []Change {
	changes := All(b)
	for i, item := range b.Items {
		switch before, after := plan.Before[i], plan.Ledger.Entries[i]; {
		case before == nil:
		case before.Revision == after.Revision, b.Options.StrategyFor(item.Manifest) == bundle.Skip:
			changes[i] = Change{Item: item, fate: kept}
		default:
			changes[i].Fields = fieldpath.Changed(map[string]any(before.Manifest.Tree()), map[string]any(after.Manifest.Tree()))
		}
	}
	return changes
}

// ifChanged is the severity of a fault that the server lets stand in an object that already has it.
func (c Change) ifChanged(at fieldpath.Path) severity {
	if slices.ContainsFunc(c.Fields, byName(c.Item.Manifest, at).Overlaps) {
		return certain
	}
	return doubtful
}

// byName respells a path that selects list elements by position as other packages do: by name where they can.
func byName(manifest map[string]any, path fieldpath.Path) fieldpath.Path {
	named := slices.Clone(path)
	for depth, step := range path {
		for _, parent := range path[:depth].Get(manifest) {
			list, _ := parent.([]any)
			for i, element := range fieldpath.Elements(list) {
				if step == fieldpath.Index(i) {
					named[depth] = element
				}
			}
		}
	}
	return named
}
