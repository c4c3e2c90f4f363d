package plan

import (
	"context"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// target returns what an update of a change's object writes.
func (cs *ChangeSet) target(ctx context.Context, c Change) (object.Object, error) {
	in := merge.Input{Manifest: c.Manifest, Live: c.Live, Observed: cs.baseline(c), Rebase: cs.Rules.Rebase(ctx), Ignored: cs.ignored(c)}
	if in.Guest = c.Entry.Role == ledger.Guest; in.Guest {
		in.Manifest, _ = c.Item.Placed(c.Ref.Namespaced)
	}
	in.Adopting = cs.adopts(c)
	if in.Guest || !in.Adopting {
		in.Previous = cs.previous(c)
	}
	return merge.Target(in)
}

// compared reports whether the plan came from comparing the live object with an entry in state.
func (c Change) compared() bool {
	return c.Before != nil && c.Before.Role == c.Entry.Role && c.Before.Ref.ID() == c.Ref.ID()
}

// baseline returns what the plan measured drift against, or nil if that is not known. An object that it
// did not look into is its own baseline, so that an update removes nothing of what others put there.
func (cs *ChangeSet) baseline(c Change) object.Object {
	view := cs.prior.LiveView(c.Live)
	if !c.compared() || cs.skipsUpdates(c.Before) {
		return view
	}
	observed := cs.prior.Restore(c.Before.Observed, view)
	if c.Before.Manifest.IsZero() {
		// With no earlier manifest to compare, the plan names every key that this one lacks.
		delete(observed, "data")
	}
	for _, path := range c.Before.IgnoredPaths() {
		// The plan names a field that is no longer ignored, so an edit made there meanwhile is undone.
		if observed != nil && !slices.Contains(c.Entry.Ignored, path.String()) {
			path.CopyFrom(observed, nil)
		}
	}
	return observed
}

// previous returns the manifest that the live object was last written from, or nil.
func (cs *ChangeSet) previous(c Change) object.Object {
	known := c.compared() && !c.Before.Manifest.IsZero()
	// The history is ahead of state after an apply that failed, or a deploy by the kapp program.
	if deployed := c.Live.LastDeployed(); deployed != nil && c.Entry.Role != ledger.Guest && (!known || !cs.isApplied(deployed, c.Before)) {
		return deployed.Content()
	}
	if !known {
		return nil
	}
	return cs.prior.Restore(c.Before.Manifest, ledger.View(c.Live), ledger.View(c.Item.Manifest))
}
