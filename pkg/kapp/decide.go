package kapp

import (
	"context"
	"fmt"
	"slices"

	ctldiff "carvel.dev/kapp/pkg/kapp/diff"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// decideAll settles what happens to each object, and refuses to take what is not the app's.
func (d *deployment) decideAll(ctx context.Context, labelled inventory) error {
	for _, st := range d.upserts {
		d.fitImmutable(st)
	}
	d.pods = indexPods(d.upserts, d.label)

	refusals := make([]string, len(d.upserts))
	err := parallel.Compute(ctx, len(d.upserts), func(i int) error {
		st := d.upserts[i]
		switch err := d.decide(ctx, st); {
		case IsRefusal(err):
			refusals[i] = st.key + ": " + err.Error()
		case err != nil:
			return fmt.Errorf("%s: %s", st.key, d.masker.About(st.manifest, err.Error()))
		}
		return nil
	})
	if err != nil {
		return err
	}
	d.findPrunes(labelled)
	if err := d.mayContinue(labelled); err != nil {
		return err
	}
	if refusals = slices.DeleteFunc(refusals, func(text string) bool { return text == "" }); len(refusals) > 0 {
		return refusef("Nothing was changed, because these objects already exist and are not this app's:%s", bullets(refusals))
	}
	return nil
}

// decide sets a step's operation from its manifest and live object. It runs again after a conflict.
func (d *deployment) decide(ctx context.Context, st *step) (err error) {
	switch annotations := st.manifest.Annotations(); {
	case annotations.Has(object.Noop):
		st.entry.Role, st.op = ledger.Unmanaged, ctldiff.ChangeOpNoop
		return nil
	case annotations.Has(object.Exists):
		if st.entry.Role, st.op = ledger.Awaited, ctldiff.ChangeOpExists; st.live != nil {
			st.op = ctldiff.ChangeOpKeep
		}
		return nil
	}
	if st.entry.Role, err = d.claim(ctx, st); err != nil {
		return err
	}
	d.fitImmutable(st)
	d.fitService(st)
	if !st.item.Versioned() {
		if _, err := renew(st.manifest, st.live); err != nil {
			return err
		}
	}
	st.entry.Applied = d.next.Digest(ledger.Fold(st.manifest))

	if st.op, err = d.operation(ctx, st); err != nil {
		return err
	}
	switch {
	case st.op != ctldiff.ChangeOpKeep && !d.passesFilter(st.op, st.live, st.manifest):
		// What was not applied must not be remembered as applied.
		st.entry.Role, st.entry.Applied, st.op = ledger.Unmanaged, "", ctldiff.ChangeOpNoop
	case st.op == ctldiff.ChangeOpKeep && st.live != nil:
		if st.entry.Expires = expires(st.live); st.entry.Observed.IsZero() || !d.remembers(st) {
			d.observe(st)
		}
	}
	return nil
}

// remembers reports whether state has this very object, deployed from this very manifest.
func (d *deployment) remembers(st *step) bool {
	return st.before != nil && st.before.Role == st.entry.Role && st.before.Applied == st.entry.Applied && st.before.UID == st.live.UID()
}

func (d *deployment) observe(st *step) {
	st.entry.Observed = d.next.Fingerprint(d.prior.LiveView(st.live), st.entry.Observed)
}

func (d *deployment) operation(ctx context.Context, st *step) (_ ctldiff.ChangeOp, err error) {
	sameRevision := st.before != nil && st.before.Revision == st.entry.Revision
	switch {
	case st.live == nil && sameRevision && st.before.Expires && !d.standing.moved,
		st.live.Terminating() && sameRevision && expires(st.live):
		st.live, st.entry.Expires = nil, true
		return ctldiff.ChangeOpKeep, nil
	case st.live == nil || st.live.Terminating():
		return ctldiff.ChangeOpAdd, nil
	case st.entry.Role == ledger.Guest:
		return d.guestOperation(ctx, st)
	case st.before != nil && !sameRevision && st.entry.Reclaimed != "":
		return ctldiff.ChangeOpUpdate, nil
	}

	baseline := *st.entry
	baseline.Ref = st.ref
	same := d.remembers(st)
	if !same {
		// The object may be from a run that failed, or from the kapp program.
		deployed := st.live.LastDeployed()
		same = deployed != nil && d.label.On(st.live.Labels()) && d.next.Digest(ledger.Fold(deployed)) == st.entry.Applied
		baseline.Observed = ledger.Fingerprint{}
	}
	// A replacement destroys the object, so it needs a change that the plan showed.
	same = same || sameRevision && st.before.UID == st.live.UID() && d.updateStrategy(st.manifest) == "always-replace" &&
		st.manifest.Annotations()[object.LastRenewed] == st.live.Annotations()[object.LastRenewed]
	if !same && st.before != nil && st.before.Role == ledger.Owned && !st.before.Manifest.IsZero() && d.Diff != nil {
		baseline = *st.before
	}
	if same || d.Diff != nil {
		if st.drifted, err = d.drift(ctx, &baseline, st.live); err != nil {
			return "", err
		}
	}
	if same && len(st.drifted) == 0 {
		return ctldiff.ChangeOpKeep, nil
	}
	return ctldiff.ChangeOpUpdate, nil
}

// guestOperation lets an object that the app does not own gain what the manifest sets. Overwriting what it
// had before, such as the rules of one of Kubernetes' own roles, takes adopt.
func (d *deployment) guestOperation(ctx context.Context, st *step) (ctldiff.ChangeOp, error) {
	target, err := d.target(ctx, st)
	if err != nil {
		return "", err
	}
	live := map[string]any(st.live.Content())
	changed := fieldpath.Changed(map[string]any(target.Content()), live)
	if len(changed) == 0 {
		return ctldiff.ChangeOpKeep, nil
	}
	for _, path := range changed {
		if st.before == nil && !d.req.Adopt && path[0] != fieldpath.Key("metadata") && len(path.Get(live)) > 0 {
			return "", refusef("the manifest would overwrite its %s; set adopt = true to allow that", path)
		}
	}
	return ctldiff.ChangeOpUpdate, nil
}

// target returns what an update of a step's object writes.
func (d *deployment) target(ctx context.Context, st *step) (object.Object, error) {
	in := merge.Input{Manifest: st.manifest, Live: st.live, Rebase: d.rules.Rebase(ctx), Ignored: st.item.Ignored}
	if in.Guest = st.entry.Role == ledger.Guest; in.Guest {
		in.Manifest, _ = st.item.Placed(st.ref.Namespaced)
	}
	if st.before != nil && !st.before.Manifest.IsZero() && st.before.UID == st.live.UID() {
		in.Previous = d.prior.Restore(st.before.Manifest, ledger.View(st.live), ledger.View(st.item.Manifest))
	} else if deployed := st.live.LastDeployed(); deployed != nil && !in.Guest {
		in.Previous = deployed.Content()
	}
	return merge.Target(in)
}

func (d *deployment) findPrunes(labelled inventory) {
	wanted, uids := map[object.ID]bool{}, map[string]bool{}
	for _, st := range d.upserts {
		// One object can be served under two groups.
		wanted[st.ref.ID()], uids[st.live.UID()] = true, true
		if st.late {
			// Its kind may turn out to have no namespace.
			wanted[object.ID{GroupKind: st.ref.GroupKind(), Name: st.ref.Name}] = true
		}
	}
	for _, ref := range d.retained {
		wanted[ref.ID()] = true
	}
	deployed := deployedBy(d.prior)
	for _, f := range labelled.sorted() {
		switch {
		case wanted[f.ref.ID()] || uids[f.obj.UID()] || !deployed(f.obj) && !d.flags.ApplyFlags.ApplyIgnored:
		case d.session.prunes(d.req.Bundle.Flags, f.obj):
			d.prunes = append(d.prunes, d.deleteStep(f))
		default:
			d.spared = append(d.spared, &step{key: d.key(f.ref.ID()), ref: f.ref, live: f.obj})
		}
	}
}
