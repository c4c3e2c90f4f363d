package kapp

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
func (r *refresh) takeOver(listed *listing) error {
	if err := listed.requireSight(); err != nil {
		return err
	}
	configured := map[object.ID]*bundle.Item{}
	if b := r.req.Configured; b != nil {
		for _, item := range b.Items {
			configured[item.ID] = item
		}
	}

	keys, versions := map[string]bool{}, map[object.ID]*ledger.Entry{}
	for _, f := range listed.objects.sorted() {
		if !f.obj.Deployed() || !r.flags.ResourceFilter.Matches(f.obj.Resource()) {
			continue
		}
		id := f.ref.ID()
		entry := &ledger.Entry{Ref: f.ref, UID: f.obj.UID(), Revision: 1}
		if base, versioned := f.obj.BaseName(); versioned {
			// References name the version, so the revision has to be the same number.
			entry.Revision, _ = strconv.Atoi(strings.TrimPrefix(id.Name, base+"-ver-"))
			entry.BaseName, id.Name = base, base
		}
		item := configured[id]
		if item == nil && r.req.Flags.DeployFlags.Patch && r.req.Configured != nil {
			continue
		}
		r.recall(entry, f.obj, item)

		if other := versions[id]; other != nil && entry.BaseName != "" {
			if entry.Key = other.Key; entry.Revision > other.Revision {
				*other = *entry
			}
			continue
		}
		if entry.BaseName != "" {
			versions[id] = entry
		}
		entry.Key = id.UniqueKey(r.App.Namespace, func(key string) bool { return keys[key] })
		keys[entry.Key] = true
		r.prior.Entries = append(r.prior.Entries, entry)
		restarts, _ := strconv.Atoi(f.obj.Map("spec", "template").Annotations().Text(object.Restart))
		r.prior.Restarts = max(r.prior.Restarts, restarts)
	}
	r.recallUnlabelled(keys)
	return nil
}

func (r *refresh) recall(entry *ledger.Entry, live object.Object, item *bundle.Item) {
	manifest := live.LastDeployed()
	if manifest != nil {
		entry.Ref.Version = manifest.GVK().Version
		entry.Applied = r.prior.Digest(ledger.Fold(manifest))
		r.unlabel(map[string]any(manifest))
	} else if item != nil && merge.Covers(map[string]any(ledger.View(live)), map[string]any(ledger.View(item.Manifest))) {
		// kapp keeps no history in very large objects.
		manifest = item.Manifest
	}
	if manifest != nil {
		entry.Manifest = r.prior.Fingerprint(preview.ManifestView(manifest), ledger.Fingerprint{})
	}
	if item != nil {
		for _, path := range item.Ignored {
			entry.Ignored = append(entry.Ignored, path.String())
		}
	}
}

// unlabel takes kapp's labels out of a manifest, wherever its rules put them.
func (r *refresh) unlabel(value any) {
	switch value := value.(type) {
	case map[string]any:
		if r.label.On(value) {
			delete(value, r.label.Key)
			delete(value, object.AssociationLabel)
		}
		for _, child := range value {
			r.unlabel(child)
		}
	case []any:
		for _, child := range value {
			r.unlabel(child)
		}
	}
}

// recallUnlabelled adds what a v0.11 configuration has that leaves no trace in the cluster.
func (r *refresh) recallUnlabelled(keys map[string]bool) {
	if r.req.Configured == nil {
		return
	}
	add := func(entry *ledger.Entry, manifest object.Object) {
		entry.Role, entry.Revision = ledger.Unmanaged, 1
		entry.Manifest = r.prior.Fingerprint(preview.ManifestView(manifest), ledger.Fingerprint{})
		r.prior.Entries = append(r.prior.Entries, entry)
	}
	for _, item := range r.req.Configured.Items {
		if key := r.key(item.ID); !keys[key] && slices.ContainsFunc([]string{object.Exists, object.Noop}, item.Manifest.Annotations().Has) {
			add(&ledger.Entry{Key: key, Ref: preview.Unresolved(item.ID)}, item.Manifest)
		}
	}
	if documents := preview.ConfigObject(r.prior.Config); documents != nil {
		add(&ledger.Entry{Key: preview.ConfigKey}, documents)
	}
}
