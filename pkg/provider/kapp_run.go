package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/observe"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
)

// kappRun is what the carvel_kapp resources of one Terraform run share.
type kappRun struct {
	wants *wants
	// Terraform refreshes in one process of the provider, and applies in another.
	refreshing, applying atomic.Bool

	mu sync.Mutex
	// claims holds, for each app that has been planned, the salt of its resource's ledger.
	claims map[appKey]string
	// created holds the apps that this apply has created or adopted.
	created map[appKey]bool
	// plans hands what a plan has parsed to the apply that follows it.
	plans map[appKey]*handover
	// refreshes hands what a refresh has found to the plan that follows it.
	refreshes map[appKey]refreshed
	// lastDiffs holds what diff_output_file last got for each app.
	lastDiffs map[appKey]string
}

func newKappRun() *kappRun {
	return &kappRun{
		wants: newWants(), claims: map[appKey]string{}, created: map[appKey]bool{}, plans: map[appKey]*handover{},
		refreshes: map[appKey]refreshed{}, lastDiffs: map[appKey]string{},
	}
}

// refreshed is an app's encoded ledger after a refresh, and what that read from the cluster.
type refreshed struct {
	ledger  []byte
	reading *observe.Reading
}

func (r *kappRun) noteRefresh(c *kappConfig, found refreshed) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refreshes[c.place()] = found
}

func (r *kappRun) takeRefresh(c *kappConfig) refreshed {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer delete(r.refreshes, c.place())
	return r.refreshes[c.place()]
}

// asksCluster reports whether a plan is to be checked with the cluster. The plan that Terraform repeats just before
// an apply is not, as the apply checks the same. An update's can be told by the lack of a refresh.
func (r *kappRun) asksCluster(exists bool) bool {
	return !r.applying.Load() && (!exists || r.refreshing.Load())
}

// recordKey goes by where the app's record is.
func (c *kappConfig) recordKey() appKey {
	return appKey{cluster: c.cluster, app: record.App{Namespace: cmp.Or(c.deploy.RecordNamespace, c.app.Namespace), Name: c.app.Name}}
}

func (r *kappRun) noteCreated(c *kappConfig) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.created[c.recordKey()] = true
}

func (r *kappRun) hasCreated(c *kappConfig) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.created[c.recordKey()]
}

// claim refuses a second resource for one app. Terraform gives no address, but plans a resource twice only
// to replace it, and passes the same ledger both times. A cluster that is not known yet may be any.
func (r *kappRun) claim(c *kappConfig, stored *ledger.Ledger) error {
	key, claimant := c.recordKey(), ""
	if stored != nil {
		claimant = stored.Salt
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if earlier, claimed := r.claims[key]; claimed && !c.connection.unknown && (earlier != claimant || claimant == "") {
		return fmt.Errorf("two carvel_kapp resources name the app %s on one cluster, and each would prune the other's objects; give one another name", key.app)
	}
	r.claims[key] = claimant
	return nil
}

// writeDiff appends to diff_output_file. The plan and the apply of one process write the same text once.
func (p *providerConfig) writeDiff(ctx context.Context, c *kappConfig, text string) error {
	p.run.mu.Lock()
	defer p.run.mu.Unlock()
	if text == "" || p.run.lastDiffs[c.key()] == text {
		return nil
	}
	p.run.lastDiffs[c.key()] = text
	if c.debugLogs {
		tflog.Debug(ctx, c.title+":\n"+text)
	}
	if p.diffOutputFile == "" {
		return nil
	}
	file, err := os.OpenFile(p.diffOutputFile, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "# app %s, %s\n%s\n", c.title, time.Now().UTC().Format(time.RFC3339), text)
	return errors.Join(err, file.Close())
}

// diagnostics turns a report into warnings, and writes its diff.
func (p *providerConfig) diagnostics(ctx context.Context, c *kappConfig, report kapp.Report) (diags diag.Diagnostics) {
	if err := p.writeDiff(ctx, c, report.Diff); err != nil {
		report.Warnings = append(report.Warnings, kapp.Warning{Summary: "Cannot write diff_output_file", Details: []string{err.Error()}})
	}
	for _, warning := range report.Warnings {
		diags = append(diags, diag.Diagnostic{
			Severity: diag.Warning, Summary: warning.Summary + " (app " + c.title + ")", Detail: strings.Join(firstFew(warning.Details), "\n"),
		})
	}
	return diags
}
