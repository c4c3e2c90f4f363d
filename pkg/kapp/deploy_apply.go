package kapp

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	ctldiff "carvel.dev/kapp/pkg/kapp/diff"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/preview"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func (d *deployment) apply(ctx context.Context) error {
	if err := d.provideNamespaces(ctx); err != nil {
		return err
	}
	if d.record == nil {
		return d.reconcile(ctx)
	}
	newToken := d.req.New || d.standing.stranger != ""
	needsKey := d.req.WriteOnly && d.record.SealKey == ""
	if len(d.steps) == 0 && d.record.UpToDate() && !newToken && !needsKey {
		return d.reconcile(ctx)
	}

	if needsKey {
		d.record.SealKey = rand.Text()
	}
	history, hadHistory := d.req.Bundle.Flags.DeployFlags.AppChangesMaxToKeep, !d.brandNew()
	description := d.describe()
	begin := sync.OnceValue(func() error { return d.record.Begin(ctx, d.conn, description, history > 0) })
	// The record must say where to look before an object is put there. If it does already, nothing waits for it.
	urgent := d.record.Cover(d.refs(slices.Concat(d.upserts, d.prunes)), true) || !d.record.Stored() || d.req.New
	if urgent {
		if err := begin(); err != nil {
			return explainMissingNamespace(err)
		}
	}
	d.report.Recorded = true
	if d.replaced != nil {
		if err := d.replaced.Delete(ctx, d.conn); err != nil {
			return err
		}
	}

	var bookkeeping sync.WaitGroup
	if past := d.record.History(); hadHistory {
		bookkeeping.Go(func() { d.trimHistory(ctx, past, max(history-1, 0), begin) })
	}
	// The record is written again at the end, where a failure counts.
	bookkeeping.Go(func() { _ = begin() })
	err := d.reconcile(ctx)
	bookkeeping.Wait()
	return d.finish(ctx, err, newToken)
}

// trimHistory deletes nothing until begin has shown that the record is still this app's.
func (d *deployment) trimHistory(ctx context.Context, past record.History, keep int, begin func() error) {
	older, err := past.Older(ctx, d.conn, keep)
	if err == nil && begin() == nil {
		err = older.Delete(ctx, d.conn)
	}
	if err != nil {
		d.logf("old history entries stay: %s", d.masker.Clean(err.Error()))
	}
}

func (d *deployment) reconcile(ctx context.Context) error {
	if err := d.execute(ctx, d.graph); err != nil {
		return err
	}
	return d.awaitConditions(ctx)
}

// finish records how the change ended.
func (d *deployment) finish(ctx context.Context, failure error, newToken bool) error {
	d.record.Late = append(d.record.Late, slices.DeleteFunc(d.lateKinds, func(kind schema.GroupKind) bool {
		return slices.Contains(d.record.Late, kind)
	})...)
	if failure != nil {
		// Ctrl-C must return promptly. If this write is lost, the change stays begun, which reads as failed too.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = d.record.End(ctx, d.conn, false)
		return failure
	}
	if d.record.Pending = false; newToken {
		d.record.Owner = rand.Text()
	}
	flags := d.req.Bundle.Flags
	d.record.Cover(d.refs(d.upserts), flags.DeployFlags.Patch || len(d.spared) > 0)
	return d.record.End(ctx, d.conn, true)
}

func (d *deployment) refs(steps []*step) []object.Ref {
	refs := slices.Clone(d.retained)
	for _, st := range steps {
		refs = append(refs, st.ref)
	}
	return refs
}

// describe words a change as kapp's history does.
func (d *deployment) describe() string {
	counts := map[ctldiff.ChangeOp]int{}
	for _, st := range d.steps {
		counts[st.op]++
	}
	return fmt.Sprintf("update: Op: %d create, %d delete, %d update, %d noop, %d exists", counts[ctldiff.ChangeOpAdd],
		counts[ctldiff.ChangeOpDelete], counts[ctldiff.ChangeOpUpdate], counts[ctldiff.ChangeOpKeep], counts[ctldiff.ChangeOpExists])
}

func (d *deployment) result() Deployed {
	for _, st := range d.upserts {
		st.entry.Ref, st.entry.UID = st.ref, st.live.UID()
	}
	d.remember(d.next, d.standing)
	d.next.Input = d.next.DigestBytes(d.req.Input...)
	objects := preview.Objects(d.next, d.req.WriteOnly)
	if d.req.WriteOnly {
		d.next.Seal(d.record.SealKey)
	}
	return Deployed{Ledger: d.next, Objects: objects}
}
