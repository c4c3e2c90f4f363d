package kapp

import (
	"cmp"
	"context"
	"maps"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/flags"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/schedule"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// DeleteRequest asks for an app to be deleted.
type DeleteRequest struct {
	Common
	Flags        flags.Delete
	ForceDestroy bool
}

// Delete deletes an app's objects in order, waits for what they made to go too, and deletes the record last.
func (c *Client) Delete(ctx context.Context, req DeleteRequest) (Report, error) {
	d := &deletion{session: c.newSession(req.Common, req.Flags.Shared), req: req}
	return d.conclude(parallel.Safely(func() error {
		release, err := c.lock(ctx, req.App)
		if err != nil {
			return err
		}
		defer release()
		defer c.conn.Deleting()()
		c.diffed.Delete(req.App)
		return d.run(ctx)
	}))
}

type deletion struct {
	*session
	req DeleteRequest
	// swept holds the lists of every type, from which watches can go on.
	swept []cluster.Result
}

func (d *deletion) run(ctx context.Context) error {
	ours, err := d.identify(ctx)
	if err != nil || !ours {
		return err
	}
	d.unseal()
	configured, err := rules.New(d.prior.Config)
	if err != nil {
		return err
	}
	d.useRules(configured)
	labelled, err := d.survey(ctx)
	if err != nil {
		return err
	}

	var targets []*step
	var made []object.Object
	deployed, seen := deployedBy(d.prior), map[string]bool{}
	for _, f := range labelled.sorted() {
		switch {
		case seen[f.obj.UID()]: // One object can be served under two groups.
		case deployed(f.obj) || f.obj.Annotations().Has(object.OwnedForDeletion) || d.flags.ApplyFlags.ApplyIgnored:
			targets, seen[f.obj.UID()] = append(targets, d.deleteStep(f)), true
		default:
			made = append(made, f.obj)
		}
	}
	removal := d.newRemoval(targets, nil, d.req.ForceDestroy)
	if d.Diff != nil {
		d.printDiff(targets, true)
	}
	graph, err := schedule.Order(removal.tasks(ctx), d.rules)
	if err != nil {
		return err
	}
	if err := d.execute(ctx, graph); err != nil {
		return err
	}
	if err := parallel.Do(ctx, d.deleteHistory, func(ctx context.Context) error { return d.awaitGarbage(ctx, removal, made) }); err != nil {
		return err
	}
	if d.record == nil {
		return nil
	}
	return d.record.Delete(ctx, d.conn)
}

// identify finds the record and the labelled objects, and reports whether the app is this resource's.
func (d *deletion) identify(ctx context.Context) (ours bool, err error) {
	sweep := func(ctx context.Context) (err error) {
		if d.label.Key != "" {
			d.swept, err = d.conn.Sweep(ctx, d.label, d.fallbackNamespaces(d.knownScope()))
		}
		return err
	}
	if err := parallel.Do(ctx, d.findRecord, sweep, rules.Preload); err != nil {
		return false, err
	}
	if d.label.Key == "" {
		if d.record == nil && d.flags.PrevApp != "" {
			if d.record, _, err = record.Find(ctx, d.conn, d.recordNamespace(), d.flags.PrevApp, ""); err != nil {
				return false, err
			}
		}
		if d.record == nil {
			return false, nil
		}
		d.label = d.record.Label()
		return true, sweep(ctx)
	}
	st, err := d.stand(ctx)
	if st.moved && !d.hasRecord() {
		st.stranger = "a label alone does not show that the app in this other cluster is the same"
	}
	if st.stranger != "" {
		d.warn("The app was not deleted", "The resource is removed from state and the app stays, because %s.", st.stranger)
	}
	return st.stranger == "", err
}

// survey makes sure of the kinds that the app is known to have, which the sweep may have had to pass over.
func (d *deletion) survey(ctx context.Context) (inventory, error) {
	listed := d.newListing(cluster.MetadataOnly)
	listed.take(d.swept)
	sc, err := d.widen(ctx, d.knownScope(), false)
	if err != nil {
		return nil, err
	}
	covered := map[schema.GroupKind]bool{}
	for _, result := range d.swept {
		covered[result.Query.Type.GroupKind()] = result.Query.Namespace == "" && !result.Forbidden
	}
	maps.DeleteFunc(sc.types, func(kind schema.GroupKind, _ object.Type) bool { return covered[kind] })
	if err := listed.cover(ctx, sc); err != nil {
		return nil, err
	}
	if d.Prior == nil {
		return listed.objects, listed.requireSight()
	}
	return listed.objects, listed.completeBlind(ctx)
}

func (d *deletion) deleteHistory(ctx context.Context) error {
	r := d.record
	if r == nil && d.hasRecord() {
		r = record.New(cmp.Or(d.prior.Record.Namespace, d.recordNamespace()), d.App.Name, d.label, false)
	}
	if r == nil {
		return nil
	}
	return r.History().Delete(ctx, d.conn)
}
