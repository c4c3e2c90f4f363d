package plan

import (
	"errors"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/patch"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/preview"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/textdiff"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Patched is an object that the app patches, or may have, with its address.
type Patched struct {
	Ref object.Ref
	patch.Target
}

// claimant is the app as the notes on patched objects know it.
func (a *app) claimant() patch.Claimant {
	name := record.App{Namespace: a.RecordNamespace(), Name: a.App.Name}
	c := patch.Claimant{Holder: patch.Holder{App: name.String(), Label: a.label.Key + "=" + a.label.Value}}
	// The former label of a restored copy is still the original's.
	if former := a.prior.FormerLabel; a.relabelled {
		c.FormerLabel = former.Key + "=" + former.Value
	}
	for _, giver := range a.AdoptFrom {
		c.Givers = append(c.Givers, giver.String())
	}
	return c
}

// IsPatch reports whether a change puts a patch on, or takes one off.
func (c Change) IsPatch() bool { return c.Entry.Role == ledger.Patch }

// decidePatch sets the operation for a manifest that is a patch.
func (cs *ChangeSet) decidePatch(c *Change) error {
	c.Entry.Role, c.Entry.Expires, c.Entry.PodsAsFound, c.Entry.Observed = ledger.Patch, false, false, ledger.Fingerprint{}
	target := cs.snapshot.Patched[c.Ref.ID()].Target
	if c.Live = target.Live; c.Live == nil || c.Live.Terminating() {
		c.Op, c.Live = Await, nil
		return nil
	}
	next, err := cs.Patch(*c, target)
	if err != nil {
		return err
	}
	switch *c = cs.PatchedTo(*c, next); {
	case next.Equal(target):
		c.Op = Keep
	case cs.Options.Allows(target.Live, c.Manifest):
		c.Op = Update
	default:
		c.Entry.Role, c.Entry.Applied, c.Op = ledger.Unmanaged, "", Skip
	}
	c.Live = target.Live
	return nil
}

// Patch returns what a change makes of its object, as that now is. A change with no manifest takes the patch off.
func (cs *ChangeSet) Patch(c Change, target patch.Target) (patch.Target, error) {
	switch {
	case c.Manifest == nil && cs.Supersedes(c):
		return target.Forget(cs.claimant()), nil
	case c.Manifest == nil:
		return cs.Repatch(target, patch.Target{})
	case target.Live.Labels().Has(object.IsAppLabel):
		return target, refusef("it is the record of a kapp app, which cannot be patched")
	case cs.label.On(c.Manifest.Labels()):
		return target, refusef("its patch has the label %s, which would make it the app's own", cs.label.Selector())
	}
	wanted, err := target.Wanted(c.Manifest)
	if err != nil {
		return target, refusef("%v", err)
	}
	next, err := cs.applyPatch(target, wanted)
	if err != nil {
		return next, err
	}
	// Only state can show that no one has rewritten the note together with a field.
	if c.Before == nil || c.Before.Applied != cs.digestOf(target) {
		if next, err = next.Reassert(cs.claimant()); err != nil {
			return target, refusef("%v", err)
		}
	}
	if cs.Disowns(next.Live) {
		delete(next.Live.Labels(), cs.LabelOn(next.Live).Key)
		next.Live.Ensure("metadata", "annotations")[object.LeftBy] = cs.App.String()
	}
	return next, nil
}

// Disowns reports whether patching an object takes it out of the app, which would otherwise still delete it.
func (cs *ChangeSet) Disowns(live object.Object) bool {
	return cs.isOurs(live) && cs.deployed(live) && !cs.inAnotherApp(live)
}

// Repatch returns an object with the app's patch as it was in an earlier state of it.
func (cs *ChangeSet) Repatch(target, earlier patch.Target) (patch.Target, error) {
	return cs.applyPatch(target, earlier.Held(cs.claimant()))
}

func (cs *ChangeSet) applyPatch(target patch.Target, wanted []patch.Field) (patch.Target, error) {
	next, err := target.Apply(cs.claimant(), wanted)
	if conflict, is := errors.AsType[*patch.ConflictError](err); is {
		conflict.Path = cs.Secrets.Shorten(target.Live, []fieldpath.Path{conflict.Path})[0]
		return target, refusef("%v. Give both the same value or drop it from one; if that app is gone, add adopt_from = [%q]", conflict, conflict.App)
	}
	if err != nil {
		return target, refusef("%v", err)
	}
	return next, nil
}

// patchedBody returns what the dry run of a patch sends.
func (cs *ChangeSet) patchedBody(c Change) (object.Object, error) {
	next, err := cs.Patch(c, cs.snapshot.Patched[c.Ref.ID()].Target)
	return next.Live, err
}

// PatchedTo returns a change as it stands once its object is as given.
func (cs *ChangeSet) PatchedTo(c Change, stored patch.Target) Change {
	c.Live, c.Entry.Applied, c.patched = stored.Live, cs.digestOf(stored), nil
	for _, f := range stored.Held(cs.claimant()) {
		c.patched = append(c.patched, record.FieldDigest(c.Ref.ID(), f.Path.Fields()))
	}
	return c
}

// digestOf stands for the app's own values in a patched object. State holds nothing of those that they replaced.
func (a *app) digestOf(target patch.Target) string {
	var digests []string
	for _, f := range target.Held(a.claimant()) {
		digests = append(digests, a.prior.Digest(f))
	}
	slices.Sort(digests)
	return a.prior.Digest(digests)
}

// Hiding says where the values that a patch replaces are kept. suffix must be new.
func (cs *ChangeSet) Hiding(before, after patch.Target, suffix string) patch.Hiding {
	return patch.Hiding{Needed: cs.holdsSecrets(before.Live) || cs.holdsSecrets(after.Live), Namespace: cs.RecordNamespace(), Suffix: suffix}
}

// patchedBeyond returns the objects that carry a patch of the app's, apart from these.
func (a *app) patchedBeyond(known []object.Ref) []Live {
	all := Objects{}
	for id, p := range a.snapshot.Patched {
		if len(p.Held(a.claimant())) > 0 {
			all[id] = Live{Ref: p.Ref, Object: p.Live}
		}
	}
	for _, ref := range known {
		delete(all, ref.ID())
	}
	return all.Sorted()
}

func patchesAmong(changes []Change) (refs []object.Ref) {
	for _, c := range changes {
		if c.Item != nil && c.Item.Manifest.IsPatch() {
			refs = append(refs, c.Ref)
		}
	}
	return refs
}

// Unpatches returns the changes that take off the patches which have left the manifests.
func (cs *ChangeSet) Unpatches() (changes []Change) {
	if cs.foreign != "" && cs.Bundle == nil {
		return nil
	}
	for _, live := range cs.patchedBeyond(patchesAmong(cs.Upserts)) {
		c := cs.changeOf(live, Update)
		c.Entry.Role = ledger.Patch
		if cs.prunable(live.Object) || cs.Supersedes(c) {
			changes = append(changes, c)
		}
	}
	return changes
}

// Supersedes reports whether the app now writes the whole object from which a change takes its patch off.
func (cs *ChangeSet) Supersedes(unpatch Change) bool {
	return slices.ContainsFunc(cs.Upserts, func(c Change) bool {
		return c.Ref.ID() == unpatch.Ref.ID() && (c.Entry.Role == ledger.Owned || c.Entry.Role == ledger.Guest)
	})
}

// Patches returns the objects and fields that the app patches once the deploy has succeeded, given how the upserts stand.
func (cs *ChangeSet) Patches(upserts []Change) (refs []object.Ref, fields []string) {
	refs = patchesAmong(upserts)
	passedOver := false
	for _, live := range cs.patchedBeyond(refs) {
		if !cs.prunable(live.Object) {
			refs, passedOver = append(refs, live.Ref), true
		}
	}
	for _, c := range upserts {
		fields, passedOver = append(fields, c.patched...), passedOver || c.patched != nil && c.Op == Skip
	}
	if found := cs.snapshot.Record; passedOver && found != nil {
		// A patch that kapp's flags leave as it is keeps the fields that it had.
		fields = append(fields, found.PatchedFields...)
	}
	return refs, fields
}

// patchDiffs shows only the patches, as the rest of those objects is not the app's to print.
func (cs *ChangeSet) patchDiffs() (diffs []textdiff.Change) {
	for _, c := range cs.Upserts {
		if c.IsPatch() && (c.Op == Update || c.Op == Await) {
			diffs = append(diffs, textdiff.Change{Op: "patch", After: c.Manifest})
		}
	}
	for _, c := range cs.Unpatches() {
		name := object.Object{}
		identify(name, &ledger.Entry{Ref: c.Ref})
		diffs = append(diffs, textdiff.Change{Op: "unpatch", Before: name})
	}
	return diffs
}

// checkPatch returns the entry of a patch that has drifted, or "".
func (a *app) checkPatch(entry *ledger.Entry, namesOnly bool) string {
	target := a.snapshot.Patched[entry.Ref.ID()].Target
	paths := target.Drift(a.claimant())
	switch {
	case target.Live.Terminating():
		return "being deleted"
	case entry.Applied != "" && a.digestOf(target) != entry.Applied:
		return "not patched as in state"
	case len(paths) == 0, !a.Options.Allows(target.Live, target.Live):
		return ""
	case namesOnly:
		return "drifted"
	}
	// The object's values are its owner's, so not even show_values prints them.
	return "drifted: " + preview.ListPaths(a.Secrets.Shorten(target.Live, paths))
}

// markPatches notes the app's patches that have no entry, as after a failed apply or an import.
func (s *Status) markPatches() {
	var known []object.Ref
	for _, entry := range s.prior.Entries {
		known = append(known, entry.Ref)
	}
	for _, live := range s.patchedBeyond(known) {
		if s.prunable(live.Object) {
			s.Objects[live.Ref.ID().UniqueKey(s.App.Namespace, func(key string) bool { return s.Objects[key] != "" })] = "patched, and not in state"
		}
	}
}

// IsOrdered reports whether the app's own rules may put other changes after this one.
func (cs *ChangeSet) IsOrdered(c Change) bool {
	return len(cs.Rules.Own().ChangeRuleBindings()) > 0 || hasChangeRules(c.Manifest)
}

// certainty is the outlook of an invalid write. What a patch lacks, the object's owner may add in the same run.
func (c Change) certainty() Outlook {
	if c.IsPatch() {
		return Foreseen
	}
	return Certain
}
