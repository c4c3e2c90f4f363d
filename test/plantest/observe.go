package plantest

import (
	"cmp"
	"slices"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Snapshot returns what a user who may read everything observes of an app. Every object counts as addressed.
func (c *Cluster) Snapshot(spec plan.Spec) *plan.Snapshot {
	s := &plan.Snapshot{
		Cluster: c.ID, Catalog: c, AllApps: true,
		Labelled: plan.Objects{}, Addressed: plan.Objects{}, CRDs: map[schema.GroupKind]object.Object{},
	}
	var records []object.Object
	for _, live := range c.All() {
		if live.Labels().Has(object.IsAppLabel) {
			records = append(records, live.Object)
			r, err := record.Parse(live.Object)
			require.NoError(c.t, err)
			s.Apps = append(s.Apps, r)
		}
		for _, t := range object.DefinedBy(live.Object) {
			s.CRDs[t.GroupKind()] = live.Object
		}
	}
	s.Vouched = plan.VouchedBy(records)
	findRecord(s, spec)
	named := c.objects[object.ConfigMaps.Ref(spec.RecordNamespace(), spec.App.Name).ID()]
	s.NameTaken = named.Object != nil && !named.Labels().Has(object.IsAppLabel)

	label, known := spec.Label(s.Record), spec.Known()
	for id, live := range c.objects {
		inState := slices.ContainsFunc(known.Entries, func(entry *ledger.Entry) bool { return entry.UID == live.UID() })
		if label.On(live.Labels()) || inState && known.FormerLabel.On(live.Labels()) {
			s.Labelled[id] = live
		} else {
			s.Addressed[id] = live
		}
	}
	return s
}

// findRecord prefers where state last saw the record to where the configuration says.
func findRecord(s *plan.Snapshot, spec plan.Spec) {
	var earlier, current *record.Record
	known := spec.Known().Record
	for _, r := range s.Apps {
		switch {
		case r.Ref.Namespace == known.Namespace && r.Ref.Name == known.Name:
			earlier = r
		case r.Name() == record.App{Namespace: spec.RecordNamespace(), Name: spec.App.Name}:
			current = r
		}
	}
	if s.Record = cmp.Or(earlier, current); earlier != nil {
		s.Occupant = current
	}
}
