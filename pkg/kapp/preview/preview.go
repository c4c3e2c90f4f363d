// Package preview works out what the plan shows. It is a pure function of the manifests and the prior
// ledger, because Terraform plans again during apply and stops if the two plans differ.
package preview

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// Options are the settings that a preview depends on, beside the bundle.
type Options struct {
	ShowValues      bool
	RestartTriggers map[string]string
	// Deploying says that a deploy follows, which rewrites each object with kapp's nonce annotation.
	Deploying bool
}

// Plan is the ledger that a deploy of the bundle will leave, still without what the cluster says.
// Its entries follow the order of the bundle's items.
type Plan struct {
	Ledger *ledger.Ledger
	// Before holds each item's entry in the prior ledger, or nil.
	Before []*ledger.Entry
}

// New previews a bundle. prior may be empty but not nil, and is not changed.
func New(ctx context.Context, b *bundle.Bundle, prior *ledger.Ledger, options Options) (*Plan, error) {
	next := *prior
	next.Config, next.Entries, next.Triggers = b.Rules.Documents, make([]*ledger.Entry, len(b.Items)), ""
	if len(options.RestartTriggers) > 0 {
		next.Triggers = next.Digest(options.RestartTriggers)
	}
	// A new or imported app has no earlier triggers to differ from, and removing them restarts nothing.
	if prior.Input != "" && next.Triggers != "" && next.Triggers != prior.Triggers {
		next.Restarts++
		// The count alone would be the same for the triggers of an apply that failed half way.
		next.RestartMark = fmt.Sprintf("%d-%x", next.Restarts, next.Triggers[:4])
	}
	p := &previewer{Plan: Plan{Ledger: &next, Before: match(b, prior)}, bundle: b, options: options}

	manifests := make([]object.Object, len(b.Items))
	for i, item := range b.Items {
		manifests[i] = WithRestarts(item.Manifest, next.Restart())
	}
	if err := p.followVersions(ctx, manifests); err != nil {
		return nil, err
	}
	p.assignKeys(prior)
	if entry := p.configEntry(prior); entry != nil {
		next.Entries = append(next.Entries, entry)
	}
	return &p.Plan, nil
}

// WithRestarts returns the manifest with the mark of the last restart in its pod template, if it is one that rolls.
func WithRestarts(manifest object.Object, mark string) object.Object {
	if mark == "" || !object.Rolls(manifest.GroupKind()) || manifest.IsPatch() {
		return manifest
	}
	manifest = manifest.Copy()
	manifest.Ensure("spec", "template", "metadata", "annotations")[object.Restart] = mark
	return manifest
}

// Unresolved returns the address of an object whose type no cluster has been asked for.
func Unresolved(id object.ID) object.Ref {
	return object.Ref{Type: object.Type{Group: id.Group, Kind: id.Kind}, Namespace: id.Namespace, Name: id.Name}
}

type previewer struct {
	Plan
	bundle  *bundle.Bundle
	options Options
}

// match finds each item's prior entry. An entry knows whether its kind is namespaced; an item may not.
func match(b *bundle.Bundle, prior *ledger.Ledger) []*ledger.Entry {
	free := map[object.ID][]*ledger.Entry{}
	for _, entry := range prior.Entries {
		id := entry.Ref.ID()
		id.Name = cmp.Or(entry.BaseName, id.Name)
		free[id] = append(free[id], entry)
	}
	matched := make([]*ledger.Entry, len(b.Items))
	// The second round pairs objects that became versioned or hooks, or stopped being so.
	for _, exact := range []bool{true, false} {
		for i, item := range b.Items {
			for _, namespace := range []string{item.ID.Namespace, ""} {
				id := object.ID{GroupKind: item.ID.GroupKind, Namespace: namespace, Name: item.ID.Name}
				at := slices.IndexFunc(free[id], func(entry *ledger.Entry) bool {
					return !exact || item.Versioned() == (entry.BaseName != "") && item.Hook.String() == entry.Events
				})
				if at >= 0 && matched[i] == nil {
					matched[i] = free[id][at]
					free[id] = slices.Delete(free[id], at, at+1)
				}
			}
		}
	}
	return matched
}

func (p *previewer) revise(ctx context.Context, manifests []object.Object) error {
	return parallel.Compute(ctx, len(manifests), func(i int) error {
		item := p.bundle.Items[i]
		entry := p.entry(manifests[i], item.Ignored, p.Before[i])
		if p.Before[i] == nil {
			entry.Ref = Unresolved(item.ID)
		}
		entry.BaseName, entry.ChartCRD = "", item.Origin.Kind == bundle.FromChartCRDs
		entry.Events = item.Hook.String()
		if item.Versioned() {
			entry.BaseName = item.ID.Name
		}
		p.Ledger.Entries[i] = entry
		return nil
	})
}

