package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/patch"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ready"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/schedule"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// patchWrite is a write to a patched object that was carried out, or may have been.
type patchWrite struct {
	plan.Change
	before patch.Target
}

// addPatch schedules a patch. One whose object is missing holds up only what the app's own rules put after it,
// as the object may be made by a controller that kapp's rules would start later.
func (o *rollout) addPatch(st *step) {
	put := func(ctx context.Context) error {
		return o.repatch(ctx, st, func(target patch.Target) (patch.Target, error) {
			if target.Live.Terminating() {
				st.Live = nil
				return target, nil
			}
			return o.Patch(st.Change, target)
		})
	}
	o.add(st, func(ctx context.Context) error {
		if st.Op != plan.Update {
			return nil
		}
		return put(ctx)
	}, func(ctx context.Context, unblock func()) error {
		for st.Live == nil {
			if !o.IsOrdered(st.Change) {
				unblock()
			}
			if err := inTurn(func(ctx context.Context) error { return o.awaitTarget(ctx, st) }, put)(ctx); err != nil {
				return err
			}
		}
		return o.awaitReady(ctx, st, unblock)
	})
}

func (r *run) awaitTarget(ctx context.Context, st *step) error {
	if st.Unserved {
		if err := r.awaitKind(ctx, st); err != nil {
			return err
		}
	}
	return r.awaitLive(ctx, st, func(live object.Object) (string, error) {
		if live.Terminating() {
			return "waiting for it to be deleted and made anew", nil
		}
		return "", nil
	})
}

// addUnpatches schedules the removal of the patches that have left the manifests. It returns the work for those
// whose whole object the app now deploys, which keep their note until that has succeeded.
func (o *rollout) addUnpatches() func(context.Context) error {
	var last []func(context.Context) error
	for _, c := range o.Unpatches() {
		st := &step{Change: c, run: o.run, earlier: c.Live}
		takeOff := func(ctx context.Context) error {
			return o.repatch(ctx, st, func(target patch.Target) (patch.Target, error) { return o.Patch(st.Change, target) })
		}
		if o.Supersedes(c) {
			task := o.task(st, func(ctx context.Context, _ schedule.Position) error { return takeOff(ctx) })
			last = append(last, func(ctx context.Context) error { return task.Run(ctx, schedule.Position{}) })
			continue
		}
		o.add(st, takeOff, func(ctx context.Context, unblock func()) error { return o.awaitUnpatched(ctx, st, unblock) })
	}
	return inTurn(last...)
}

// awaitUnpatched waits for the rollout that taking a patch off begins. A workload that was broken anyway, or that
// its owner deletes meanwhile, must not keep the app from going.
func (r *run) awaitUnpatched(ctx context.Context, st *step, unblock func()) error {
	verdict, _ := ready.Judge(ctx, r.Rules, ready.Subject{Live: st.earlier})
	rolls := !fieldpath.Equal(map[string]any(st.earlier.PodTemplate()), map[string]any(st.Live.PodTemplate()))
	if !rolls || verdict.State != ready.Ready {
		return nil
	}
	failure := r.awaitReady(ctx, st, unblock)
	if failure == nil {
		return nil
	}
	if live, err := r.conn.Find(ctx, st.Ref, cluster.MetadataOnly); err == nil && live.UID() != st.earlier.UID() {
		return nil
	}
	return failure
}

// warnOfMissing tells a plan's reader of the patches whose objects an apply would wait for, as a name may be misspelt.
func (k *check) warnOfMissing() {
	for _, c := range k.Upserts {
		if c.IsPatch() && c.Op == plan.Await {
			k.report.Warn("Objects to patch do not exist yet, and will be waited for", c, "")
		}
	}
}

// unpatchAll takes off an app's patches before its objects go, which the patched ones may use until then.
func (r *run) unpatchAll(ctx context.Context) error {
	o := newRollout(r, nil)
	work, err := o.order(o.addUnpatches())
	if err != nil {
		return err
	}
	return work(ctx)
}

