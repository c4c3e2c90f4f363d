package provider

import (
	"context"
	"testing"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPanicBecomesADiagnostic(t *testing.T) {
	r := &schema.Resource{
		UpdateContext: func(context.Context, *schema.ResourceData, any) diag.Diagnostics { panic("hunter2") },
		CustomizeDiff: func(_ context.Context, _ *schema.ResourceDiff, meta any) error { return meta.(error) },
	}
	containPanics(r)

	diags := r.UpdateContext(t.Context(), r.Data(nil), nil)
	require.True(t, diags.HasError())
	assert.Contains(t, diags[0].Summary, "panics_test.go")
	assert.NotContains(t, diags[0].Summary, "hunter2")
	require.ErrorContains(t, r.CustomizeDiff(t.Context(), nil, nil), "panics_test.go")
	assert.Nil(t, r.ReadContext, "the SDK tells what a resource supports by which functions are nil")
}

func TestSchemasAreValid(t *testing.T) {
	require.NoError(t, newSDKProvider().InternalValidate())
}
