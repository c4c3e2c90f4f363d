package observe

import (
	"context"
	"fmt"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// findRecord looks where state last saw the record, then where the configuration says, then under an earlier name.
func (o *observation) findRecord(ctx context.Context) error {
	if !o.App.HasRecord() {
		return nil
	}
	known := o.Known().Record
	type place struct {
		namespace string
		names     []string
	}
	places := []place{{o.RecordNamespace(), record.Names(o.App.Name)}}
	if known.Name != "" {
		places = []place{{known.Namespace, []string{known.Name}}, {known.Namespace, record.Names(o.App.Name)}, places[0]}
	}
	if o.Prior == nil && o.Options.PreviousApp != "" {
		places = append(places, place{o.RecordNamespace(), record.Names(o.Options.PreviousApp)})
	}
	for _, p := range places {
		found, err := parallel.Collect(ctx, p.names, func(ctx context.Context, name string) ([]object.Object, error) {
			stored, err := o.Conn.Get(ctx, object.ConfigMaps.Ref(p.namespace, name), cluster.Whole)
			return []object.Object{stored}, err
		})
		if err != nil {
			return fmt.Errorf("reading the record of app %s: %w", o.App, err)
		}
		for _, stored := range found {
			if stored.Labels().Has(object.IsAppLabel) {
				o.snapshot.Record, err = record.Parse(stored)
				return err
			}
			o.snapshot.NameTaken = o.snapshot.NameTaken || stored.ID() == object.ConfigMaps.Ref(o.RecordNamespace(), o.App.Name).ID()
		}
	}
	return nil
}

// listApps reads the records that the user may see.
func (o *observation) listApps(ctx context.Context) error {
	results, err := o.Conn.Search(ctx, cluster.Query{Type: object.ConfigMaps, Labels: object.IsAppLabel}, []string{o.RecordNamespace()})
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
