package provider

import (
	"context"
	"maps"
	"time"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-log/tflog"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/render"
)

const kappType = "carvel_kapp"

// How long to keep trying a server that has never answered. A cluster made in the same apply may still be
// starting; one that a refresh reads should be there.
const (
	applyPatience = 30 * time.Second
	readPatience  = 2 * time.Second
)

func kappResource() *schema.Resource {
	return &schema.Resource{
		Description: "Deploys Kubernetes manifests as one labelled kapp app: in dependency order, waiting until it is ready, " +
			"and pruning what was removed. It needs no program on `PATH`, and no cluster to plan a first apply.",
		Schema:                         kappSchema(),
		CustomizeDiff:                  planKapp,
		CreateWithoutTimeout:           deployKapp,
		UpdateWithoutTimeout:           deployKapp,
		ReadWithoutTimeout:             readKapp,
		DeleteWithoutTimeout:           deleteKapp,
		ValidateRawResourceConfigFuncs: []schema.ValidateRawResourceConfigFunc{validateConnection},
		Importer:                       &schema.ResourceImporter{StateContext: importKapp},
		Timeouts: &schema.ResourceTimeout{
			Create: new(defaultTimeout), Read: new(defaultReadTimeout), Update: new(defaultTimeout), Delete: new(defaultTimeout),
		},
	}
}

// kappCall is the start that reading, deploying and deleting share.
type kappCall struct {
	*exchange
	provider *providerConfig
	config   *kappConfig
	prior    *ledger.Ledger
	client   kapp.Member
}

func newKappCall(ctx context.Context, meta any, values, config cty.Value, deleting bool) (call kappCall, err error) {
	call = kappCall{exchange: exchangeIn(ctx), provider: configOf(meta)}
	if call.config, err = readKappConfig(values, config); err != nil {
		return call, err
	}
	if err := call.config.app.Validate(); err != nil {
		return call, err
	}
	if call.prior, err = call.ledger(); err != nil {
		return call, err
	}
	call.client, err = call.provider.connect(call.config, deleting)
	return call, err
}

func (c kappCall) limit(ctx context.Context, operation string, patience time.Duration) (context.Context, func()) {
	return context.WithTimeout(cluster.WithPatience(ctx, patience), c.config.timeout(operation))
}

// request is what every verb of the engine is told of the resource.
func (p *providerConfig) request(ctx context.Context, c *kappConfig, prior *ledger.Ledger) kapp.Request {
	req := kapp.Request{Spec: c.spec, Progress: func(line string) { tflog.Info(ctx, c.title+": "+line) }}
	req.App, req.Prior, req.Options = c.app, prior, c.deploy
	req.WantedBy = p.run.wants.besides(c.place(), nil)
	if p.diffOutputFile != "" || c.debugLogs {
		req.Diff = &c.diff
	}
	return req
}

func deployKapp(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	call, err := newKappCall(ctx, meta, d.GetRawPlan(), d.GetRawConfig(), false)
	if err != nil {
		return diag.FromErr(err)
	}
	call.provider.run.applying.Store(true)
	operation, isNew := "update", d.Id() == ""
	if isNew {
		// In a replacement, the ledger is that of the app being replaced.
		operation, call.prior = "create", nil
	}
	untimed := ctx
	ctx, cancel := call.limit(untimed, operation, applyPatience)
	defer cancel()
	in, b, err := call.provider.run.take(ctx, call.config)
	if err == nil {
		err = checkBinding(d.GetRawPlan(), in)
	}
	req := call.provider.request(ctx, call.config, call.prior)
	req.Bundle, req.Input, req.New = b, in.contents, isNew
	var charts render.Memory
	if err == nil {
		charts, err = call.renderForDeploy(ctx, in, &req)
	}
	if err != nil {
		return diag.Diagnostics{call.config.failure(operation, err, "")}
	}

	if call.config.rollBack {
		req.RollbackTime = func() (context.Context, func()) { return call.limit(untimed, operation, applyPatience) }
	}
	deployed, report, err := call.client.Deploy(ctx, req)
	diags := call.provider.diagnostics(ctx, call.config, report)
	if err != nil {
		call.keepConnection(ctx, d)
		return append(diags, call.config.failure(operation, err, recovery(call.config.importID(), report, isNew)))
	}
	if isNew {
		call.provider.run.noteCreated(call.config)
	}
	d.SetId(call.config.app.String())
	deployed.Ledger.Charts = charts.Encode()
	call.stored = deployed.Ledger.Encode()
	if digest := in.digest(); digest != "" {
		diags = append(diags, diag.FromErr(d.Set(digestAttribute, digest))...)
	}
	// The plan of a chart can be a forecast.
	if !d.GetRawPlan().GetAttr("objects").IsKnown() || len(charts.Releases) > 0 {
		diags = append(diags, diag.FromErr(d.Set("objects", deployed.Objects))...)
	}
	return diags
}

