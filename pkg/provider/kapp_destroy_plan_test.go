package provider

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
)

func TestAPlanRestrainsItsOwnDestroyAndNoLaterOne(t *testing.T) {
	for name, c := range map[string]struct {
		planned bequest
		want    plan.Spec
	}{
		"a destroy":     {want: plan.Spec{ForceDestroy: true}},
		"a merge":       {planned: bequest{Heirs: []heir{{App: "shop/store"}}}},
		"a replacement": {planned: bequest{Replacing: true}, want: plan.Spec{Replacing: true}},
	} {
		t.Run(name, func(t *testing.T) {
			after := func(encode func() ([]byte, error)) plan.Spec {
				private, err := encode()
				require.NoError(t, err)
				_, applying, err := openExchange(t.Context(), private)
				require.NoError(t, err)
				spec := plan.Spec{ForceDestroy: true}
				applying.restrain(&spec)
				return spec
			}
			planning := &exchange{bequest: c.planned}
			assert.Equal(t, c.want, after(planning.plannedPrivate))
			assert.Equal(t, plan.Spec{ForceDestroy: true}, after(planning.private))
		})
	}
}
