package kapp

import (
	"cmp"
	"context"
	"slices"

	ctldiff "carvel.dev/kapp/pkg/kapp/diff"
	ctlres "carvel.dev/kapp/pkg/kapp/resources"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// drift returns the paths at which a live object has changed since it was written, and which a deploy
// would change back. Comparing with the server's own earlier answer, not with the manifest, makes
// defaults, normalised values and admission cancel out. A refresh and a deploy both decide by it.
func (s *session) drift(ctx context.Context, entry *ledger.Entry, live object.Object) ([]fieldpath.Path, error) {
	view := s.prior.LiveView(live)
	now := s.prior.Fingerprint(view, entry.Observed)
	if now.Digest == entry.Observed.Digest || s.updateStrategy(live) == "skip" {
		return nil, nil
	}
	known := entry.Manifest
	if known.IsZero() {
		known = entry.Observed
	}
	if known.IsZero() {
		return nil, nil
	}

	manifest := s.prior.Restore(known, view)
	identify(manifest, entry)
	if entry.Role == ledger.Owned {
		if err := s.rules.Label(manifest, s.label.Key, s.label.Value); err != nil {
			return nil, err
		}
	}
	// The view has no schemas to copy, and has the metadata that rebase rules and managedFields need.
	subject := view.Copy()
	identify(subject, entry)
	subject.Map("metadata")["managedFields"] = live.Get("metadata", "managedFields")
	target, err := merge.Target(merge.Input{
		Manifest: manifest, Live: subject, Previous: manifest, Rebase: s.rules.Rebase(ctx),
		Ignored: entry.IgnoredPaths(), Guest: entry.Role == ledger.Guest,
	})
	if err != nil {
		// A rule that needs a real value where there is only a hash cannot excuse a change.
		target = manifest
	}

	target, view = s.prior.LiveView(target).Copy(), view.Copy()
	for _, obj := range []object.Object{target, view} {
		if err := s.rules.StripUncompared(obj); err != nil {
			return nil, err
		}
	}
	alterations := merge.Alterations(target, view, live)
	if entry.Observed.IsZero() {
		return s.certainDrift(ctx, alterations, live), nil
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
func (s *session) certainDrift(ctx context.Context, alterations []merge.Alteration, live object.Object) []fieldpath.Path {
	var paths []fieldpath.Path
	for _, alteration := range alterations {
		// kapp's labels are not where the provider would put them if the object was adopted.
		if alteration.Certain && !slices.Contains(alteration.Path, fieldpath.Key(s.label.Key)) &&
			!slices.Contains(alteration.Path, fieldpath.Key(object.AssociationLabel)) {
			paths = append(paths, alteration.Path)
		}
	}
	if len(paths) > 0 && s.rules.Differ(ctx).NewResourceWithHistory(withoutIdentity(live).Resource()).LastAppliedResource() != nil {
		return nil
	}
	return paths
}

func (s *session) updateStrategy(obj object.Object) string {
	if obj.Annotations().Has(object.UpdateStrategy) {
		return obj.Annotations().Text(object.UpdateStrategy)
	}
	// Helm makes a hook anew each time, and these two kinds cannot be updated.
	if kind := obj.GroupKind(); obj.Annotations().Has(object.HelmHook) && (kind == object.Job || kind == object.Pod) {
		return "fallback-on-replace"
	}
	return s.flags.ApplyFlags.DefaultUpdateStrategy
}

// renew stamps a manifest with kapp's renewal time, and reports whether that is a new one.
func renew(manifest, live object.Object) (due bool, err error) {
	if !manifest.Annotations().Has(object.RenewDuration) || live == nil {
		return false, nil
	}
	err = ctldiff.NewRenewableResources([]ctlres.Resource{live.Resource()}, []ctlres.Resource{manifest.Resource()}).Prepare()
	return manifest.Annotations().Text(object.LastRenewed) != live.Annotations().Text(object.LastRenewed), err
}
