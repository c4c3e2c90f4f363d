package plan

import (
	"context"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/patch"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/preview"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// An object's owner leaves alone what other apps patch, as each would otherwise undo the other for ever. An edit must
// not pass for a patch, so the note on the object counts only as far as the patching app's record bears it out.

// Vouched holds the fields that other apps' records say they patch, each as its record.FieldDigest.
type Vouched map[string]bool

// VouchedBy reads those of the ConfigMaps that are records.
func VouchedBy(configMaps []object.Object) Vouched {
	vouched := Vouched{}
	for _, stored := range configMaps {
		if r, err := record.Parse(stored); err == nil && stored.Labels().Has(object.IsAppLabel) {
			for _, digest := range r.PatchedFields {
				vouched[digest] = true
			}
		}
	}
	return vouched
}

var notePath = fieldpath.Keys("metadata", "annotations", object.Patched)

// leftToOthers returns the note of a change's object, and the fields that it rightly claims.
func (a *app) leftToOthers(c Change) (paths []fieldpath.Path) {
	if note, _ := patch.Read(c.Live); len(note.Fields) > 0 {
		paths = append(paths, notePath)
	}
	for _, claim := range patch.Claims(c.Live, a.claimant()) {
		if digest := record.FieldDigest(c.Live.ID(), claim.Path); !a.snapshot.Vouched[digest] && !c.Vouched[digest] {
			continue
		}
		for _, element := range claim.Elements {
			if len(element.Get(map[string]any(c.Manifest))) == 0 {
				paths = append(paths, element)
			}
		}
		if claim.Whole {
			paths = append(paths, claim.Path)
		}
	}
	// Anyone who can write a ConfigMap can make a record, so only the owner's ignore_fields gives these away.
	return slices.DeleteFunc(paths, func(path fieldpath.Path) bool {
		return merge.IsGuarded(c.Live, path) || merge.IsGuarded(c.Manifest, path)
	})
}

// ignored returns the fields that an update takes from the live object.
func (cs *ChangeSet) ignored(c Change) []fieldpath.Path {
	return slices.Concat(c.Item.Ignored, cs.leftToOthers(c))
}

// warnOfPatches names the patches that an update undoes, and the values of a changed manifest that a patch holds off.
func (cs *ChangeSet) warnOfPatches(ctx context.Context) error {
	for _, c := range cs.Upserts {
		if c.Op != Update || c.IsPatch() || !c.Live.Annotations().Has(object.Patched) {
			continue
		}
		target, err := cs.target(ctx, c)
		if err != nil {
			return &ObjectError{Change: c, Err: err}
		}
		var undone []fieldpath.Path
		for _, claim := range patch.Claims(c.Live, cs.claimant()) {
			if claim.Whole && differAt(claim.Path, target, c.Live) || !claim.Whole && len(claim.Path.Get(map[string]any(target))) == 0 {
				undone = append(undone, claim.Path)
			}
		}
		cs.warnOfFields("Patches will be undone; to let one stand, name its field in ignore_fields", c, undone)
		if !c.sameRevision() {
			cs.warnOfOverrides(c, c.Item.Ignored)
		}
	}
	return nil
}

// warnOfPatched tells at every refresh which of the manifests' values are not in force, so that not even a forged
// record hides an edit.
func (s *Status) warnOfPatched() {
	for _, entry := range s.prior.InCluster() {
		if live := s.snapshot.At(entry.Ref); live.Annotations().Has(object.Patched) && (entry.Role == ledger.Owned || entry.Role == ledger.Guest) && !entry.Manifest.IsZero() {
			manifest := s.prior.Restore(entry.Manifest, s.prior.LiveView(live))
			identify(manifest, entry)
			s.warnOfOverrides(Change{Key: entry.Key, Manifest: manifest, Live: live}, entry.IgnoredPaths())
		}
	}
}

func (a *app) warnOfOverrides(c Change, ignored []fieldpath.Path) {
	wanted := c.Manifest.Content().Copy()
	for _, path := range ignored {
		path.CopyFrom(wanted, c.Live)
	}
	overridden := slices.DeleteFunc(a.leftToOthers(c), func(path fieldpath.Path) bool {
		return len(path.Get(map[string]any(wanted))) == 0 || !differAt(path, wanted, c.Live)
	})
	a.warnOfFields("Other apps' patches override the manifests; if that is meant, name the fields in ignore_fields", c, overridden)
}

func differAt(path fieldpath.Path, a, b object.Object) bool {
	return !fieldpath.Equal(path.Get(map[string]any(a.Content())), path.Get(map[string]any(b.Content())))
}

// warnOfFields names every one of the paths, where a plan's entry has room for a few.
func (a *app) warnOfFields(summary string, c Change, paths []fieldpath.Path) {
	for few := range slices.Chunk(a.Secrets.Shorten(c.Live, paths), preview.MostPaths) {
		a.warn(summary, "%s: %s", c.Key, preview.ListPaths(few))
	}
}
