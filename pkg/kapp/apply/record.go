package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// recording runs the work between two writes of the app's record: one as it begins, and one with its outcome.
func (d *deployment) recording(ctx context.Context, work func(context.Context) error) error {
	r, keep := d.journal.Record, d.Options.History
	hadHistory, history := r.Stored() || d.Prior != nil, historyOf(r)
	// The record must say where to look before an object is put there. If it does already, nothing waits for it.
	urgent := r.Cover(d.Refs(slices.Concat(d.Upserts, d.Removals)), true) || !r.Stored() || d.New || d.Relabels()
	urgent = r.AddPatches(d.Patches(d.Upserts)) || urgent
	r.Begin(plan.Summary(changesOf(d.steps)), keep > 0)
	begin := sync.OnceValue(func() error { return d.store(ctx, r) })
	if urgent {
		if err := begin(); err != nil {
			return explainMissingNamespace(err)
		}
	}
	d.journal.Recorded = true

	var bookkeeping sync.WaitGroup
	// The record is written again at the end, where a failure counts.
	bookkeeping.Go(func() { _ = begin() })
	if hadHistory {
		// Old entries do no harm, and the next deploy tries again.
		bookkeeping.Go(func() { _ = d.trimHistory(ctx, history, max(keep-1, 0), begin) })
	}
	err := work(ctx)
	bookkeeping.Wait()
	return d.finish(ctx, r, err)
}

// finish records how the change ended.
func (d *deployment) finish(ctx context.Context, r *record.Record, failure error) error {
	for i, st := range d.upserts {
		if kind := st.Ref.GroupKind(); d.Upserts[i].Unserved && !st.Unserved && !slices.Contains(r.Late, kind) {
			r.Late = append(r.Late, kind)
		}
	}
	if failure == nil {
		r.Pending, r.Owner, r.Patches, r.PatchedFields = false, d.Owner(), nil, nil
		r.Cover(d.Refs(changesOf(d.upserts)), d.Options.NoPrune)
	} else {
		// Ctrl-C must return promptly. If this write is lost, the change stays begun, which reads as failed too.
		var cancel func()
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
	}
	r.AddPatches(d.Patches(changesOf(d.upserts)))
	if failure == nil && d.Moves {
		return d.move(ctx, r)
	}
	return cmp.Or(failure, d.end(ctx, r, failure == nil))
}

// move gives the record the app's new name. It comes last, so that a failure leaves the record where state has it.
func (d *deployment) move(ctx context.Context, old *record.Record) error {
	moved := d.Moved(old)
	d.journal.Record = moved
	if moved != nil {
		if err := d.end(ctx, moved, true); err != nil {
			return explainMissingNamespace(err)
		}
	}
	if moved == nil || historyOf(moved) != historyOf(old) {
		// Nothing would ever find these entries again, but they do no harm.
		_ = d.deleteHistory(ctx, old)
	}
	return d.deleteRecord(ctx, old)
}

func (d *deployment) end(ctx context.Context, r *record.Record, successful bool) error {
	entry := r.End(successful)
	return parallel.Do(ctx,
		func(ctx context.Context) error { return d.store(ctx, r) },
		func(ctx context.Context) error {
			if entry != nil {
				// History is for people to read; a full quota should not fail a deploy that worked.
				_, _ = d.conn.Create(ctx, object.ConfigMaps, entry, cluster.WriteOptions{})
			}
			return nil
		})
}

// store writes the record unless the name has passed to another app meanwhile.
func (r *run) store(ctx context.Context, rec *record.Record) error {
	for {
		write := r.conn.Create
		if rec.Stored() {
			write = r.conn.Update
		}
		stored, err := write(ctx, object.ConfigMaps, rec.ConfigMap(), cluster.WriteOptions{})
		overtaken := cluster.IsConflict(err) || rec.Stored() && cluster.IsNotFound(err)
		if overtaken {
			stored, err = r.conn.Get(ctx, rec.Ref, cluster.Whole)
		}
		if err != nil {
			return fmt.Errorf("writing the app's record %s: %w", rec.Ref, err)
		}
		if err := rec.Rebase(stored); err != nil || !overtaken {
			return err
		}
	}
}

func (r *run) deleteRecord(ctx context.Context, rec *record.Record) error {
	if _, err := r.conn.Delete(ctx, rec.Ref, cluster.DeleteOptions{UID: rec.UID}); err != nil {
		return fmt.Errorf("deleting the app's record %s: %w", rec.Ref, err)
	}
	return nil
}

func historyOf(r *record.Record) cluster.Query {
	return cluster.Query{Type: object.ConfigMaps, Namespace: r.Ref.Namespace, Labels: r.HistorySelector(), Detail: cluster.MetadataOnly}
}

// trimHistory deletes all but the newest entries, once confirm has shown that the record is still this app's.
func (r *run) trimHistory(ctx context.Context, history cluster.Query, keep int, confirm func() error) error {
	list, err := r.conn.List(ctx, history)
	if err = cmp.Or(err, confirm()); err != nil {
		return fmt.Errorf("listing the app's history: %w", err)
	}
	slices.SortStableFunc(list.Items, object.NewestFirst)
	return parallel.Each(ctx, list.Items[min(keep, len(list.Items)):], func(ctx context.Context, entry object.Object) error {
		_, err := r.conn.Delete(ctx, object.ConfigMaps.Ref(entry.Namespace(), entry.Name()), cluster.DeleteOptions{UID: entry.UID()})
		return err
	})
}

func (r *run) deleteHistory(ctx context.Context, rec *record.Record) error {
	// A role written for the kapp program need not allow the shortcut.
	if rec == nil || r.conn.DeleteAll(ctx, historyOf(rec)) == nil {
		return nil
	}
	return r.trimHistory(ctx, historyOf(rec), 0, func() error { return nil })
}
