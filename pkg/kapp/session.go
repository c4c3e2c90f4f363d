package kapp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/flags"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/mask"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/textdiff"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Common is what every operation takes.
type Common struct {
	App App
	// Prior is what state remembers. It is nil for a new app, an import or a v0.11 state, and is not changed.
	Prior *ledger.Ledger
	// Progress, if set, gets a line for each thing that is done or awaited.
	Progress func(line string)
	// Diff, if set, asks for Report.Diff.
	Diff       *textdiff.Options
	ShowValues bool
}

// Report is what an operation has to say, whether or not it succeeded. It holds no secret.
type Report struct {
	Warnings []Warning
	Diff     string
	// Written names the objects that a deploy created or updated, or the first few of many.
	Written []string
	// Recorded says that a deploy got as far as writing the app's record.
	Recorded bool
}

// Warning is something that the user should know.
type Warning struct {
	Summary string
	Details []string
}

// session is one operation on one app.
type session struct {
	Common
	client *Client
	conn   *cluster.Conn
	flags  flags.Shared

	// prior is Prior unsealed, or an empty ledger.
	prior *ledger.Ledger
	// record is nil if the cluster has none, or the app is named by a label.
	record *record.Record
	// nameTaken says that an ordinary ConfigMap has the app's name.
	nameTaken bool
	label     object.Label
	rules     *rules.Rules
	secrets   mask.Fields
	masker    *mask.Text

	// steps are those that do or await something.
	steps []*step
	slots *semaphore.Weighted

	mu     sync.Mutex
	report Report
}

func (c *Client) newSession(common Common, shared flags.Shared) *session {
	s := &session{Common: common, client: c, conn: c.conn, flags: shared, prior: ledger.New()}
	if common.Prior != nil {
		s.prior = common.Prior.Clone()
	}
	s.label = s.prior.Label
	if label, byLabel := common.App.label(); byLabel {
		s.label = label
	}
	s.slots = semaphore.NewWeighted(cluster.MaxInFlight)
	if shared.Given("apply-concurrency") {
		s.slots = semaphore.NewWeighted(int64(shared.ApplyFlags.ApplyingChangesOpts.Concurrency))
	}
	s.masker = mask.NewText(common.ShowValues)
	return s
}

func (s *session) useRules(r *rules.Rules) {
	s.rules, s.secrets = r, mask.NewFields(r.Own().DiffMaskRules())
	s.masker.Use(s.secrets)
}

// maskAsBefore keeps masking what the last deploy's rules did, as an object can be pruned together with its rule.
func (s *session) maskAsBefore() error {
	earlier, err := rules.New(s.prior.Config)
	if err == nil {
		s.secrets = mask.NewFields(slices.Concat(s.rules.Own().DiffMaskRules(), earlier.Own().DiffMaskRules()))
		s.masker.Use(s.secrets)
	}
	return err
}

func (s *session) hasRecord() bool {
	_, byLabel := s.App.label()
	return !byLabel
}

func (s *session) logf(format string, args ...any) {
	if s.Progress != nil {
		s.Progress(fmt.Sprintf(format, args...))
	}
}

// warn files a detail under a summary, so that a warning about many objects is one warning.
func (s *session) warn(summary, format string, args ...any) {
	detail := s.masker.Clean(fmt.Sprintf(format, args...))
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.report.Warnings, func(w Warning) bool { return w.Summary == summary })
	if i < 0 {
		i, s.report.Warnings = len(s.report.Warnings), append(s.report.Warnings, Warning{Summary: summary})
	}
	s.report.Warnings[i].Details = append(s.report.Warnings[i].Details, detail)
}

// conclude is the one way out for errors, which lose their causes here because those may quote secrets.
func (s *session) conclude(err error) (Report, error) {
	for i, warning := range s.report.Warnings {
		slices.Sort(warning.Details)
		s.report.Warnings[i].Details = firstFew(slices.Compact(warning.Details))
	}
	if err == nil {
		return s.report, nil
	}
	text := s.masker.Clean(strings.NewReplacer(
		context.DeadlineExceeded.Error(), "timed out", context.Canceled.Error(), "interrupted").Replace(err.Error()))
	if IsRefusal(err) {
		return s.report, RefusalError{Reason: text}
	}
	return s.report, errors.New(text)
}

func firstFew(lines []string) []string {
	const most = 40
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most:most], fmt.Sprintf("and %d more", len(lines)-most))
}

func bullets(lines []string) string {
	return "\n  - " + strings.Join(firstFew(lines), "\n  - ")
}

func (s *session) key(id object.ID) string { return id.Key(s.App.Namespace) }
