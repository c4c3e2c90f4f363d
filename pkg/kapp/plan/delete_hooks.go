package plan

import (
	"reflect"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// chooseDeleteHooks adds the runs of the delete hooks that the app's releases stored.
func (cs *ChangeSet) chooseDeleteHooks() error {
	cs.next = cs.prior
	for _, c := range cs.Removals {
		secret := cs.snapshot.Addressed[c.Ref.ID()].Object
		if c.Op != Delete || !secret.Annotations().Has(object.DeleteHooks) {
			continue
		}
		if !cs.isAsDeployed(secret) {
			return refusef("Nothing was deleted, because someone has changed the delete hooks in %s. Apply first, which restores them", c.Key)
		}
		items, err := bundle.DeleteHooks(secret)
		if err != nil {
			return err
		}
		for _, item := range items {
			for _, event := range []bundle.Event{bundle.PreDelete, bundle.PostDelete} {
				done := event == bundle.PreDelete && secret.Annotations().Text(object.DeleteHooks) == PreDeleteDone
				if t, served := cs.snapshot.Catalog.Exact(item.Manifest.GVK()); served && !done && item.Hook.On(event) {
					// It gets no label, as it outlasts the app.
					manifest, _ := item.Placed(t.Namespaced)
					ref := t.Ref(item.ID.Namespace, item.ID.Name)
					cs.hooks = append(cs.hooks, Change{Key: cs.Key(ref.ID()), Ref: ref, Op: Create, Item: item, Manifest: manifest, Event: event})
				}
			}
		}
	}
	cs.sortHooks()
	return nil
}

// PreDeleteDone on a Secret of delete hooks tells a destroy that is resumed not to run them on half an app.
const PreDeleteDone = "pre-delete-done"

func (cs *ChangeSet) isAsDeployed(secret object.Object) bool {
	for _, entry := range cs.prior.Entries {
		if entry.Ref.ID() == secret.ID() && !entry.Observed.IsZero() {
			now := cs.prior.Fingerprint(cs.prior.LiveView(secret), ledger.Fingerprint{})
			return reflect.DeepEqual(entry.Observed.Tree()["data"], now.Tree()["data"])
		}
	}
	return true
}

// FollowsHooks reports whether a removal has to wait for the hooks that run after a destroy.
func FollowsHooks(c Change) bool {
	return c.Ref.GroupKind() == object.Namespace || c.Live.Annotations().Has(object.DeleteHooks)
}
