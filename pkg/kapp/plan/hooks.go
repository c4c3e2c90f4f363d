package plan

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Hooks returns the runs for these events, in Helm's order.
func (cs *ChangeSet) Hooks(events ...bundle.Event) []Change {
	return slices.DeleteFunc(slices.Clone(cs.hooks), func(c Change) bool { return !slices.Contains(events, c.Event) })
}

// chooseHooks decides which hooks run. Each source of the app is a release of its own.
func (cs *ChangeSet) chooseHooks(ctx context.Context) error {
	cs.ordinary = map[object.ID]bool{}
	for _, c := range cs.Upserts {
		if c.Item.Hook == nil {
			cs.ordinary[c.Ref.ID()] = true
		}
	}
	events := map[bundle.Origin][]bundle.Event{}
	for _, c := range cs.Upserts {
		if c.Item.Hook == nil {
			continue
		}
		if _, known := events[c.Item.Origin]; !known {
			events[c.Item.Origin] = cs.eventsOf(c.Item.Origin)
		}
		for _, event := range events[c.Item.Origin] {
			if !c.Item.Hook.On(event) {
				continue
			}
			// A run is written as the app's own, and is compared with nothing.
			c.Event, c.Before, c.Entry = event, nil, ledger.Entry{}
			run, err := cs.Reconsider(ctx, c, cs.snapshot.At(c.Ref))
			if _, refused := errors.AsType[*RefusalError](err); refused {
				return &RefusalError{Reason: notOurs, Objects: map[string]string{c.Key: err.Error()}}
			}
			if err != nil {
				return &ObjectError{Change: c, Err: err}
			}
			cs.hooks = append(cs.hooks, run)
		}
	}
	cs.sortHooks()
	return nil
}

func (cs *ChangeSet) sortHooks() {
	slices.SortStableFunc(cs.hooks, func(a, b Change) int { return bundle.CompareHooks(a.Item, b.Item) })
}

// eventsOf tells whether this deploy installs a release, upgrades it, or leaves it alone.
func (cs *ChangeSet) eventsOf(release bundle.Origin) []bundle.Event {
	var known, adopted bool
	// What failed last time may have been a hook.
	changes := len(cs.Removals) > 0 || cs.snapshot.Record != nil && cs.snapshot.Record.Unfinished()
	for _, c := range cs.Upserts {
		switch {
		case c.Item.Origin != release:
			continue
		case c.Item.Hook == nil:
			adopted = adopted || cs.ranBefore(c)
			changes = changes || c.Op == Create || c.Op == Update || c.Before != nil && !c.sameRevision()
		case c.Item.Hook.On(bundle.PreUpgrade, bundle.PostUpgrade):
			// State does not list the hooks of an app that was imported.
			changes = changes || !c.sameRevision() && (c.Before != nil || cs.prior.Input != "")
		}
		known = known || c.Before != nil && !cs.moved
	}
	switch {
	case cs.Charts.FromHelm.Release != "" && cs.Charts.FromHelm.Release == release.Release:
		return cs.takeoverEvents()
	case !known && !adopted:
		return []bundle.Event{bundle.PreInstall, bundle.PostInstall}
	case changes:
		return []bundle.Event{bundle.PreUpgrade, bundle.PostUpgrade}
	}
	return nil
}

// ranBefore reports whether an object shows that its release was installed by someone else, or by an earlier resource.
// What an uninstall leaves behind does not.
func (cs *ChangeSet) ranBefore(c Change) bool {
	kind, found := c.Ref.GroupKind(), cs.snapshot.Record
	if c.Live == nil || c.Entry.Role != ledger.Owned || outlivesRelease(kind) && kind != object.Secret || isKept(c.Live) || bundle.IsHook(c.Live) {
		return false
	}
	ownAttempt := cs.isOurs(c.Live) && found != nil && c.Live.Created() >= found.Created() && (found.Pending || !cs.New)
	return !ownAttempt
}

