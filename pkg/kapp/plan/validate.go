package plan

import (
	"context"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/preview"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/validate"
)

// validateWriteOnly checks the objects that an update of a write-only app changes. Terraform's plan checks
// all other manifests, but cannot tell which these are without the key in the app's record.
func (cs *ChangeSet) validateWriteOnly(ctx context.Context, shown *preview.Plan) error {
	if cs.Prior == nil || !cs.WriteOnly && cs.Prior.Sealed == nil {
		return nil
	}
	report, err := validate.Check(ctx, cs.Bundle, validate.Planned(cs.Bundle, shown), validate.Options{AllowUnknownFields: cs.AllowUnknownFields})
	if err != nil {
		return err
	}
	for _, warning := range report.Warnings {
		cs.warn(validate.WarningSummary, "%s", warning)
	}
	if err := report.Err(); err != nil {
		return refusef("%v", err)
	}
	return nil
}
