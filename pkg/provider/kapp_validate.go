package provider

import (
	"context"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/validate"
)

// validate checks what the plan changes, with no cluster. Terraform plans again just before it applies,
// so this also covers manifests that the first plan did not know.
func (p *kappPlan) validate(ctx context.Context, b *bundle.Bundle) error {
	var changes []validate.Change
	switch {
	case !p.exists:
		changes = validate.All(b)
	case p.shown != nil:
		changes = validate.Planned(b, p.shown)
	default:
		changes = validate.Undecided(b)
	}
	mayAllow := p.config.spec.AllowUnknownFields || !p.d.GetRawPlan().GetAttr("allow_unknown_fields").IsKnown()
	report, err := validate.Check(ctx, b, changes, validate.Options{AllowUnknownFields: mayAllow})
	if err != nil {
		return err
	}
	if len(report.Warnings) > 0 {
		p.warn(validate.WarningSummary+" (app "+p.config.title+")", strings.Join(report.Warnings, "\n"))
	}
	return report.Err()
}