// hookOperation decides a run of a hook whose object exists.
func (cs *ChangeSet) hookOperation(c *Change) Op {
	// The object of a hook for both events may be that of its first run, so it says nothing of the second.
	installing := c.Event == bundle.PreInstall || c.Event == bundle.PostInstall && !c.Item.Hook.On(bundle.PreInstall)
	// A first apply that is resumed does not seed twice.
	resumed := installing && hasSucceeded(c.Live) && cs.sameManifest(c) && c.Live.UID() == cs.snapshot.At(c.Ref).UID()
	if resumed || HoldsData(c.Ref.GroupKind()) || cs.isAlsoOrdinary(*c) {
		return Keep
	}
	return Update
}

// hookStrategy makes a hook anew as Helm does, except where an update comes to the same and loses nothing.
func hookStrategy(c Change) bundle.UpdateStrategy {
	if c.Item.Runs() || !object.BuiltIn(c.Ref.GroupKind()) && !isKept(c.Live) {
		return bundle.AlwaysReplace
	}
	return bundle.FallbackOnReplace
}

func (cs *ChangeSet) isAlsoOrdinary(hook Change) bool {
	return !hook.Item.Runs() && cs.ordinary[hook.Ref.ID()]
}

// Discards reports whether a hook's delete policy asks for its object to go, now that it has ended. Helm would also
// delete a claim or a Namespace.
func (cs *ChangeSet) Discards(c Change, succeeded bool) bool {
	kind := c.Ref.GroupKind()
	asked := succeeded && c.Item.Hook.DeleteOnSuccess || !succeeded && c.Item.Hook.DeleteOnFailure
	container := kind == object.CRD || kind == object.Namespace || HoldsData(kind)
	return asked && c.Live != nil && c.Entry.Role == ledger.Owned && (!container || cs.ForceDestroy && HoldsData(kind)) && !cs.isAlsoOrdinary(c)
}

// PrecedesHooks reports whether a change is one that hooks need as much as anything does.
func PrecedesHooks(c Change) bool {
	kind := c.Ref.GroupKind()
	return (kind == object.Namespace || kind == object.CRD) && c.Op == Create && !hasChangeRules(c.Manifest)
}

// outlivesRelease reports whether charts make objects of a kind as hooks so that an uninstall leaves them.
func outlivesRelease(kind schema.GroupKind) bool {
	return HoldsData(kind) || kind == object.Secret || kind == object.CRD || kind == object.Namespace || kind == object.StatefulSet || !object.BuiltIn(kind)
}

// keepsHook says why a hook's object is left in place, or returns "".
func (cs *ChangeSet) keepsHook(live object.Object) string {
	if cs.ForceDestroy || !bundle.IsHook(live) || !outlivesRelease(live.GroupKind()) {
		return ""
	}
	return "it was made by a hook, which Helm leaves too"
}

// HooksSummary heads the list of the hooks that a plan will run.
const HooksSummary = "Hooks that will run"

// DescribeHooks words the runs, a line for each event.
func DescribeHooks(runs []Change) (lines []string) {
	for _, event := range []bundle.Event{bundle.PreInstall, bundle.PreUpgrade, bundle.PostInstall, bundle.PostUpgrade} {
		var keys []string
		for _, c := range runs {
			if c.Event == event && c.Op != Keep && c.Op != Skip {
				keys = append(keys, c.Key)
			}
		}
		if len(keys) > 0 {
			lines = append(lines, string(event)+": "+strings.Join(keys, ", "))
		}
	}
	return lines
}

// InstallHooks returns the runs of a first deploy to a cluster that cannot be asked.
func InstallHooks(b *bundle.Bundle) []Change {
	cs := &ChangeSet{}
	for _, item := range b.Items {
		for _, event := range []bundle.Event{bundle.PreInstall, bundle.PostInstall} {
			if item.Hook.On(event) {
				cs.hooks = append(cs.hooks, Change{Key: item.ID.Key(b.Namespace), Op: Create, Item: item, Event: event})
			}
		}
	}
	cs.sortHooks()
	return cs.hooks
}
