package apply

import (
	"cmp"
	"context"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
)

var deployEvents = []bundle.Event{bundle.PreInstall, bundle.PreUpgrade, bundle.PostInstall, bundle.PostUpgrade}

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
	case cs.Record == nil || len(d.steps)+len(cs.Hooks(deployEvents...)) == 0 && cs.RecordIsCurrent():
		err = d.reconcile(ctx)
	default:
		err = d.recording(ctx, d.reconcile)
	}
	d.journal.Upserts = changesOf(d.upserts)
	return d.journal, d.failure(ctx, err)
}

func (d *deployment) order(ctx context.Context) error {
	main, early := newRollout(d.run, d.Removals), newRollout(d.run, nil)
	hooksFirst := len(d.Hooks(bundle.PreInstall, bundle.PreUpgrade)) > 0
	for _, c := range d.Upserts {
		o := main
		if hooksFirst && plan.PrecedesHooks(c) {
			o = early
		}
		st := &step{Change: c, run: d.run, earlier: c.Live}
		d.upserts = append(d.upserts, st)
		switch {
		case c.Op == plan.Skip, c.Op == plan.Keep && d.settled(ctx, st):
		case c.IsPatch():
			o.addPatch(st)
		default:
			o.add(st, func(ctx context.Context) error { return d.upsert(ctx, st) },
				func(ctx context.Context, unblock func()) error { return d.awaitReady(ctx, st, unblock) })
		}
	}
	for _, c := range d.Staying() {
		if corrections, _ := d.Corrections(ctx, c); corrections != nil {
			st := &step{Change: c, run: d.run}
			main.add(st, func(ctx context.Context) error { return d.correct(ctx, st) }, func(context.Context, func()) error { return nil })
		}
	}
	hooks := func(events ...bundle.Event) func(context.Context) error {
		return func(ctx context.Context) error { return d.runHooks(ctx, events...) }
	}
	first, earlyErr := early.order(hooks(bundle.PreInstall, bundle.PreUpgrade))
	rest, err := main.order(inTurn(main.addUnpatches(), hooks(bundle.PostInstall, bundle.PostUpgrade), d.awaitGoals))
	d.reconcile = inTurn(d.storeVault, first, rest, d.deleteObsolete)
	return cmp.Or(earlyErr, err)
}

// inTurn joins pieces of work into one that stops at the first failure.
func inTurn(works ...func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		for _, work := range works {
			if err := work(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}

func changesOf(steps []*step) []plan.Change {
	changes := make([]plan.Change, len(steps))
	for i, st := range steps {
		changes[i] = st.Change
	}
	return changes
}
