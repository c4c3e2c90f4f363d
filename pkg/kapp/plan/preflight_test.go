package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestPreflightRefusesAnUnsafeCRDUpgrade(t *testing.T) {
	for name, tc := range map[string]struct {
		properties string
		flags      []string
		refused    bool
	}{
		"a field is added":   {"a: {type: string}, b: {type: string}", []string{"--preflight=CRDUpgradeSafety"}, false},
		"a field is removed": {"b: {type: string}", []string{"--preflight=CRDUpgradeSafety"}, true},
		"nobody asked":       {"b: {type: string}", nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			a := plantest.NewCluster(t).App("a", widgetCRD("a: {type: string}")).Apply()
			err := a.Flags(tc.flags...).Manifests(widgetCRD(tc.properties)).Deploy()
			assert.Equal(t, tc.refused, err != nil, err)
		})
	}
}
