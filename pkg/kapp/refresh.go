package kapp

import (
	"context"
	"fmt"
	"maps"

	ctldiff "carvel.dev/kapp/pkg/kapp/diff"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/flags"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/preview"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// AppKey is the entry that says what is wrong with the app as a whole. A plan removes it, and so is not empty.
const AppKey = "(app)"

// RefreshRequest asks how an app stands. A refresh writes nothing.
type RefreshRequest struct {
	Common
	Flags flags.Deploy
	// Configured is the app as a v0.11 state has it, if there is no Prior and it can still be read.
	Configured *bundle.Bundle
}

// Status is how an app stands.
type Status struct {
	// Gone means that nothing of the app is left in the cluster that it was deployed to.
	Gone    bool
	Objects map[string]string
	// Ledger is nil unless it has changed.
	Ledger *ledger.Ledger
}

// Refresh compares an app in the cluster with what was last deployed.
func (c *Client) Refresh(ctx context.Context, req RefreshRequest) (Status, Report, error) {
	r := &refresh{session: c.newSession(req.Common, req.Flags.Shared), req: req}
	var status Status
	report, err := r.conclude(parallel.Safely(func() (err error) {
		status, err = r.run(ctx)
		return err
	}))
	return status, report, err
}

type refresh struct {
	*session
	req RefreshRequest
	// learned says that prior has been added to.
	learned bool
}

func (r *refresh) run(ctx context.Context) (Status, error) {
	listed := r.newListing(cluster.Whole)
	if err := parallel.Do(ctx, r.findRecord, func(ctx context.Context) error { return listed.cover(ctx, r.knownScope()) }); err != nil {
		return Status{}, err
	}
	if r.Prior == nil && r.hasRecord() {
		if r.record == nil {
			return Status{Gone: true}, nil
		}
		r.label = r.record.Label()
	}
	st, err := r.stand(ctx)
	if err != nil {
		return Status{}, err
	}
	if st.stranger != "" {
		r.warn("The app in the cluster is not this resource's", "It will be neither changed nor deleted, because %s.", st.stranger)
		return Status{Objects: map[string]string{AppKey: "not this resource's"}}, nil
	}

	sealed := r.prior.Sealed != nil
	r.unseal()
	live, err := r.survey(ctx, listed, st)
	if err != nil {
		return Status{}, err
	}
	objects, present, err := r.compare(ctx, live, sealed, st)
	if err != nil {
		return Status{}, err
	}
	switch {
	case r.record == nil && !present && !st.moved:
		return Status{Gone: true}, nil
	case r.record == nil && !present:
		objects[AppKey] = "not in this cluster"
	case r.record == nil && r.hasRecord():
		objects[AppKey] = "its record is missing"
	case r.record != nil && r.record.Unfinished():
		objects[AppKey] = "its last change did not succeed"
	}

	status := Status{Objects: objects}
	if r.learned && !st.moved && (!sealed || r.record != nil) {
		if status.Ledger = r.prior; sealed {
			status.Ledger.Seal(r.record.SealKey)
		}
	}
	return status, nil
}

// survey returns the app's labelled objects, and any others that state knows.
func (r *refresh) survey(ctx context.Context, listed *listing, st standing) (inventory, error) {
	if r.req.Configured != nil {
		r.prior.Config = r.req.Configured.Rules.Documents
	}
	configured, err := rules.New(r.prior.Config)
	if err != nil {
		return nil, err
	}
	r.useRules(configured)

	if r.hasRecord() || r.Prior == nil {
		sc, err := r.widen(ctx, r.knownScope(), r.req.Flags.DeployFlags.DisableGKScoping)
		if err != nil {
			return nil, err
		}
		if err := listed.cover(ctx, sc); err != nil {
			return nil, err
		}
	}
	if r.Prior == nil {
		if err := r.takeOver(listed); err != nil {
			return nil, err
		}
		r.remember(r.prior, st)
		r.learned = true
	}

	// An object that the lists lack may only have lost its label. Prints compare only within one API version.
	var unlisted []object.Ref
	for _, entry := range r.prior.InCluster() {
		if f, found := listed.objects[entry.Ref.ID()]; !found && !entry.Expires || found && f.ref.Version != entry.Ref.Version {
			unlisted = append(unlisted, entry.Ref)
		}
	}
	others, err := r.lookUp(ctx, unlisted, cluster.Whole)
	maps.Copy(listed.objects, others)
	return listed.objects, err
}

// compare returns the entries as the cluster has them, and whether it has any of the app's objects.
func (r *refresh) compare(ctx context.Context, live inventory, namesOnly bool, st standing) (_ map[string]string, present bool, _ error) {
	objects := preview.Objects(r.prior, namesOnly)
	entries := r.prior.InCluster()
	marks, learned := make([]string, len(entries)), make([]bool, len(entries))
	err := parallel.Compute(ctx, len(entries), func(i int) (err error) {
		if f, found := live[entries[i].Ref.ID()]; found {
			if marks[i], learned[i], err = r.check(ctx, entries[i], f.obj, namesOnly); err != nil {
				return fmt.Errorf("comparing %s: %w", entries[i].Key, err)
			}
		}
		return nil
	})

	versioned := map[object.ID]bool{}
	for i, entry := range entries {
		f, found := live[entry.Ref.ID()]
		present = present || r.label.On(f.obj.Labels())
		r.learned = r.learned || learned[i]
		switch {
		case !found && (!entry.Expires || st.moved):
			delete(objects, entry.Key)
		case marks[i] != "":
			objects[entry.Key] = marks[i]
		}
		if id := entry.Ref.ID(); entry.BaseName != "" {
			id.Name = entry.BaseName
			versioned[id] = true
		}
	}
	for _, entry := range r.prior.Entries {
		delete(live, entry.Ref.ID())
	}
	for _, f := range live.sorted() {
		id := f.ref.ID()
		base, isVersion := f.obj.BaseName()
		if !f.obj.Deployed() || isVersion && versioned[object.ID{GroupKind: id.GroupKind, Namespace: id.Namespace, Name: base}] {
			continue
		}
		if present = true; r.prunes(r.req.Flags, f.obj) {
			objects[id.UniqueKey(r.App.Namespace, func(key string) bool { return objects[key] != "" })] = "not in the manifests"
		}
	}
	return objects, present, err
}

// check returns a drifted object's entry, or "". It notes in the entry what only a refresh can see.
func (r *refresh) check(ctx context.Context, entry *ledger.Entry, live object.Object, namesOnly bool) (mark string, learned bool, _ error) {
	if entry.Role == ledger.Awaited {
		return "", false, nil
	}
	if expires(live) {
		learned, entry.Expires = !entry.Expires, true
		return "", learned, nil
	}
	if live.Terminating() {
		return "being deleted", false, nil
	}
	if live.Annotations().Has(object.RenewDuration) {
		if due, err := renew(live.Copy(), live); due || err != nil {
			return "due for renewal", false, err
		}
	}
	paths, err := r.drift(ctx, entry, live)
	switch {
	case err != nil:
		return "", false, err
	case len(paths) == 0 && entry.Observed.IsZero():
		entry.Observed = r.prior.Fingerprint(r.prior.LiveView(live), ledger.Fingerprint{})
		return "", true, nil
	case len(paths) == 0, !r.passesFilter(ctldiff.ChangeOpUpdate, live, live):
		return "", false, nil
	case namesOnly:
		return "drifted", false, nil
	}
	return preview.Drifted(entry, live, paths, r.secrets), false, nil
}

// expires reports whether the object is a Job that succeeded, and that Kubernetes will delete.
func expires(live object.Object) bool {
	return live.GroupKind() == object.Job && live.Get("spec", "ttlSecondsAfterFinished") != nil &&
		live.Condition("Complete").Text("status") == "True"
}

// prunes reports whether kapp's flags let a deploy delete an object that is not in the manifests.
func (s *session) prunes(f flags.Deploy, live object.Object) bool {
	return !f.DeployFlags.Patch && s.passesFilter(ctldiff.ChangeOpDelete, live, nil)
}

// passesFilter applies kapp's --filter and --diff-filter to a change.
func (s *session) passesFilter(op ctldiff.ChangeOp, live, manifest object.Object) bool {
	if manifest == nil && !s.flags.ResourceFilter.Matches(live.Resource()) {
		return false
	}
	return s.flags.DiffFilter == nil || s.flags.DiffFilter.Matches(&change{op: op, live: live, target: manifest, manifest: manifest})
}