func (p *previewer) entry(manifest object.Object, ignored []fieldpath.Path, before *ledger.Entry) *ledger.Entry {
	entry := ledger.Entry{Revision: 1}
	if before != nil {
		entry = *before
	}
	view := ManifestView(manifest)
	entry.Manifest = p.Ledger.Fingerprint(view, entry.Manifest)
	entry.Ignored = nil
	for _, path := range ignored {
		entry.Ignored = append(entry.Ignored, path.String())
	}

	if before != nil {
		reclaimed := reclaimedPaths(view, before, entry.Ignored)
		changed := changedPaths(entry.Manifest, before, ignored)
		for _, path := range reclaimed {
			if !slices.ContainsFunc(changed, path.Overlaps) {
				changed = append(changed, path)
			}
		}
		if p.options.Deploying && manifest.Annotations().Has(object.Nonce) {
			changed = append(changed, fieldpath.Keys("metadata", "annotations", object.Nonce))
		}
		if len(changed) > 0 {
			entry.Revision++
			entry.Reclaimed = ListPaths(reclaimed)
			entry.Changed = listChanges(p.bundle.Secrets.Shorten(identified(view, manifest), changed))
			entry.SecretRevisions = secretRevisions(p.bundle.Secrets.In(identified(view, manifest)), changed, &entry)
		}
	}
	entry.Values = ""
	if p.options.ShowValues {
		entry.Values = values(identified(view, manifest), p.bundle.Secrets, &entry, before)
	}
	return &entry
}

// reclaimedPaths returns the fields that were left to others and no longer are. Whatever they hold now is
// about to be overwritten, except replicas that the manifest does not set.
func reclaimedPaths(view object.Object, before *ledger.Entry, ignored []string) []fieldpath.Path {
	return slices.DeleteFunc(before.IgnoredPaths(), func(path fieldpath.Path) bool {
		return slices.Contains(ignored, path.String()) || path.String() == "spec.replicas" && view.Get("spec", "replicas") == nil
	})
}

func changedPaths(now ledger.Fingerprint, before *ledger.Entry, ignored []fieldpath.Path) []fieldpath.Path {
	if now.Digest == before.Manifest.Digest {
		return nil
	}
	current, earlier := now.Tree(), before.Manifest.Tree()
	if before.Manifest.IsZero() {
		earlier = before.Observed.Tree()
	}
	for _, path := range ignored {
		path.CopyFrom(current, earlier)
	}
	changed := fieldpath.Changed(map[string]any(earlier), map[string]any(current))
	if !before.Manifest.IsZero() {
		return changed
	}
	// Only the cluster's copy is known, and what it alone has may be a default.
	return slices.DeleteFunc(changed, func(path fieldpath.Path) bool {
		wanted, present := path.Get(map[string]any(current)), path.Get(map[string]any(earlier))
		return len(wanted) == 0 && path[0] != fieldpath.Key("data") || len(wanted) > 0 && len(present) == 0 && merge.Covers(nil, wanted[0])
	})
}

// assignKeys leaves existing keys as they are. A new object does not get the key of one that is pruned
// in the same plan, or neither would show.
func (p *previewer) assignKeys(prior *ledger.Ledger) {
	holders, shared := map[string]*ledger.Entry{}, map[object.ID]int{}
	for _, item := range p.bundle.Items {
		shared[item.ID]++
	}
	for _, entry := range prior.Entries {
		holders[entry.Key] = entry
	}
	for i, entry := range p.Ledger.Entries {
		if entry.Key == "" {
			id, home := p.bundle.Items[i].ID, p.bundle.Namespace
			if holder := holders[id.Key(home)]; holder != nil && holder.Ref.GroupKind() == id.GroupKind && holder.Ref.Namespace != id.Namespace {
				// The app is moving to another namespace. The next refresh shortens the key.
				home = ""
			}
			if p.bundle.Items[i].Hook != nil && shared[id] > 1 {
				id.Name += " (" + p.bundle.Items[i].Hook.String() + ")"
			}
			entry.Key = id.UniqueKey(home, func(key string) bool { return holders[key] != nil })
			holders[entry.Key] = entry
		}
	}
}

// ConfigKey is the entry for kapp's Config documents, which are no objects but change what a deploy does.
const ConfigKey = "(kapp Config)"

func (p *previewer) configEntry(prior *ledger.Ledger) *ledger.Entry {
	var before *ledger.Entry
	if i := slices.IndexFunc(prior.Entries, func(e *ledger.Entry) bool { return e.Key == ConfigKey }); i >= 0 {
		before = prior.Entries[i]
	}
	documents := ConfigObject(p.bundle.Rules.Documents)
	if documents == nil {
		return nil
	}
	entry := p.entry(documents, nil, before)
	entry.Key, entry.Role = ConfigKey, ledger.Unmanaged
	return entry
}

// ConfigObject gathers the Config documents that are not also ConfigMaps, or returns nil.
func ConfigObject(documents []object.Object) object.Object {
	var list []any
	for _, document := range documents {
		if !rules.IsConfigMap(document) && document.Name() != rules.Derived {
			list = append(list, map[string]any(document))
		}
	}
	if list == nil {
		return nil
	}
	return object.Object{"documents": list}
}

// identified gives a view back the name and namespace that mask rules may match on.
func identified(view, obj object.Object) object.Object {
	named := maps.Clone(view)
	metadata := map[string]any{"name": obj.Name()}
	if obj.Namespace() != "" {
		metadata["namespace"] = obj.Namespace()
	}
	maps.Copy(metadata, view.Map("metadata"))
	named["metadata"] = metadata
	return named
}
