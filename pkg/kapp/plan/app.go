package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/mask"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// app is what a refresh, a deploy and a destroy all start from: the app in state beside the one in the cluster.
type app struct {
	Spec
	snapshot *Snapshot
	// prior is a copy of the known ledger, unsealed.
	prior *ledger.Ledger
	label object.Label
	// moved means that this is not the cluster in which the app was deployed.
	moved bool
	// foreign, if set, says why the app in the cluster is not this resource's to change.
	foreign string
	// restored means that the record is a copy of another app's, and lost that its key no longer opens the ledger.
	restored, keyLost bool
	// owned holds the UIDs that state has as the app's own.
	owned map[string]bool
	// hookIDs holds what state has as hooks, whose objects come and go.
	hookIDs map[object.ID]bool

	// Rules are those of the bundle, or else of the last deploy.
	Rules *rules.Rules
	// Secrets also follows the last deploy's rules, as an object can be pruned together with its rule.
	Secrets  mask.Fields
	Warnings []Warning
}

func newApp(spec Spec, snapshot *Snapshot) (*app, error) {
	a := &app{Spec: spec, snapshot: snapshot, prior: spec.Known().Clone(), label: spec.Label(snapshot.Record), owned: map[string]bool{}}
	a.prior.Label = a.label
	if a.prior.Sealed != nil {
		// Without the record, a write-only app's fingerprints stay unknown.
		a.keyLost = !a.prior.Unseal(cmp.Or(snapshot.Record, &record.Record{}).SealKey)
	}
	a.hookIDs = map[object.ID]bool{}
	for _, entry := range a.prior.Entries {
		if entry.Role == ledger.Hook {
			a.hookIDs[entry.Ref.ID()] = true
		}
		a.owned[entry.UID] = entry.Role == ledger.Owned && entry.UID != ""
	}
	a.identify()
	a.separateCopy()

	earlier, err := rules.New(a.prior.Config)
	if err != nil {
		return nil, err
	}
	a.Rules = earlier
	if spec.Bundle != nil {
		a.Rules = spec.Bundle.Rules
	}
	a.Secrets = mask.NewFields(slices.Concat(a.Rules.Own().DiffMaskRules(), earlier.Own().DiffMaskRules()))
	return a, nil
}

// identify tells whether the cluster and the record in it are the ones that state remembers.
func (a *app) identify() {
	if a.Prior == nil {
		return
	}
	cluster, found := a.snapshot.Cluster, a.snapshot.Record
	if a.moved = !cluster.Is(a.prior.Cluster); a.moved {
		a.warn("The connection points at another cluster", "App %s was deployed to %s, but its connection now points at %s. "+
			"An update deploys it there, and deletes nothing in the first cluster.", a.App, a.prior.Cluster, cluster)
	}
	switch {
	case found == nil:
	case !a.isLabelled(found):
		a.foreign = fmt.Sprintf("the app %s in %s is not the one that this resource deployed: its label is %s, not %s",
			a.App, cluster, found.Label().Selector(), a.label.Selector())
	case !holdsToken(a.prior, found) && found.Owner != "":
		a.foreign = fmt.Sprintf("another carvel_kapp resource has taken over the app %s", a.App)
	}
}

// isLabelled reports whether a record is this app's, by its label or the one that it is giving up.
func (a *app) isLabelled(r *record.Record) bool {
	return r.Label() == a.label || r.Label() == a.prior.FormerLabel && r.UID == a.prior.Record.UID
}

// tokenOf returns what a state writes into the record to become the app's one owner. It derives from the ledger,
// so that a run that is killed after writing it does not lock its own state out.
func tokenOf(l *ledger.Ledger) string { return l.Digest("owner") }

func holdsToken(l *ledger.Ledger, r *record.Record) bool {
	return r.Owner == l.Owner || r.Owner == tokenOf(l)
}

// isOurs reports whether a live object carries the app's label. The former one counts only on objects in state.
func (a *app) isOurs(live object.Object) bool {
	return a.label.On(live.Labels()) || a.prior.FormerLabel.On(live.Labels()) && a.owned[live.UID()]
}

func (a *app) warn(summary, format string, args ...any) {
	a.Warnings = append(a.Warnings, Warning{Summary: summary, Detail: fmt.Sprintf(format, args...)})
}

// deployed reports whether a labelled object was deployed as part of the app, and not made by a controller
// that copied the label.
func (a *app) deployed(live object.Object) bool { return a.owned[live.UID()] || live.Deployed() }

// remember notes in a ledger which app it is of.
func (a *app) remember(l *ledger.Ledger, r *record.Record) {
	l.Label, l.Cluster, l.Owner, l.Record = a.label, a.snapshot.Cluster, "", ledger.Record{}
	if r != nil {
		l.Owner, l.Record = r.Owner, ledger.Record{Namespace: r.Ref.Namespace, Name: r.Ref.Name, UID: r.UID}
	}
}
