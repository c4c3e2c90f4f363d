package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/preview"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// takeOver fills the empty ledger of an import or a v0.11 state from the objects in the cluster, each of
// which holds the manifest that it was last deployed from.
func (a *app) takeOver() {
	configured := map[object.ID]*bundle.Item{}
	if b := a.Bundle; b != nil {
		a.prior.Config = b.Rules.Documents
		for _, item := range b.Items {
			configured[item.ID] = item
		}
	}

	keys, versions := map[string]bool{}, map[object.ID]*ledger.Entry{}
	for _, live := range a.snapshot.Labelled.Sorted() {
		if !a.deployed(live.Object) || !a.Options.Selects(live.Object) {
			continue
		}
		id := live.Ref.ID()
		entry := &ledger.Entry{Ref: live.Ref, UID: live.UID(), Revision: 1}
		if base, versioned := live.BaseName(); versioned {
			// References name the version, so the revision has to be the same number.
			entry.Revision, _ = strconv.Atoi(strings.TrimPrefix(id.Name, base+"-ver-"))
			entry.BaseName, id.Name = base, base
		}
		item := configured[id]
		if item == nil && a.Options.NoPrune && a.Bundle != nil {
			continue
		}
		a.recall(entry, live.Object, item)

		if other := versions[id]; other != nil && entry.BaseName != "" {
			if entry.Key = other.Key; entry.Revision > other.Revision {
				*other = *entry
			}
			continue
		}
		if entry.BaseName != "" {
			versions[id] = entry
		}
		entry.Key = id.UniqueKey(a.App.Namespace, func(key string) bool { return keys[key] })
		keys[entry.Key] = true
		a.prior.Entries = append(a.prior.Entries, entry)
		entry.PodsAsFound = object.Rolls(id.GroupKind) && !a.label.On(live.PodLabels())
		mark := live.Map("spec", "template").Annotations().Text(object.Restart)
		count, _, _ := strings.Cut(mark, "-")
		if restarts, _ := strconv.Atoi(count); restarts > a.prior.Restarts {
			a.prior.Restarts, a.prior.RestartMark = restarts, mark
		}
	}
	a.recallUnlabelled(keys)
}

func (a *app) recall(entry *ledger.Entry, live object.Object, item *bundle.Item) {
	manifest := live.LastDeployed()
	if manifest != nil {
		entry.Ref.Version = manifest.GVK().Version
		entry.Applied = a.prior.Digest(ledger.Fold(manifest))
		a.unlabel(map[string]any(manifest))
	} else if item != nil && merge.Covers(map[string]any(ledger.View(live)), map[string]any(ledger.View(item.Manifest))) {
		// kapp keeps no history in very large objects.
		manifest = item.Manifest
	}
	if manifest != nil {
		entry.Manifest = a.prior.Fingerprint(preview.ManifestView(manifest), ledger.Fingerprint{})
	}
	if item != nil {
		for _, path := range item.Ignored {
			entry.Ignored = append(entry.Ignored, path.String())
		}
	}
}

// unlabel takes kapp's labels out of a manifest, wherever its rules put them.
func (a *app) unlabel(value any) {
	switch value := value.(type) {
	case map[string]any:
		if a.label.On(value) || a.prior.FormerLabel.On(value) {
			delete(value, a.label.Key)
			delete(value, object.AssociationLabel)
		}
		for _, child := range value {
			a.unlabel(child)
		}
	case []any:
		for _, child := range value {
			a.unlabel(child)
		}
	}
}

// recallUnlabelled adds what a v0.11 configuration has that leaves no trace in the cluster.
func (a *app) recallUnlabelled(keys map[string]bool) {
	if a.Bundle == nil {
		return
	}
	add := func(entry *ledger.Entry, manifest object.Object) {
		entry.Role, entry.Revision = ledger.Unmanaged, 1
		entry.Manifest = a.prior.Fingerprint(preview.ManifestView(manifest), ledger.Fingerprint{})
		a.prior.Entries = append(a.prior.Entries, entry)
	}
	for _, item := range a.Bundle.Items {
		if key := a.Key(item.ID); !keys[key] && slices.ContainsFunc([]string{object.Exists, object.Noop}, item.Manifest.Annotations().Has) {
			add(&ledger.Entry{Key: key, Ref: preview.Unresolved(item.ID)}, item.Manifest)
		}
	}
	if documents := preview.ConfigObject(a.prior.Config); documents != nil {
		add(&ledger.Entry{Key: preview.ConfigKey}, documents)
	}
}
