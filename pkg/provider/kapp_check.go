package provider

import (
	"context"
	"errors"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// verdict is what the cluster said of a bundle.
type verdict struct {
	req    kapp.Request
	report kapp.Report
	err    error
}

// consultation adds to a plan what only the cluster can tell. Only what is certain fails the plan: the cluster may not
// exist yet, and may differ by the time of the apply.
type consultation struct {
	// kappPlan is a copy with warnings of its own, as the plan goes on meanwhile.
	kappPlan
	in     inputs
	bundle *bundle.Bundle
	// said is nil if the cluster was not asked.
	said *verdict
	err  error
}

func (p *kappPlan) consultation(in inputs, b *bundle.Bundle) *consultation {
	c := &consultation{kappPlan: *p, in: in, bundle: b}
	c.exchange = &exchange{stored: p.stored}
	return c
}

func (c *consultation) ask(ctx context.Context) {
	replacing := !c.exists && (c.stored != nil || c.refreshed.ledger != nil)
	req := c.provider.request(ctx, c.config, c.prior)
	if replacing || req.Diff == nil && !c.provider.run.asksCluster(c.exists) {
		return
	}
	req.New, req.Refreshed = !c.exists, c.refreshed.reading
	if c.in.planned != nil {
		c.in.planned.addSecretsTo(&req)
	}
	// Most forecasts are right, so the check of one does not wait to hear that.
	live := c.bundle
	c.err = parallel.Do(ctx,
		func(ctx context.Context) (err error) {
			c.said, err = c.check(ctx, req, c.bundle)
			return err
		},
		func(ctx context.Context) error {
			live = c.checkForecast(ctx, c.in, c.bundle)
			return nil
		})
	if c.err == nil && live != c.bundle {
		c.said, c.err = c.check(ctx, req, live)
	}
}

func (p *kappPlan) check(ctx context.Context, req kapp.Request, b *bundle.Bundle) (*verdict, error) {
	req.Bundle = b
	if err := takeOverFromHelm(ctx, &req); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, p.config.timeout("read"))
	defer cancel()
	client, err := p.provider.kappClient(p.config.connection)
	if err != nil {
		return &verdict{req: req, err: err}, nil //nolint:nilerr // A plan needs no cluster.
	}
	report, err := client.Check(ctx, req)
	return &verdict{req: req, report: report, err: err}, nil
}

func (p *kappPlan) tell(ctx context.Context, c *consultation) error {
	p.warnings = append(p.warnings, c.warnings...)
	if c.err != nil || c.said == nil {
		return c.err
	}
	req, report, err := c.said.req, c.said.report, c.said.err
	failure, _ := errors.AsType[*kapp.Error](err)
	if err != nil && report.Diff == "" && req.New && req.Diff != nil {
		report.Diff = kapp.CreationDiff(req)
	}
	if lines := plan.DescribeHooks(plan.InstallHooks(req.Bundle)); req.New && len(lines) > 0 && err != nil && (failure == nil || !failure.Refused) {
		report.Warnings = []kapp.Warning{{Summary: plan.HooksSummary, Details: lines}}
	}
	for _, warning := range p.provider.diagnostics(ctx, p.config, report) {
		p.warn(warning.Summary, warning.Detail)
	}
	if len(report.Doubts) > 0 {
		p.warn("The cluster may refuse objects of app "+p.config.app.String(), "As it is now, it does:"+bullets(problems(report.Doubts)))
	}
	switch {
	case failure != nil && failure.Certain:
		return errors.New(describe(err))
	case failure != nil && failure.Refused:
		p.warn("As the cluster is now, applying app "+p.config.app.String()+" would be refused",
			"The apply would stop with this error:\n\n"+describe(err)+".")
	}
	return nil
}