// repatch reads a step's object and writes what edit makes of it, until no other writer comes in between.
// It leaves the step with no live object if there is none.
func (r *run) repatch(ctx context.Context, st *step, edit func(patch.Target) (patch.Target, error)) error {
	return r.persist(ctx, st, func(ctx context.Context, st *step) error {
		found, err := r.cluster.Patched(ctx, st.Ref, st.Manifest != nil)
		if st.Ref, st.Live = found.Ref, found.Live; err != nil || found.Live == nil {
			return err
		}
		r.report.Saw(found.Live)
		st.Op, st.earlier = plan.Update, found.Live
		next, err := edit(found.Target)
		if err != nil || st.Live == nil {
			return err
		}
		r.report.Saw(next.Live)
		if !next.Equal(found.Target) {
			err = r.writing(ctx, func(ctx context.Context) (err error) {
				next, err = r.writePatched(ctx, st, found.Target, next)
				return err
			})
		}
		if err == nil {
			st.Change = r.PatchedTo(st.Change, next)
		}
		return err
	}, func(context.Context, *step) error { return nil })
}

// writePatched stores an object with its note. A dry run comes first, as the note has to say what the server stores.
func (r *run) writePatched(ctx context.Context, st *step, before, next patch.Target) (patch.Target, error) {
	st.begin("patching")
	if len(next.Note.Fields) > 0 {
		options := r.writeOptions(st.Change)
		options.DryRun = true
		answer, err := r.conn.Update(ctx, st.Ref.Type, next.Live, options)
		switch {
		case err == nil:
			next = next.Settle(answer)
		case !cluster.Says(err, "does not support dry run"):
			return next, err
		}
	}
	body, secret := next.Noted(r.Hiding(before, next, rand.String(12)))
	if secret != nil {
		var err error
		if secret, err = r.conn.Create(ctx, object.Secrets, secret, r.writeOptions(st.Change)); err != nil {
			return next, fmt.Errorf("keeping the values that the patch replaces in a Secret: %w", err)
		}
	}
	stored, err := r.conn.Update(ctx, st.Ref.Type, body, r.writeOptions(st.Change))
	mayBeStored := r.journal.notePatch(patchWrite{st.Change, before}, stored, err, st.retried.Load())
	// A Secret that cannot be deleted now goes with the patched object.
	if former, found := before.Note.SecretRef(); err == nil && found {
		_, _ = r.conn.Delete(ctx, former, cluster.DeleteOptions{UID: before.SecretUID})
	} else if !mayBeStored && secret != nil {
		_, _ = r.conn.Delete(ctx, object.Secrets.Ref(secret.Namespace(), secret.Name()), cluster.DeleteOptions{UID: secret.UID()})
	}
	next.Live = stored
	return next, err
}

// notePatch is note for a patch, and reports whether the write may have been carried out.
func (j *Journal) notePatch(w patchWrite, stored object.Object, err error, retried bool) bool {
	if !j.note(w.Change, plan.Update, stored, err, retried) {
		return false
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if !slices.ContainsFunc(j.patches, func(earlier patchWrite) bool { return earlier.Ref.ID() == w.Ref.ID() }) {
		j.patches = append(j.patches, w)
	}
	return true
}

// rollBackPatches makes each patch what it was before a failed deploy, and returns those that it could not.
func rollBackPatches(ctx context.Context, env Env, failed *plan.ChangeSet, journal *Journal) (notRestored []*plan.ObjectError) {
	r := newRollout(newRun(env, failed), nil)
	for _, w := range journal.patches {
		st := &step{Change: w.Change, run: r.run}
		err := r.repatch(cluster.Observe(ctx, st), st, func(target patch.Target) (patch.Target, error) { return r.Repatch(target, w.before) })
		if err == nil && w.Manifest != nil && r.Disowns(w.before.Live) {
			err = errors.New("it has left the app; an apply of its whole manifest takes it back")
		}
		if err != nil {
			notRestored = append(notRestored, &plan.ObjectError{Change: w.Change, Err: err})
		}
	}
	return notRestored
}
