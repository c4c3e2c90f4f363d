package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// findRecord looks where state last saw the record, then where the configuration says, then under an earlier name.
func (o *observation) findRecord(ctx context.Context) (err error) {
	known, home, names := o.Known().Record, o.RecordNamespace(), record.Names(o.App.Name)
	var earlier, current *record.Record
	if known.Name != "" {
		if earlier, err = o.readRecord(ctx, known.Namespace, known.Name); err != nil {
			return err
		}
	}
	inPlace := earlier != nil && known.Namespace == home && slices.Contains(names, known.Name)
	if o.App.HasRecord() && !inPlace {
		if current, err = o.readRecord(ctx, home, names...); err != nil {
			return err
		}
	}
	if o.App.HasRecord() && o.Prior == nil && current == nil && o.Options.PreviousApp != "" {
		earlier, err = o.readRecord(ctx, home, record.Names(o.Options.PreviousApp)...)
	}
	o.snapshot.Record = cmp.Or(earlier, current)
	if earlier != nil {
		o.snapshot.Occupant = current
	}
	return err
}

// readRecord returns the first of these ConfigMaps that is a record, or nil.
func (o *observation) readRecord(ctx context.Context, namespace string, names ...string) (*record.Record, error) {
	found, err := parallel.Collect(ctx, names, func(ctx context.Context, name string) ([]object.Object, error) {
		stored, err := o.Conn.Get(ctx, object.ConfigMaps.Ref(namespace, name), cluster.Whole)
		return []object.Object{stored}, err
	})
	if err != nil {
		return nil, fmt.Errorf("reading the record of app %s: %w", o.App, err)
	}
	for _, stored := range found {
		if stored.Labels().Has(object.IsAppLabel) {
			return record.Parse(stored)
		}
		o.snapshot.NameTaken = o.snapshot.NameTaken || stored.ID() == object.ConfigMaps.Ref(o.RecordNamespace(), o.App.Name).ID()
	}
	return nil, nil
}

// findOwners reads the other apps' records, if one of them has an object that this app wants, or if the app is
// being taken over and could be a copy of one.
func (o *observation) findOwners(ctx context.Context) error {
	contested := len(o.Options.TakeFrom)+len(o.AdoptFrom) > 0 && o.Bundle != nil || o.Prior == nil && o.snapshot.Record != nil
	for id, live := range o.snapshot.Addressed {
		others := live.Labels().Has(object.AppLabel) && !o.label.On(live.Labels())
		contested = contested || others && o.Bundle != nil && id.GroupKind != object.Namespace
	}
	if !contested {
		return nil
	}
	return o.listApps(ctx)
}

// listApps reads the records that the user may see.
func (o *observation) listApps(ctx context.Context) error {
	namespaces := []string{o.RecordNamespace()}
	for _, giver := range o.AdoptFrom {
		namespaces = append(namespaces, giver.Namespace)
	}
	results, err := o.Conn.Search(ctx, cluster.Query{Type: object.ConfigMaps, Labels: object.IsAppLabel}, namespaces)
	for _, result := range results {
		o.snapshot.AllApps = result.Query.Namespace == "" && !result.Forbidden
		for _, stored := range result.List.Items {
			if r, err := record.Parse(stored); err == nil {
				o.snapshot.Apps = append(o.snapshot.Apps, r)
			}
		}
	}
	return err
}
