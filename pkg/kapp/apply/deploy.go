package apply

import (
	"context"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
)

// deployment is the apply of a deploy.
type deployment struct {
	*run
	upserts []*step
	// reconcile does all that comes between the two writes of the record.
	reconcile func(context.Context) error
}

// Deploy writes the upserts, waits until they are ready, and prunes.
func Deploy(ctx context.Context, env Env, cs *plan.ChangeSet) (*Journal, error) {
	d := &deployment{run: newRun(env, cs)}
	if err := d.order(ctx); err != nil {
		return d.journal, err
	}
	if cs.Record != nil {
		d.journal.Record = cs.Record.Clone()
	}
	err := d.provideNamespaces(ctx)
	switch {
	case err != nil:
	case cs.Record == nil || len(d.steps) == 0 && cs.RecordIsCurrent():
		err = d.reconcile(ctx)
	default:
		err = d.recording(ctx, d.reconcile)
	}
	d.journal.Upserts = changesOf(d.upserts)
	return d.journal, d.failure(ctx, err)
}

func (d *deployment) order(ctx context.Context) (err error) {
	o := newRollout(d.run)
	for _, c := range d.Upserts {
		st := &step{Change: c, run: d.run, earlier: c.Live}
		d.upserts = append(d.upserts, st)
		if c.Op != plan.Skip && (c.Op != plan.Keep || !d.settled(ctx, st)) {
			o.add(st, func(ctx context.Context) error { return d.upsert(ctx, st) },
				func(ctx context.Context, unblock func()) error { return d.awaitReady(ctx, st, unblock) })
		}
	}
	for _, c := range d.Staying() {
		if corrections, _ := d.Corrections(ctx, c); corrections != nil {
			st := &step{Change: c, run: d.run}
			o.add(st, func(ctx context.Context) error { return d.correct(ctx, st) }, func(context.Context, func()) error { return nil })
		}
	}
	d.reconcile, err = o.order(d.awaitGoals)
	return err
}

func changesOf(steps []*step) []plan.Change {
	changes := make([]plan.Change, len(steps))
	for i, st := range steps {
		changes[i] = st.Change
	}
	return changes
}
