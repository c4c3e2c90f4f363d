package plan

import (
	"cmp"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// strays returns the objects that were deployed as part of the app, and that are neither wanted nor versions
// of what is. One object can be served under two groups, and counts once.
func (a *app) strays(wanted func(Live) bool) (strays []Live) {
	seen, forOthers := map[string]bool{}, a.generatedForOthers()
	for _, live := range a.snapshot.Labelled {
		seen[live.UID()] = seen[live.UID()] || wanted(live) || a.inAnotherApp(live.Object)
	}
	for _, live := range a.snapshot.Labelled.Sorted() {
		if !seen[live.UID()] && (a.deployed(live.Object) || a.Options.DeleteGenerated && !forOthers(live.Object)) {
			strays, seen[live.UID()] = append(strays, live), true
		}
	}
	return strays
}

// prunable reports whether kapp's flags let a deploy delete an object that is not in the manifests.
func (a *app) prunable(live object.Object) bool {
	return !a.Options.NoPrune && a.Options.Allows(live, nil)
}

// listed reports whether prior state holds or marks an object, so that a plan could show its deletion.
func (a *app) listed(live object.Object) bool {
	return a.owned[live.UID()] || a.prior.Extras[live.UID()] == ledger.Listed || a.hookIDs[live.ID()] && bundle.IsHook(live)
}

// prune adds the removal of what has left the manifests.
func (cs *ChangeSet) prune() {
	wanted := map[object.ID]bool{}
	for _, c := range slices.Concat(cs.Upserts, cs.staying) {
		wanted[c.Ref.ID()] = true
		if c.Unserved {
			// Its kind may turn out to have no namespace.
			wanted[object.ID{GroupKind: c.Ref.GroupKind(), Name: c.Ref.Name}] = true
		}
	}
	var pruned []Live
	for _, live := range cs.strays(func(live Live) bool { return wanted[live.Ref.ID()] }) {
		switch {
		case !cs.prunable(live.Object):
			cs.staying = append(cs.staying, cs.stays(live, ledger.Spared))
		case !cs.New && (cs.listed(live.Object) || !cs.deployed(live.Object)):
			pruned = append(pruned, live)
		default:
			// The plan did not show it. The next one does, unless it is only an old version.
			cs.staying = append(cs.staying, cs.stays(live, ""))
			if _, isVersion := baseID(live); !isVersion {
				cs.warn("The app has objects that the manifests lack, which the next plan will offer to prune", "%s", cs.Key(live.Ref.ID()))
			}
		}
	}
	cs.remove(pruned)
}

func (a *app) changeOf(live Live, op Op) Change {
	return Change{Key: a.Key(live.Ref.ID()), Ref: live.Ref, Op: op, Live: live.Object}
}

func (a *app) stays(live Live, extra ledger.Extra) Change {
	c := a.changeOf(live, Skip)
	c.extra = extra
	return c
}

// remove takes objects out of the app, for a prune or a destroy.
func (cs *ChangeSet) remove(targets []Live) {
	cs.doomed, cs.own = map[string]bool{}, map[string]bool{}
	for _, c := range slices.Concat(cs.Upserts, cs.staying) {
		cs.own[c.Live.UID()] = c.Live != nil && c.Entry.Role == ledger.Owned
	}
	for _, live := range targets {
		c := cs.removal(live)
		cs.Removals, cs.doomed[live.UID()], cs.own[live.UID()] = append(cs.Removals, c), c.Op == Delete, c.Op == Delete
	}
	cs.outlasting = cs.outlastingByContainer()
}

func (cs *ChangeSet) removal(live Live) Change {
	c := cs.changeOf(live, Release)
	c.Stage = cs.removalStage(live)
	if !isKept(live.Object) && cs.Options.Allows(live.Object, nil) {
		c.Reason = cmp.Or(cs.unlisted(live.Object), cs.keepsHook(live.Object), cs.needsConsent(live.Object), cs.keepsChartCRD(live.Object))
		if c.Reason == "" {
			c.Op = Delete
		}
	}
	return c
}

// ReconsiderRemoval decides a removal again, for an object that has changed meanwhile or is gone.
// It holds only while the object is the same, and still the app's.
func (cs *ChangeSet) ReconsiderRemoval(c Change, live object.Object) Change {
	switch {
	case live.UID() != c.Live.UID() || !cs.isOurs(live) || cs.inAnotherApp(live):
		c.Op = Skip
	case c.Op == Delete:
		return cs.removal(Live{Ref: c.Ref, Object: live})
	}
	c.Live = live
	return c
}

// isKept reports whether kapp's delete strategy or Helm's resource policy keeps the object. So does a strategy
// that kapp does not know, which can only have been meant to. Kubernetes' own namespaces cannot be deleted.
func isKept(live object.Object) bool {
	return live.Annotations().Text(object.DeleteStrategy) != "" || live.Annotations().Text(object.HelmPolicy) == "keep" ||
		live.GroupKind() == object.Namespace && slices.Contains([]string{"default", "kube-system", "kube-public", "kube-node-lease"}, live.Name())
}
