package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func TestCRDsWithObjectsComeFirst(t *testing.T) {
	widgets := object.Type{Group: "example.com", Version: "v1", Kind: "Widget", Resource: "widgets"}
	deployments := object.Type{Group: "apps", Version: "v1", Kind: "Deployment", Resource: "deployments", Namespaced: true}
	var (
		usedCRD   = Change{Ref: object.CRDs.Ref("", "widgets.example.com"), Op: Create}
		unusedCRD = Change{Ref: object.CRDs.Ref("", "gadgets.example.com"), Op: Create}
		upgraded  = Change{Ref: usedCRD.Ref, Op: Update}
		widget    = Change{Ref: widgets.Ref("", "w"), Op: Create}
		operator  = Change{Ref: deployments.Ref("shop", "operator"), Op: Update}
	)
	webhook := func(group string) Change {
		return Change{Op: Create, Manifest: object.Object{"webhooks": []any{map[string]any{"rules": []any{map[string]any{"apiGroups": []any{group}}}}}}}
	}
	for name, c := range map[string]struct {
		upserts []Change
		want    []int
	}{
		"some are used":        {[]Change{unusedCRD, usedCRD, widget, operator}, []int{stageOtherCRDs, stageUsedCRDs, 0, stageWorkloads}},
		"a webhook for all":    {[]Change{unusedCRD, usedCRD, widget, operator, webhook("*")}, []int{0, 0, 0, 0, 0}},
		"a webhook for others": {[]Change{unusedCRD, usedCRD, widget, webhook("apps")}, []int{stageOtherCRDs, stageUsedCRDs, 0, 0}},
		"all are used":         {[]Change{usedCRD, widget, operator}, []int{0, 0, 0}},
		"none is used":         {[]Change{unusedCRD, usedCRD, operator}, []int{0, 0, 0}},
		"the used one existed": {[]Change{unusedCRD, upgraded, widget, operator}, []int{0, 0, 0, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			cs := &ChangeSet{Upserts: c.upserts}
			cs.stageCRDs()
			var stages []int
			for _, upsert := range cs.Upserts {
				stages = append(stages, upsert.Stage)
			}
			assert.Equal(t, c.want, stages)
		})
	}
}
