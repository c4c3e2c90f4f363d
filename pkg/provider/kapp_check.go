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

// consultCluster adds what only the cluster can tell. Only what is certain fails the plan: the cluster may not
// exist yet, and may differ by the time of the apply.
func (p *kappPlan) consultCluster(ctx context.Context, in inputs, b *bundle.Bundle) error {
	replacing := !p.exists && p.stored != nil
	req := p.provider.request(ctx, p.config, p.prior)
	if replacing || req.Diff == nil && !p.provider.run.asksCluster(p.exists) {
		return nil
	}
	req.New, req.Refreshed = !p.exists, p.refreshed.reading
	if in.planned != nil {
		in.planned.addSecretsTo(&req)
	}
	// Most forecasts are right, so the check of one does not wait to hear that.
	var said verdict
	live := b
	err := parallel.Do(ctx,
		func(ctx context.Context) (err error) {
			said, err = p.check(ctx, req, b)
			return err
		},
		func(ctx context.Context) error {
			live = p.checkForecast(ctx, in, b)
			return nil
		})
	if err == nil && live != b {
		said, err = p.check(ctx, req, live)
	}
	if err != nil {
		return err
	}
	return p.tell(ctx, said)
}

func (p *kappPlan) check(ctx context.Context, req kapp.Request, b *bundle.Bundle) (verdict, error) {
	req.Bundle = b
	if err := takeOverFromHelm(ctx, &req); err != nil {
		return verdict{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, p.config.timeout("read"))
	defer cancel()
	client, err := p.provider.kappClient(p.config.connection)
	if err != nil {
		return verdict{req: req, err: err}, nil //nolint:nilerr // A plan needs no cluster.
	}
	report, err := client.Check(ctx, req)
	return verdict{req: req, report: report, err: err}, nil
}

func (p *kappPlan) tell(ctx context.Context, said verdict) error {
	req, report, err := said.req, said.report, said.err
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
