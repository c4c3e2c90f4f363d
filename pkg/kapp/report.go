package kapp

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/apply"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/mask"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/textdiff"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/scrub"
)

// Report is what an operation has to say, whether or not it succeeded.
type Report struct {
	Warnings []Warning
	Diff     string
	// Written, Deleted and Released hold the keys of the objects that were created or updated, deleted, and left
	// in place. Unconfirmed holds those for which a request went out, and no answer came.
	Written, Deleted, Released, Unconfirmed []string
	// Doubts are the writes that a check expects the cluster to refuse, though the deploy may remove the cause.
	Doubts []Problem
	// Rollback is nil unless one was tried.
	Rollback *Rollback
	// Recorded says that a deploy got as far as writing the app's record.
	Recorded bool
}

// Rollback is how the undoing of a failed deploy ended.
type Rollback struct {
	NotRestored []Problem
	// Unready holds the keys of the objects that were not waited for, as they were not ready before either.
	Unready []string
	// Err is nil if all else is ready again.
	Err *Error
}

// Warning is something that the user should know.
type Warning struct {
	Summary string
	Details []string
}

// reporter is the one way out for all that an operation says, and masks it.
type reporter struct {
	req     Request
	secrets mask.Fields
	masker  *mask.Text

	mu     sync.Mutex
	report Report
}

func newReporter(req Request) *reporter {
	r := &reporter{req: req, masker: mask.NewText(req.ShowValues)}
	r.masker.LearnSettings(req.Sensitive)
	if req.Bundle != nil {
		r.planned(req.Bundle.Secrets, nil)
		for _, item := range req.Bundle.Items {
			r.masker.Learn(item.Manifest)
		}
	}
	return r
}

func (r *reporter) observed(snapshot *plan.Snapshot) {
	for _, objects := range []plan.Objects{snapshot.Labelled, snapshot.Addressed} {
		for _, live := range objects {
			r.masker.Learn(live.Object)
		}
	}
}

func (r *reporter) planned(secrets mask.Fields, warnings []plan.Warning) {
	r.secrets = secrets
	r.masker.Use(secrets)
	for _, warning := range warnings {
		r.Warn(warning.Summary, plan.Change{}, warning.Detail)
	}
}

// checked returns the refusal that a check's findings amount to, if any.
func (r *reporter) checked(findings []apply.Finding, forPlan bool) error {
	refusal := &Error{Refused: true, Reason: "Nothing was changed, because the cluster refuses these objects"}
	for _, finding := range findings {
		problem := r.problem(finding.Err)
		switch {
		case finding.Outlook >= plan.Foreseen:
			refusal.Failed, refusal.Certain = append(refusal.Failed, problem), refusal.Certain || finding.Outlook == plan.Certain
		case forPlan:
			r.report.Doubts = append(r.report.Doubts, problem)
		}
	}
	if len(refusal.Failed) == 0 {
		return nil
	}
	return refusal
}

func (r *reporter) applied(journal *apply.Journal) {
	keysOf := func(confirmed bool, ops ...plan.Op) (keys []string) {
		for _, w := range journal.Writes(ops...) {
			if w.Confirmed == confirmed {
				keys = append(keys, w.Key)
			}
		}
		slices.Sort(keys)
		return slices.Compact(keys)
	}
	r.report.Recorded = journal.Recorded
	r.report.Written, r.report.Deleted, r.report.Released = keysOf(true, plan.Create, plan.Update), keysOf(true, plan.Delete), keysOf(true, plan.Release)
	r.report.Unconfirmed = keysOf(false, plan.Create, plan.Update, plan.Delete, plan.Release)
}

// Saw keeps only the objects that hold secrets, as others can be large.
func (r *reporter) Saw(obj object.Object) {
	if len(r.secrets.In(obj)) > 0 {
		r.masker.Learn(obj)
	}
}

func (r *reporter) Doing(c plan.Change, verb string) {
	if r.req.Progress != nil {
		r.req.Progress(c.Key + ": " + verb)
	}
}

func (r *reporter) Progress(c plan.Change, what string) {
	if r.req.Progress != nil {
		r.req.Progress(r.line(c, what))
	}
}

// line leads what is said of a change by its key.
func (r *reporter) line(c plan.Change, what string) string {
	switch {
	case c.Key == "":
		return r.masker.Clean(what)
	case what == "":
		return c.Key
	}
	return c.Key + ": " + r.masker.About(c.Subject(), what)
}

// Warn files a detail under a summary, so that a warning about many objects is one warning.
func (r *reporter) Warn(summary string, c plan.Change, what string) {
	detail := r.line(c, what)
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.report.Warnings, func(w Warning) bool { return w.Summary == summary })
	if i < 0 {
		i, r.report.Warnings = len(r.report.Warnings), append(r.report.Warnings, Warning{Summary: summary})
	}
	r.report.Warnings[i].Details = append(r.report.Warnings[i].Details, detail)
}

func (r *reporter) printDiff(ctx context.Context, cs *plan.ChangeSet) error {
	if r.req.Diff == nil {
		return nil
	}
	changes, err := cs.Diff(ctx)
	r.report.Diff = r.req.print(changes, r.secrets)
	return err
}

// print gives no lines for a destroy or a write-only app, whatever the options say.
func (req Request) print(changes []textdiff.Change, secrets mask.Fields) string {
	options := *req.Diff
	options.Lines = options.Lines && req.Bundle != nil && !req.WriteOnly
	madeUp := scrub.NewSet(scrub.Shortest{Value: 4, Line: 8, InWord: 8})
	for _, value := range req.MadeUp {
		madeUp.AddWhole(value)
	}
	return madeUp.Hide(textdiff.Print(changes, secrets.With(req.Masked), options))
}

// CreationDiff is the diff of a new app for which no cluster can be asked.
func CreationDiff(req Request) string {
	var changes []textdiff.Change
	for _, item := range req.Bundle.Items {
		changes = append(changes, textdiff.Change{Op: "create", After: item.Manifest})
	}
	return req.print(changes, req.Bundle.Secrets)
}

func (r *reporter) conclude(ctx context.Context, err error) (Report, error) {
	for i, warning := range r.report.Warnings {
		slices.Sort(warning.Details)
		r.report.Warnings[i].Details = slices.Compact(warning.Details)
	}
	if _, worded := errors.AsType[*Error](err); err == nil || worded {
		return r.report, err
	}
	return r.report, r.failure(ctx, err)
}
