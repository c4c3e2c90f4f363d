package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestDroppedFieldIsWrittenOnceItsCRDKnowsIt(t *testing.T) {
	for properties, known := range map[string]bool{
		"":                                false,
		"tls: {properties: {other: {}}}":  false,
		"tls: {properties: {mode: {}}}":   true,
		"tls: {additionalProperties: {}}": true,
		"tls: {x-kubernetes-preserve-unknown-fields: true}": true,
	} {
		t.Run(properties, func(t *testing.T) {
			c := plantest.NewCluster(t)
			c.Create(kubectl, widgetCRD("tls: {}"))
			c.Admission = func(obj object.Object) { delete(obj.Map("spec", "tls"), "mode") }
			a := c.App("a", widget("w", "tls: {enabled: true, mode: strict}")).Apply()
			requireSettled(t, a)

			c.Admission = nil
			c.Create(kubectl, widgetCRD(properties))
			assert.Equal(t, known, a.Refresh().Objects["Widget/w"] == "drifted: spec.tls.mode")
			requireSettled(t, a.Apply())
			assert.Equal(t, known, c.Get("Widget/w").Map("spec", "tls").Has("mode"))
		})
	}
}
