package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
)

// kappRun is what the carvel_kapp resources of one Terraform run share.
type kappRun struct {
	wants wants

	mu     sync.Mutex
	client *kapp.Client
	// claims holds, for each app that has been planned, the salt of its resource's ledger.
	claims map[record.App]string
	// plans hands what a plan has parsed to the apply that follows it.
	plans map[record.App]*handover
	// lastDiffs holds what diff_output_file last got for each app.
	lastDiffs map[record.App]string
}

func newKappRun() *kappRun {
	return &kappRun{claims: map[record.App]string{}, plans: map[record.App]*handover{}, lastDiffs: map[record.App]string{}}
}

var errUnknownCluster = errors.New("the provider's cluster settings are not known until apply")

// kappClient reads the kubeconfig at first use, as the same apply may have written it.
func (p *providerConfig) kappClient() (*kapp.Client, error) {
	if p.unknown {
		return nil, errUnknownCluster
	}
	p.run.mu.Lock()
	defer p.run.mu.Unlock()
	var err error
	if p.run.client == nil {
		p.run.client, err = p.newKappClient()
	}
	return p.run.client, err
}

func (p *providerConfig) newKappClient() (*kapp.Client, error) {
	config, err := p.kubeconfig.RESTConfig()
	if err != nil {
		return nil, err
	}
	return kapp.NewClient(config)
}

// claim refuses a second resource for one app. Terraform gives no address, but plans a resource twice only
// to replace it, and passes the same ledger both times.
func (r *kappRun) claim(c *kappConfig, stored *ledger.Ledger) error {
	app := record.App{Namespace: cmp.Or(c.deploy.RecordNamespace, c.app.Namespace), Name: c.app.Name}
	claimant := ""
	if stored != nil {
		claimant = stored.Salt
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if earlier, claimed := r.claims[app]; claimed && (earlier != claimant || claimant == "") {
		return fmt.Errorf("two carvel_kapp resources name the app %s, and each would prune the other's objects; give one another name", app)
	}
	r.claims[app] = claimant
	return nil
}

// writeDiff appends to diff_output_file. The plan and the apply of one process write the same text once.
func (p *providerConfig) writeDiff(ctx context.Context, c *kappConfig, text string) error {
	p.run.mu.Lock()
	defer p.run.mu.Unlock()
	if text == "" || p.run.lastDiffs[c.app] == text {
		return nil
	}
	p.run.lastDiffs[c.app] = text
	if c.debugLogs {
		tflog.Debug(ctx, c.app.String()+":\n"+text)
	}
	if p.diffOutputFile == "" {
		return nil
	}
	file, err := os.OpenFile(p.diffOutputFile, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "# app %s, %s\n%s\n", c.app, time.Now().UTC().Format(time.RFC3339), text)
	return errors.Join(err, file.Close())
}

// diagnostics turns a report into warnings, and writes its diff.
func (p *providerConfig) diagnostics(ctx context.Context, c *kappConfig, report kapp.Report) (diags diag.Diagnostics) {
	if err := p.writeDiff(ctx, c, report.Diff); err != nil {
		report.Warnings = append(report.Warnings, kapp.Warning{Summary: "Cannot write diff_output_file", Details: []string{err.Error()}})
	}
	for _, warning := range report.Warnings {
		diags = append(diags, diag.Diagnostic{
			Severity: diag.Warning, Summary: warning.Summary + " (app " + c.app.String() + ")", Detail: strings.Join(firstFew(warning.Details), "\n"),
		})
	}
	return diags
}
