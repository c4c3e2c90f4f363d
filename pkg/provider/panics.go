package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// containPanics makes a panic in one of r's functions fail that operation alone. The SDK would let
// it end the process, and with it every other resource's work.
func containPanics(r *schema.Resource) {
	r.CreateContext = contained(r.CreateContext)
	r.ReadContext = contained(r.ReadContext)
	r.UpdateContext = contained(r.UpdateContext)
	r.DeleteContext = contained(r.DeleteContext)
	r.CreateWithoutTimeout = contained(r.CreateWithoutTimeout)
	r.ReadWithoutTimeout = contained(r.ReadWithoutTimeout)
	r.UpdateWithoutTimeout = contained(r.UpdateWithoutTimeout)
	r.DeleteWithoutTimeout = contained(r.DeleteWithoutTimeout)

	if plan := r.CustomizeDiff; plan != nil {
		r.CustomizeDiff = func(ctx context.Context, d *schema.ResourceDiff, meta any) error {
			return parallel.Safely(func() error { return plan(ctx, d, meta) })
		}
	}
	if r.Importer != nil && r.Importer.StateContext != nil {
		importState := r.Importer.StateContext
		r.Importer.StateContext = func(ctx context.Context, d *schema.ResourceData, meta any) (states []*schema.ResourceData, err error) {
			err = parallel.Safely(func() (err error) {
				states, err = importState(ctx, d, meta)
				return err
			})
			return states, err
		}
	}
	for i, validate := range r.ValidateRawResourceConfigFuncs {
		r.ValidateRawResourceConfigFuncs[i] = func(ctx context.Context, req schema.ValidateResourceConfigFuncRequest, resp *schema.ValidateResourceConfigFuncResponse) {
			err := parallel.Safely(func() error {
				validate(ctx, req, resp)
				return nil
			})
			resp.Diagnostics = append(resp.Diagnostics, diag.FromErr(err)...)
		}
	}
}

func contained[F ~func(context.Context, *schema.ResourceData, any) diag.Diagnostics](operation F) F {
	if operation == nil {
		return nil
	}
	return func(ctx context.Context, d *schema.ResourceData, meta any) (diags diag.Diagnostics) {
		err := parallel.Safely(func() error {
			diags = operation(ctx, d, meta)
			return nil
		})
		if err != nil {
			// Otherwise the SDK would save the planned values of an update that did not finish.
			d.Partial(true)
			return diag.FromErr(err)
		}
		return diags
	}
}
