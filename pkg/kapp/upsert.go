package kapp

import (
	"context"
	"fmt"
	"slices"

	ctldiff "carvel.dev/kapp/pkg/kapp/diff"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// upsert brings one object in line with its manifest, and waits until it is ready.
func (d *deployment) upsert(ctx context.Context, st *step, unblock func()) error {
	if st.late {
		if err := d.awaitKind(ctx, st); err != nil {
			return err
		}
	}
	for backoff, attempt := d.backoff("apply-check-interval", d.flags.ApplyFlags.ApplyingChangesOpts.CheckInterval), 0; ; attempt++ {
		err := d.attempt(ctx, st)
		if err == nil {
			return d.awaitReady(ctx, st, unblock)
		}
		if !overtaken(st, err) {
			return err
		}
		d.waiting(st, "retrying: "+err.Error())
		if attempt > 0 {
			if err := backoff.Wait(ctx, 0); err != nil {
				return err
			}
		}
		if err := d.lookAgain(ctx, st); err != nil {
			return err
		}
	}
}

// overtaken reports whether a write failed because the cluster was not, or not yet, as the step assumed.
func overtaken(st *step, err error) bool {
	return cluster.IsConflict(err) || cluster.IsNotServed(err) || cluster.IsNotFound(err) && st.op == ctldiff.ChangeOpUpdate
}

func (d *deployment) lookAgain(ctx context.Context, st *step) error {
	live, err := d.conn.Get(ctx, st.ref, cluster.Whole)
	if err != nil && !cluster.IsNotServed(err) {
		return err
	}
	st.live = live
	d.masker.Learn(live)
	return d.decide(ctx, st)
}

func (d *deployment) attempt(ctx context.Context, st *step) error {
	switch st.op {
	case ctldiff.ChangeOpExists:
		return d.awaitExistence(ctx, st)
	case ctldiff.ChangeOpKeep, ctldiff.ChangeOpNoop, ctldiff.ChangeOpDelete:
		if !d.lacksChecksum(ctx, st) {
			return nil
		}
		return d.writing(ctx, func(ctx context.Context) error { return d.recordChecksum(ctx, st) })
	case ctldiff.ChangeOpAdd:
		if st.live != nil {
			if err := d.awaitGone(ctx, st, st.live); err != nil {
				return err
			}
			st.live = nil
		}
	case ctldiff.ChangeOpUpdate:
	}
	verb := map[ctldiff.ChangeOp]string{ctldiff.ChangeOpAdd: "creating", ctldiff.ChangeOpUpdate: "updating"}[st.op]
	return d.writing(ctx, func(ctx context.Context) error {
		d.logf("%s: %s", st.key, verb)
		st.await(verb)
		if st.entry.Role == ledger.Guest {
			return d.writeAsGuest(ctx, st)
		}
		return d.write(ctx, st)
	})
}

// writeAsGuest writes an object that is not the app's, with none of kapp's labels or history.
func (d *deployment) writeAsGuest(ctx context.Context, st *step) error {
	write := d.conn.Create
	target, err := st.item.Placed(st.ref.Namespaced)
	if st.live != nil {
		write = d.conn.Update
		target, err = d.target(ctx, st)
	}
	if err != nil {
		return err
	}
	options := d.writeOptions()
	options.Manager = object.GuestFieldManager
	stored, err := write(ctx, st.ref.Type, target, options)
	if err == nil {
		d.wrote(st, stored)
	}
	return err
}

func (d *deployment) wrote(st *step, stored object.Object) {
	st.live, st.written, st.entry.Expires = stored, true, false
	// Admission may have put secrets in it. Other kinds are not kept, as they can be large.
	if len(d.secrets.In(stored)) > 0 {
		d.masker.Learn(stored)
	}
	d.observe(st)
}

// awaitKind waits until something, usually a controller of this app, has installed the step's CRD.
func (d *deployment) awaitKind(ctx context.Context, st *step) error {
	gvk := st.ref.GVK()
	d.waiting(st, fmt.Sprintf("waiting for the cluster to serve the kind %s in %s", gvk.Kind, gvk.GroupVersion()))
	t, err := d.awaitType(ctx, func(catalog *cluster.Catalog) (object.Type, bool) { return catalog.Exact(gvk) })
	if err != nil {
		return err
	}
	d.mu.Lock()
	if !slices.Contains(d.lateKinds, gvk.GroupKind()) {
		d.lateKinds = append(d.lateKinds, gvk.GroupKind())
	}
	d.mu.Unlock()
	// The manifest was prepared on a guess at the kind's scope, and not labelled if it found no namespace.
	guessed := st.ref.Namespaced
	if st.ref.Type = t; t.Namespaced != guessed || !d.label.On(st.manifest.Labels()) {
		if err := d.place(st, t); err != nil {
			return err
		}
	}
	return d.lookAgain(ctx, st)
}

func (d *deployment) writeOptions() cluster.WriteOptions {
	return cluster.WriteOptions{AllowUnknownFields: d.req.AllowUnknownFields}
}
