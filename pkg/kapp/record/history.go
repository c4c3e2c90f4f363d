package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	ctlapp "carvel.dev/kapp/pkg/kapp/app"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// History is the entries of an app's past changes. It can be used while the record is being written.
type History struct{ query cluster.Query }

// History returns the app's history.
func (r *Record) History() History {
	query := cluster.Query{Type: object.ConfigMaps, Namespace: r.Ref.Namespace, Detail: cluster.MetadataOnly}
	query.Labels = object.Label{Key: changeOfLabel, Value: r.Meta.LabelValue}.Selector()
	if r.Stored() && !r.stored.Annotations().Has(ctlapp.KappAppChangesUseAppLabelAnnotationKey) {
		query.Labels = object.Label{Key: changeNameLabel, Value: r.App}.Selector()
	}
	query.Labels += "," + isChangeLabel
	return History{query}
}

// Older returns all but the newest entries.
func (h History) Older(ctx context.Context, conn *cluster.Conn, keep int) (Entries, error) {
	list, err := conn.List(ctx, h.query)
	if err != nil {
		return nil, fmt.Errorf("listing the app's history: %w", err)
	}
	slices.SortStableFunc(list.Items, func(a, b object.Object) int {
		return cmp.Compare(b.Text("metadata", "creationTimestamp"), a.Text("metadata", "creationTimestamp"))
	})
	return list.Items[min(keep, len(list.Items)):], nil
}

// Delete deletes every entry.
func (h History) Delete(ctx context.Context, conn *cluster.Conn) error {
	// A role written for the kapp program need not allow the shortcut.
	if conn.DeleteAll(ctx, h.query) == nil {
		return nil
	}
	entries, err := h.Older(ctx, conn, 0)
	if err != nil {
		return err
	}
	return entries.Delete(ctx, conn)
}

// Entries are a part of a history.
type Entries []object.Object

// Delete deletes the entries.
func (e Entries) Delete(ctx context.Context, conn *cluster.Conn) error {
	return parallel.Each(ctx, e, func(ctx context.Context, entry object.Object) error {
		_, err := conn.Delete(ctx, object.ConfigMaps.Ref(entry.Namespace(), entry.Name()), cluster.DeleteOptions{UID: entry.UID()})
		return err
	})
}
