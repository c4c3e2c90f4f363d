package apply

import (
	"context"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/schedule"
)

// deployment is the apply of a deploy.
type deployment struct {
	*run
	upserts []*step
	graph   *schedule.Graph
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
	var tasks []schedule.Task
	for _, c := range d.Upserts {
		st := &step{Change: c, run: d.run}
		d.upserts = append(d.upserts, st)
		if c.Op != plan.Skip && (c.Op != plan.Keep || !d.settled(ctx, st)) {
			tasks = append(tasks, d.task(st, func(ctx context.Context, unblock func()) error { return d.upsert(ctx, st, unblock) }))
		}
	}
	for _, c := range d.Staying() {
		if corrections, _ := d.Corrections(ctx, c); corrections != nil {
			st := &step{Change: c, run: d.run}
			tasks = append(tasks, d.task(st, func(ctx context.Context, _ func()) error { return d.correct(ctx, st) }))
		}
	}
	d.graph, err = schedule.Order(append(tasks, d.removals()...), d.Rules)
	return err
}

func (d *deployment) reconcile(ctx context.Context) error {
	if err := d.execute(ctx, d.graph); err != nil {
		return err
	}
	return d.awaitGoals(ctx)
}

func changesOf(steps []*step) []plan.Change {
	changes := make([]plan.Change, len(steps))
	for i, st := range steps {
		changes[i] = st.Change
	}
	return changes
}