func readKapp(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	state := block{d.GetRawState()}.textMap("objects")
	call, err := newKappCall(ctx, meta, d.GetRawState(), cty.NullVal(cty.DynamicPseudoType), false)
	call.provider.run.refreshing.Store(true)
	if _, moved := helmReleaseOf(call.prior); moved {
		return nil
	}
	defer call.trimImportedBlock(d)
	if err != nil {
		return call.unread(d, err)
	}
	ctx, cancel := call.limit(ctx, "read", readPatience)
	defer cancel()

	req := call.provider.request(ctx, call.config, call.prior)
	if call.prior == nil {
		// An import has no manifests, and a v0.11 state's files may be gone. The cluster's own copies then do.
		if in, err := call.config.readInputs(ctx); err == nil {
			req.Bundle, _ = call.config.load(ctx, in)
		}
	}
	status, report, err := call.refresh(ctx, req)
	diags := call.provider.diagnostics(ctx, call.config, report)
	switch {
	case err != nil:
		return append(diags, call.unread(d, err)...)
	case status.Gone:
		// Terraform would pass the ledger to the plan of the create, which would take that for a replacement.
		call.stored = nil
		d.SetId("")
		return diags
	case status.Ledger != nil:
		call.stored = status.Ledger.Encode()
	}
	call.provider.run.noteRefresh(call.config, refreshed{ledger: call.stored, reading: status.Reading})
	if !maps.Equal(state, status.Objects) {
		diags = append(diags, diag.FromErr(d.Set("objects", status.Objects))...)
	}
	return diags
}

func deleteKapp(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	call, err := newKappCall(ctx, meta, d.GetRawState(), cty.NullVal(cty.DynamicPseudoType), true)
	if err != nil {
		return diag.FromErr(err)
	}
	if !call.config.app.HasRecord() && call.provider.run.hasCreated(call.config) {
		// The resource that replaces this one has adopted the app, which has no record to say so.
		return nil
	}
	if call.prior == nil {
		if call.prior, err = call.taintedLedger(call.config.app, d.GetRawState()); err != nil {
			return diag.Diagnostics{call.config.failure("delete", err, "")}
		}
	}
	if err := call.config.deleteErr; err != nil {
		return diag.Errorf("%s. A destroy takes them from state: correct them and apply first.", err)
	}
	ctx, cancel := call.limit(ctx, "delete", applyPatience)
	defer cancel()
	req := call.provider.request(ctx, call.config, call.prior)
	req.Options, req.WantedBy = call.config.delete, call.provider.run.wants.besides(call.config.place(), call.Heirs)
	call.restrain(&req.Spec)
	if err := call.forgetCharts(&req); err != nil {
		return diag.Diagnostics{call.config.failure("delete", err, "")}
	}
	report, err := call.client.Delete(ctx, req)
	diags := call.provider.diagnostics(ctx, call.config, report)
	if err != nil {
		diags = append(diags, call.config.failure("delete", err, journal(report)+"\n\nThe app stays in state, and the next destroy carries on."+call.config.connection.storedSettings()))
	}
	return diags
}
