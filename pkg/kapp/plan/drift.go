package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// drift returns the paths at which a live object has changed since it was written, and which a deploy
// would change back. Comparing with the server's own earlier answer, not with the manifest, makes
// defaults, normalised values and admission cancel out. A refresh and a deploy both decide by it.
func (a *app) drift(ctx context.Context, entry *ledger.Entry, live object.Object) ([]fieldpath.Path, error) {
	view := a.prior.LiveView(live)
	if a.prior.Digest(view) == entry.Observed.Digest || a.skipsUpdates(entry) {
		return nil, nil
	}
	known := entry.Manifest
	if known.IsZero() {
		known = entry.Observed
	}
	if known.IsZero() {
		return nil, nil
	}

	manifest, observed := a.prior.Restore(known, view), a.prior.Restore(entry.Observed, view)
	identify(manifest, entry)
	if entry.Role == ledger.Owned {
		if err := a.Rules.Label(manifest, a.label.Key, a.label.Value); err != nil {
			return nil, err
		}
	}
	// The view has no schemas to copy, and has the metadata that rebase rules and managedFields need.
	subject := view.Copy()
	identify(subject, entry)
	subject.Map("metadata")["managedFields"] = live.Get("metadata", "managedFields")
	target, err := merge.Target(merge.Input{
		Manifest: manifest, Live: subject, Previous: manifest, Observed: observed, Rebase: a.Rules.Rebase(ctx),
		Ignored: slices.Concat(entry.IgnoredPaths(), a.leftToOthers(Change{Manifest: manifest, Live: live})), Guest: entry.Role == ledger.Guest,
	})
	if err != nil {
		// A rule that needs a real value where there is only a hash cannot excuse a change.
		target = manifest
	}

	c := merge.Comparison{
		Target: a.prior.LiveView(target).Copy(), Live: view.Copy(), Observed: observed,
		Managed: live, Undisturbed: a.isApplied(live.LastDeployed(), entry),
	}
	for _, obj := range []object.Object{c.Target, c.Live} {
		if err := a.Rules.StripUncompared(obj); err != nil {
			return nil, err
		}
	}
	if observed == nil {
		return a.certainDrift(ctx, merge.Drift(c), live), nil
	}
	return merge.Drift(c), nil
}

// skipsUpdates reports whether an entry's manifest asks for no updates. The live object has no say, as
// whoever edits it could otherwise hide the edit.
func (a *app) skipsUpdates(entry *ledger.Entry) bool {
	skipping := object.Object{}
	skipping.Ensure("metadata", "annotations")[object.UpdateStrategy] = string(bundle.Skip)
	return a.Options.StrategyFor(a.prior.Restore(entry.Manifest, skipping)) == bundle.Skip
}

// isApplied reports whether the manifest in an object's history is the one that its entry was deployed from.
func (a *app) isApplied(deployed object.Object, entry *ledger.Entry) bool {
	return deployed != nil && a.prior.Digest(ledger.Fold(deployed)) == entry.Applied
}

func identify(view object.Object, entry *ledger.Entry) {
	view["apiVersion"], view["kind"] = entry.Ref.APIVersion(), entry.Ref.Kind
	view.Ensure("metadata")["name"] = cmp.Or(entry.BaseName, entry.Ref.Name)
	if entry.Ref.Namespace != "" {
		view.Ensure("metadata")["namespace"] = entry.Ref.Namespace
	}
}

// certainDrift is for an object that the kapp program wrote, so that the server's answer is not known.
// kapp's checksum tells whether anything has changed at all, and managedFields what.
func (a *app) certainDrift(ctx context.Context, paths []fieldpath.Path, live object.Object) []fieldpath.Path {
	paths = slices.DeleteFunc(paths, func(path fieldpath.Path) bool {
		// kapp's labels are not where the provider would put them if the object was adopted.
		return slices.Contains(path, fieldpath.Key(a.label.Key)) || slices.Contains(path, fieldpath.Key(object.AssociationLabel))
	})
	if len(paths) > 0 && a.Rules.Differ(ctx).NewResourceWithHistory(withoutIdentity(live).Resource()).LastAppliedResource() != nil {
		return nil
	}
	return paths
}
