package rules

import (
	"context"
	"slices"

	ctlcap "carvel.dev/kapp/pkg/kapp/clusterapply"
	ctlconf "carvel.dev/kapp/pkg/kapp/config"
	ctlres "carvel.dev/kapp/pkg/kapp/resources"
	ctlresm "carvel.dev/kapp/pkg/kapp/resourcesmisc"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/starlock"
)

// Associated finds the objects that a workload made, for the few readiness rules that look at them.
type Associated func(ctlres.Resource, []ctlres.ResourceRef) ([]ctlres.Resource, error)

// Readiness is kapp's verdict on whether an object has reconciled.
type Readiness = ctlresm.DoneApplyState

// Ready applies kapp's readiness rules to a live object. associated may be nil.
func (r *Rules) Ready(ctx context.Context, live object.Object, ignoreFailingAPIs bool, associated Associated) (Readiness, error) {
	res, waitRules := live.Resource(), r.own.WaitRules()
	if slices.ContainsFunc(waitRules, func(rule ctlconf.WaitRule) bool { return rule.Ytt != nil }) {
		release, err := starlock.Acquire(ctx)
		if err != nil {
			return Readiness{}, err
		}
		defer release()
	}
	factory := ctlcap.NewConvergedResourceFactory(waitRules, ctlcap.ConvergedResourceFactoryOpts{IgnoreFailingAPIServices: ignoreFailingAPIs})
	state, _, err := factory.New(res, associated).IsDoneApplying()
	return state, err
}
