package plan

import (
	"context"
	"fmt"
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
	if err := s.compare(ctx, sealed); err != nil {
		return s, err
	}
	present := slices.ContainsFunc(snapshot.Labelled.Sorted(), func(live Live) bool { return a.deployed(live.Object) })
	switch {
	case found == nil && !present && !a.moved:
		s.Gone = true
	case found == nil && !present:
		s.Objects[AppKey] = "not in this cluster"
	case found == nil && a.App.HasRecord():
		s.Objects[AppKey] = "its record is missing"
	case found != nil && found.Unfinished():
		s.Objects[AppKey] = "its last change did not succeed"
	}
	if s.learned && !a.moved && (!sealed || found != nil) {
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
	for _, live := range s.strays(s.inState()) {
		if s.deployed(live.Object) && s.prunable(live.Object) {
			s.Objects[live.Ref.ID().UniqueKey(s.App.Namespace, func(key string) bool { return s.Objects[key] != "" })] = "not in the manifests"
		}
	}
	return err
}

// inState returns a test for whether state has an entry for an object, or for another version of it.
func (a *app) inState() func(Live) bool {
	exact, versioned := map[object.ID]bool{}, map[object.ID]bool{}
	for _, entry := range a.prior.Entries {
		id := entry.Ref.ID()
		exact[id] = true
		id.Name = entry.BaseName
		versioned[id] = true
	}
	return func(live Live) bool {
		base, isVersion := baseID(live)
		return exact[live.Ref.ID()] || isVersion && versioned[base]
	}
}

// check returns a drifted object's entry, or "". It notes in the entry what only a refresh can see.
func (a *app) check(ctx context.Context, entry *ledger.Entry, live object.Object, namesOnly bool) (mark string, learned bool, _ error) {
	if ready.Expires(live) {
		learned, entry.Expires = !entry.Expires, true
		return "", learned, nil
	}
	if live.Terminating() {
		return "being deleted", false, nil
	}
	if live.Annotations().Has(object.RenewDuration) {
		if due, err := renew(live.Copy(), live); due || err != nil {
			return "due for renewal", false, err
		}
	}
	paths, err := a.drift(ctx, entry, live)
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
