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
	now := a.prior.Fingerprint(view, entry.Observed)
	if now.Digest == entry.Observed.Digest || a.Options.StrategyFor(live) == bundle.Skip {
		return nil, nil
	}
	known := entry.Manifest
	if known.IsZero() {
		known = entry.Observed
	}
	if known.IsZero() {
		return nil, nil
	}

	manifest := a.prior.Restore(known, view)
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
		Manifest: manifest, Live: subject, Previous: manifest, Rebase: a.Rules.Rebase(ctx),
		Ignored: entry.IgnoredPaths(), Guest: entry.Role == ledger.Guest,
	})
	if err != nil {
		// A rule that needs a real value where there is only a hash cannot excuse a change.
		target = manifest
	}

	target, view = a.prior.LiveView(target).Copy(), view.Copy()
	for _, obj := range []object.Object{target, view} {
		if err := a.Rules.StripUncompared(obj); err != nil {
			return nil, err
		}
	}
	alterations := merge.Alterations(target, view, live)
	if entry.Observed.IsZero() {
		return a.certainDrift(ctx, alterations, live), nil
	}
	return overlap(alterations, fieldpath.Changed(map[string]any(entry.Observed.Tree()), map[string]any(now.Tree()))), nil
}

func identify(view object.Object, entry *ledger.Entry) {
	view["apiVersion"], view["kind"] = entry.Ref.APIVersion(), entry.Ref.Kind
	view.Ensure("metadata")["name"] = cmp.Or(entry.BaseName, entry.Ref.Name)
	if entry.Ref.Namespace != "" {
		view.Ensure("metadata")["namespace"] = entry.Ref.Namespace
	}
}

// overlap returns the more exact path of each pair that overlaps.
func overlap(alterations []merge.Alteration, changed []fieldpath.Path) []fieldpath.Path {
	var paths []fieldpath.Path
	for _, alteration := range alterations {
		for _, path := range changed {
			switch {
			case path.HasPrefix(alteration.Path):
				paths = append(paths, path)
			case alteration.Path.HasPrefix(path):
				// A list that grew is changed as a whole, which says nothing of its old elements' defaults.
				if _, inMap := alteration.Path[len(path)].AsKey(); inMap || alteration.Certain {
					paths = append(paths, alteration.Path)
				}
			}
		}
	}
	return paths
}

// certainDrift is for an object that the kapp program wrote, so that the server's answer is not known.
// kapp's checksum tells whether anything has changed at all, and managedFields what.
func (a *app) certainDrift(ctx context.Context, alterations []merge.Alteration, live object.Object) []fieldpath.Path {
	var paths []fieldpath.Path
	for _, alteration := range alterations {
		// kapp's labels are not where the provider would put them if the object was adopted.
		if alteration.Certain && !slices.Contains(alteration.Path, fieldpath.Key(a.label.Key)) &&
			!slices.Contains(alteration.Path, fieldpath.Key(object.AssociationLabel)) {
			paths = append(paths, alteration.Path)
		}
	}
	if len(paths) > 0 && a.Rules.Differ(ctx).NewResourceWithHistory(withoutIdentity(live).Resource()).LastAppliedResource() != nil {
		return nil
	}
	return paths
}
