package observe

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Reading is what a refresh found. The plan that follows goes on from it, and so reads the app only once.
type Reading struct{ refresh *observation }

// Snapshot returns what the refresh is decided on.
func (r *Reading) Snapshot() *plan.Snapshot { return &r.refresh.snapshot }

// resume takes over a refresh's answers, if this observation would ask the same questions.
func (o *observation) resume(r *Reading) bool {
	if r == nil || !o.continues(r.refresh) {
		return false
	}
	earlier := r.refresh.snapshot
	o.snapshot.Cluster, o.snapshot.Record, o.snapshot.Occupant, o.snapshot.NameTaken = earlier.Cluster, earlier.Record, earlier.Occupant, earlier.NameTaken
	o.snapshot.Labelled, o.asked, o.unlistable = maps.Clone(earlier.Labelled), maps.Clone(r.refresh.asked), maps.Clone(r.refresh.unlistable)
	if served := typesOf(earlier.Labelled); served.cover(o.Bundle) {
		o.snapshot.Catalog = served
	}
	return true
}

func (o *observation) continues(refresh *observation) bool {
	sameApp := o.Cluster == refresh.Cluster && o.App == refresh.App && o.RecordNamespace() == refresh.RecordNamespace()
	sameState := o.Prior != nil && refresh.Prior != nil && o.label == refresh.label && o.Prior.Record == refresh.Prior.Record
	return sameApp && sameState && o.Options.IgnoreFailingAPIs == refresh.Options.IgnoreFailingAPIs
}

// servedTypes is a catalog of the types that objects have just been read in. It spares asking for discovery.
type servedTypes map[schema.GroupKind]object.Type

func typesOf(objects plan.Objects) servedTypes {
	types := servedTypes{}
	for id, live := range objects {
		types[id.GroupKind] = live.Ref.Type
	}
	return types
}

func (s servedTypes) cover(b *bundle.Bundle) bool {
	return !slices.ContainsFunc(b.Items, func(item *bundle.Item) bool {
		_, served := s.Exact(item.Manifest.GVK())
		return !served
	})
}

func (s servedTypes) Exact(gvk schema.GroupVersionKind) (object.Type, bool) {
	t, served := s[gvk.GroupKind()]
	return t, served && t.Version == gvk.Version
}

func (s servedTypes) Preferred(kind schema.GroupKind) (object.Type, bool) {
	t, served := s[kind]
	return t, served
}
