package apply

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// upsert brings one object in line with its manifest.
func (r *run) upsert(ctx context.Context, st *step) error {
	if st.Unserved {
		if err := r.awaitKind(ctx, st); err != nil {
			return err
		}
		if err := r.lookAgain(ctx, st); err != nil {
			return err
		}
	}
	return r.persist(ctx, st, r.attempt, r.lookAgain)
}

// settlingTime bounds the wait for a controller to follow this deploy: to count a freed place as free, or to upgrade a CRD.
const settlingTime = 10 * time.Second

// persist repeats a write for as long as it fails only because the cluster was not, or not yet, as it assumed.
func (r *run) persist(ctx context.Context, st *step, attempt, lookAgain func(context.Context, *step) error) error {
	var patientUntil time.Time
	for backoff, tries := (cluster.Backoff{Max: r.Options.WriteInterval}), 0; ; tries++ {
		err := attempt(ctx, st)
		if err == nil {
			return nil
		}
		answer := AnswerOf(err)
		wantsPlace := slices.Contains([]plan.Objection{plan.Allocated, plan.OverQuota, plan.Denied, plan.Unanswered}, answer.Objection)
		if wantsPlace && !time.Now().Before(patientUntil) {
			freed, roomErr := r.makeRoom(ctx, st, answer)
			// Another write of this deploy may be about to give the port up.
			if freed || tries == 0 && answer.Objection == plan.Allocated {
				patientUntil = time.Now().Add(settlingTime)
			}
			if roomErr != nil {
				return roomErr
			}
		}
		wantsSchema := (answer.Objection == plan.UnknownField || answer.Objection == plan.Invalid) && r.MayRedefine(st.Change)
		if wantsSchema && patientUntil.IsZero() {
			patientUntil = time.Now().Add(settlingTime)
		}
		patient := (wantsPlace || wantsSchema) && time.Now().Before(patientUntil)
		if !patient && !overtaken(st, err) {
			return err
		}
		st.note("retrying: " + err.Error())
		if tries > 0 {
			if err := backoff.Wait(ctx, 0); err != nil {
				return err
			}
		}
		if err := lookAgain(ctx, st); err != nil {
			return err
		}
	}
}

// overtaken reports whether a write failed because the cluster was not, or not yet, as the step assumed.
func overtaken(st *step, err error) bool {
	// A replacement waits for a webhook that is starting, as any write does. Only its dry run gives up.
	return cluster.IsConflict(err) || cluster.IsUnanswered(err) || cluster.IsNotServed(err) || cluster.IsNotFound(err) && st.Op == plan.Update
}

func (r *run) lookAgain(ctx context.Context, st *step) error {
	live, err := r.conn.Get(ctx, st.Ref, cluster.Whole)
	if err != nil && !cluster.IsNotServed(err) {
		return err
	}
	r.report.Saw(live)
	// Another app may have patched it meanwhile.
	if st.Vouched, err = r.cluster.Vouched(ctx, live); err != nil {
		return err
	}
	st.Change, err = r.Reconsider(ctx, st.Change, live)
	return err
}

// awaitKind waits until something, usually a controller of this app, has installed the step's CRD.
func (r *run) awaitKind(ctx context.Context, st *step) error {
	st.note(fmt.Sprintf("waiting for the cluster to serve the kind %s in %s", st.Ref.Kind, st.Ref.APIVersion()))
	t, err := r.cluster.AwaitType(ctx, func(catalog *cluster.Catalog) (object.Type, bool) { return catalog.Exact(st.Ref.GVK()) })
	if err != nil {
		return err
	}
	st.Change, err = r.Served(st.Change, t)
	return err
}

func (r *run) attempt(ctx context.Context, st *step) error {
	switch st.Op {
	case plan.Skip:
		return nil
	case plan.Await:
		return r.awaitExistence(ctx, st)
	case plan.Create:
		if err := r.awaitGone(ctx, st, st.Live); err != nil {
			return err
		}
		st.Live = nil
	default:
	}
	return r.writing(ctx, func(ctx context.Context) error {
		if err := r.write(ctx, st); err != nil {
			return err
		}
		return r.correct(ctx, st)
	})
}

// write follows kapp's update strategies. Its create strategies need nothing here: a conflict is decided again.
func (r *run) write(ctx context.Context, st *step) error {
	strategy := r.Strategy(st.Change)
	switch {
	case st.Op == plan.Keep:
		return nil
	case st.Op == plan.Update && strategy == bundle.Skip:
		st.Change = r.Written(st.Change, st.Live)
		return nil
	case st.Op == plan.Update && strategy == bundle.AlwaysReplace:
		return r.replace(ctx, st)
	}
	body, err := r.Body(ctx, st.Change)
	if err == nil {
		err = r.send(ctx, st, st.Op, body)
	}
	if r.fallsBack(st.Change, err) {
		return r.replace(ctx, st)
	}
	return err
}

func (r *run) fallsBack(c plan.Change, err error) bool {
	objection := AnswerOf(err).Objection
	return c.Op == plan.Update && r.Strategy(c) == bundle.FallbackOnReplace && (objection == plan.Invalid || objection == plan.Immutable)
}

func (r *run) send(ctx context.Context, st *step, op plan.Op, body object.Object) error {
	write, verb := r.conn.Create, "creating"
	if op == plan.Update {
		write, verb = r.conn.Update, "updating"
	}
	st.begin(verb)
	stored, err := write(ctx, st.Ref.Type, body, r.writeOptions(st.Change))
	r.journal.note(st.Change, op, stored, err, st.retried.Load())
	if err != nil {
		return err
	}
	// Admission may have put secrets in it.
	r.report.Saw(stored)
	st.Change = r.Written(st.Change, stored)
	st.Entry.Whole = !st.dropped
	return nil
}

func (r *run) writeOptions(c plan.Change) cluster.WriteOptions {
	options := cluster.WriteOptions{AllowUnknownFields: r.AllowUnknownFields, NoWebhookWait: r.prunesWebhook}
	if c.Entry.Role == ledger.Guest || c.IsPatch() {
		options.Manager = object.GuestFieldManager
	}
	return options
}

// correct mends the history that a write carried, in this run or in an earlier one.
func (r *run) correct(ctx context.Context, st *step) error {
	corrections, err := r.Corrections(ctx, st.Change)
	if corrections == nil {
		return err
	}
	edit := cluster.MetadataEdit{UID: st.Live.UID(), Annotations: corrections}
	if corrections[object.OriginalMD5] != nil && st.MayBeRewritten() {
		// If admission changes the object again, the checksum would be wrong at once.
		if answer, err := r.conn.TryEditMetadata(ctx, st.Ref, edit); err == nil && st.IsRewrittenIn(answer) {
			return nil
		}
	}
	stored, err := r.conn.EditMetadata(ctx, st.Ref, edit)
	switch {
	case cluster.IsNotFound(err):
		// A short Job can finish and expire first. Watching from the first answer still shows how it ended.
		return nil
	case err == nil:
		st.Live = stored
	}
	return err
}
