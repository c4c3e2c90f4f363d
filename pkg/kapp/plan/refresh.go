package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/preview"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ready"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// AppKey is the entry that says what is wrong with the app as a whole. A plan removes it, and so is not empty.
const AppKey = "(app)"

// Status is how an app stands.
type Status struct {
	*app
	// Gone means that nothing of the app is left in the cluster that it was deployed to.
	Gone    bool
	Objects map[string]string
	// Ledger is nil unless it has changed.
	Ledger *ledger.Ledger

	// learned says that prior has been added to.
	learned bool
}

// Refresh compares an app in the cluster with what was last deployed.
func Refresh(ctx context.Context, spec Spec, snapshot *Snapshot) (*Status, error) {
	a, err := newApp(spec, snapshot)
	if err != nil {
		return nil, err
	}
	s, found := &Status{app: a}, snapshot.Record
	if a.foreign != "" {
		a.warn("The app in the cluster is not this resource's", "It will be neither changed nor deleted, because %s.", a.foreign)
		s.Objects = map[string]string{AppKey: "not this resource's"}
		return s, nil
	}
	if a.Prior == nil {
		a.takeOver()
		a.remember(a.prior, found)
		s.learned = true
	}
	sealed := a.Known().Sealed != nil
	s.learned = a.rekey() || s.learned
	if err := s.compare(ctx, sealed); err != nil {
		return s, err
	}
	present := len(a.patchedBeyond(nil)) > 0 || slices.ContainsFunc(a.snapshot.Labelled.Sorted(), func(live Live) bool { return a.deployed(live.Object) })
	switch {
	case !a.App.HasRecord() && a.Prior != nil && len(a.prior.InCluster()) == 0 && !a.moved:
		// An app with neither a record nor objects has nothing that could be missing.
	case found == nil && !present && !a.moved:
		s.Gone = true
	case found == nil && !present:
		s.Objects[AppKey] = "not in this cluster"
	case found == nil && a.App.HasRecord():
		s.Objects[AppKey] = "its record is missing"
	case found != nil && a.keyLost:
		s.Objects[AppKey] = "its record has lost the key to this state, so drift cannot be seen"
	case found != nil && found.Label() != a.label:
		s.Objects[AppKey] = "a restored copy, which still has the label of the original"
	case found != nil && found.Unfinished():
		s.Objects[AppKey] = "its last change did not succeed"
	}
	if s.learned && !a.moved && !a.keyLost {
		s.Ledger = a.prior
		if sealed {
			s.Ledger.Seal(found.SealKey)
		}
	}
	return s, nil
}

// compare fills Objects with the entries as the cluster has them.
func (s *Status) compare(ctx context.Context, namesOnly bool) error {
	s.Objects = preview.Objects(s.prior, namesOnly)
	entries := s.prior.InCluster()
	marks, learned := make([]string, len(entries)), make([]bool, len(entries))
	err := parallel.Compute(ctx, len(entries), func(i int) (err error) {
		if live := s.snapshot.At(entries[i].Ref); live != nil && entries[i].Role != ledger.Awaited {
			if marks[i], learned[i], err = s.check(ctx, entries[i], live, namesOnly); err != nil {
				return fmt.Errorf("comparing %s: %w", entries[i].Key, err)
			}
		}
		return nil
	})
	s.learned = s.learned || slices.Contains(learned, true)
	for i, entry := range entries {
		switch {
		case s.snapshot.At(entry.Ref) == nil && (!entry.Expires || s.moved):
			delete(s.Objects, entry.Key)
		case marks[i] != "":
			s.Objects[entry.Key] = marks[i]
		}
	}
	s.markExtras()
	s.markPatches()
	s.warnOfPatched()
	return err
}

// markExtras notes the app's objects that have no entry of their own. Only those that are noted here, and so
// were seen by a plan, can be pruned or destroyed.
func (s *Status) markExtras() {
	extras, inState := map[string]ledger.Extra{}, s.inState()
	for _, live := range s.strays(func(live Live) bool { return s.owned[live.UID()] }) {
		switch {
		case !s.deployed(live.Object):
		case inState(live):
			extras[live.UID()] = ledger.Listed
		case s.prunable(live.Object):
			extras[live.UID()] = ledger.Listed
			s.Objects[live.Ref.ID().UniqueKey(s.App.Namespace, func(key string) bool { return s.Objects[key] != "" })] = "not in the manifests"
		default:
			extras[live.UID()] = ledger.Spared
		}
	}
	for _, entry := range s.prior.Entries {
		delete(extras, entry.UID)
	}
	s.learned = s.learned || !maps.Equal(extras, s.prior.Extras)
	s.prior.Extras = extras
}

// rekey brings the keys in line with the app's namespace after that has changed, and reports whether any did.
func (a *app) rekey() (changed bool) {
	taken := map[string]bool{}
	for _, entry := range a.prior.Entries {
		taken[entry.Key] = true
	}
	for _, shorten := range []bool{false, true} {
		for _, entry := range a.prior.Entries {
			id := entry.Ref.ID()
			id.Name = cmp.Or(entry.BaseName, id.Name)
			if key := a.Key(id); id.Namespace != "" && shorten == (id.Namespace == a.App.Namespace) && !taken[key] && entry.Key == otherKey(id, shorten) {
				taken[entry.Key], taken[key], entry.Key, changed = false, true, key, true
			}
		}
	}
	return changed
}

// otherKey returns an object's key with its namespace, or without.
func otherKey(id object.ID, withNamespace bool) string {
	if withNamespace {
		return id.String()
	}
	return id.Key(id.Namespace)
}

// inState returns a test for whether state has an entry for an object, or for another version of it.
func (a *app) inState() func(Live) bool {
	exact, versioned := map[object.ID]bool{}, map[object.ID]bool{}
	for _, entry := range a.prior.Entries {
		id := entry.Ref.ID()
		exact[id] = true
		// The entry of an object that is gone has left `objects`, and so cannot stand for its older versions.
		id.Name = entry.BaseName
		versioned[id] = a.snapshot.At(entry.Ref) != nil
	}
	return func(live Live) bool {
		base, isVersion := baseID(live)
		return exact[live.Ref.ID()] || isVersion && versioned[base]
	}
}

// check returns a drifted object's entry, or "". It notes in the entry what only a refresh can see.
func (a *app) check(ctx context.Context, entry *ledger.Entry, live object.Object, namesOnly bool) (mark string, learned bool, _ error) {
	if entry.Role == ledger.Patch {
		return a.checkPatch(entry, namesOnly), false, nil
	}
	if ready.Expires(live) {
		learned, entry.Expires = !entry.Expires, true
		return "", learned, nil
	}
	if live.Terminating() {
		return "being deleted", false, nil
	}
	paths, err := a.drift(ctx, entry, live)
	// The annotation is the manifest's only if nothing has drifted.
	if err == nil && len(paths) == 0 && live.Annotations().Has(object.RenewDuration) {
		if due, err := renew(live.Copy(), live); due || err != nil {
			return "due for renewal", false, err
		}
	}
	paths = append(paths, a.learnable(entry)...)
	switch {
	case err != nil:
		return "", false, err
	case len(paths) == 0 && entry.Observed.IsZero():
		entry.Observed = a.prior.Fingerprint(a.prior.LiveView(live), ledger.Fingerprint{})
		return "", true, nil
	case len(paths) == 0, !a.Options.Allows(live, live):
		return "", false, nil
	case namesOnly:
		return "drifted", false, nil
	}
	return preview.Drifted(entry, live, paths, a.Secrets), false, nil
}
