package kapp

import (
	"context"
	"slices"

	ctldiff "carvel.dev/kapp/pkg/kapp/diff"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/schedule"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// plan reads the cluster and decides every step.
func (d *deployment) plan(ctx context.Context) error {
	listed := d.newListing(cluster.Whole)
	var catalog *cluster.Catalog
	err := parallel.Do(ctx,
		d.findRecord,
		rules.Preload,
		d.lookAhead,
		func(ctx context.Context) error { return listed.cover(ctx, d.knownScope()) },
		func(ctx context.Context) (err error) {
			catalog, err = d.catalogWith(ctx, d.servesBundle)
			return err
		},
		func(ctx context.Context) (err error) {
			if d.Prior == nil {
				_, err = d.client.identify(ctx)
			}
			return err
		})
	if err != nil {
		return err
	}
	if err := d.settleIdentity(ctx); err != nil {
		return err
	}
	if err := d.prepare(ctx, catalog); err != nil {
		return err
	}
	if err := d.survey(ctx, listed, catalog); err != nil {
		return err
	}
	if err := d.decideAll(ctx, listed.objects); err != nil {
		return err
	}
	if err := d.checkCRDUpgrades(ctx); err != nil {
		return err
	}
	if d.Diff != nil {
		d.printDiff(slices.Concat(d.upserts, d.prunes), d.req.WriteOnly)
	}
	return d.order(ctx)
}

// settleIdentity decides which app in the cluster is deployed to, and with which label.
func (d *deployment) settleIdentity(ctx context.Context) (err error) {
	if previous := d.flags.PrevApp; d.record == nil && previous != "" && d.hasRecord() && d.Prior == nil {
		if d.replaced, _, err = record.Find(ctx, d.conn, d.recordNamespace(), previous, ""); err != nil {
			return err
		}
	}
	if d.standing, err = d.stand(ctx); err != nil {
		return err
	}
	if st := d.standing; st.stranger != "" && (!st.sameApp || !d.req.Adopt) {
		return refusef("Nothing was changed, because %s. Point the provider at the right cluster, or give the app another name, "+
			"or remove this resource from state and import the app", st.stranger)
	}
	d.unseal()
	if err := d.maskAsBefore(); err != nil || !d.hasRecord() {
		return err
	}

	if d.record != nil && d.record.Ref.Namespace != d.recordNamespace() {
		d.replaced = d.record
	}
	nameTaken := d.nameTaken || slices.ContainsFunc(d.req.Bundle.Items, func(item *bundle.Item) bool {
		return item.ID == object.ConfigMaps.Ref(d.recordNamespace(), d.App.Name).ID()
	})
	switch {
	case d.replaced != nil:
		d.record = d.replaced.Moved(d.recordNamespace(), d.App.Name, nameTaken)
	case d.record == nil && d.Prior != nil:
		d.record = record.New(d.recordNamespace(), d.App.Name, d.label, nameTaken)
		d.record.Owner = d.prior.Owner
	case d.record == nil:
		d.record = record.New(d.recordNamespace(), d.App.Name, record.NewLabel(), nameTaken)
		d.record.Pending = true
	}
	d.label, d.prior.Label = d.record.Label(), d.record.Label()
	d.record.AddLabels(d.req.Bundle.Flags.Labels)
	return nil
}

// brandNew reports whether the label was made up just now, so that nothing can carry it.
func (d *deployment) brandNew() bool {
	return d.record != nil && !d.record.Stored() && d.replaced == nil && d.Prior == nil
}

func (d *deployment) order(ctx context.Context) (err error) {
	var hooks []*bundle.Hook
	for _, st := range d.upserts {
		hooks = append(hooks, d.hookOf(st))
	}
	slices.SortFunc(hooks, bundle.CompareHooks)
	hooks = slices.CompactFunc(hooks, func(a, b *bundle.Hook) bool { return bundle.CompareHooks(a, b) == 0 })

	var tasks []schedule.Task
	for _, st := range d.upserts {
		if st.op == ctldiff.ChangeOpNoop || st.op == ctldiff.ChangeOpKeep && d.settled(ctx, st) {
			continue
		}
		stage := 0
		// Hooks need their namespaces and kinds as much as anything does.
		if kind := st.ref.GroupKind(); len(hooks) > 1 && kind != object.Namespaces.GroupKind() && kind != object.CRDs.GroupKind() {
			stage, _ = slices.BinarySearchFunc(hooks, d.hookOf(st), bundle.CompareHooks)
			stage++
		}
		tasks = append(tasks, d.task(st, stage, func(ctx context.Context, unblock func()) error { return d.upsert(ctx, st, unblock) }))
	}
	staying := slices.Concat(d.upserts, d.spared)
	if d.record != nil {
		staying = append(staying, &step{key: "the app's record", ref: d.record.Ref})
	}
	tasks = append(tasks, d.newRemoval(d.prunes, staying, d.req.ForceDestroy).tasks(ctx)...)
	d.graph, err = schedule.Order(tasks, d.rules)
	return err
}

// hookOf puts hooks that are only for upgrades last in a first deploy.
func (d *deployment) hookOf(st *step) *bundle.Hook {
	hook := st.item.Hook
	if hook != nil && hook.UpgradeOnly && (d.req.New || d.standing.moved) {
		return &bundle.Hook{After: true, Weight: hook.Weight}
	}
	return hook
}
