package rules

import (
	"context"
	"errors"
	"fmt"
	"slices"

	ctlcap "carvel.dev/kapp/pkg/kapp/clusterapply"
	ctlconf "carvel.dev/kapp/pkg/kapp/config"
	ctlres "carvel.dev/kapp/pkg/kapp/resources"
	ctlresm "carvel.dev/kapp/pkg/kapp/resourcesmisc"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Associated finds the objects that a workload made, for the few readiness rules that look at them.
type Associated func(ctlres.Resource, []ctlres.ResourceRef) ([]ctlres.Resource, error)

// Readiness is kapp's verdict on whether an object has reconciled.
type Readiness = ctlresm.DoneApplyState

// Ready applies kapp's readiness rules to a live object. associated may be nil.
func (r *Rules) Ready(ctx context.Context, live object.Object, ignoreFailingAPIs bool, associated Associated) (Readiness, error) {
	waitRules := r.own.WaitRules()
	factory := ctlcap.NewConvergedResourceFactory(waitRules, ctlcap.ConvergedResourceFactoryOpts{IgnoreFailingAPIServices: ignoreFailingAPIs})
	// The first rule that matches decides.
	i := slices.IndexFunc(waitRules, func(rule ctlconf.WaitRule) bool { return rule.ResourceMatcher().Matches(live.Resource()) })
	if i < 0 || waitRules[i].Ytt == nil {
		state, _, err := factory.New(live.Resource(), associated).IsDoneApplying()
		return state, err
	}
	// The rule gets a copy, since it may outlast this call.
	subject := factory.New(live.Copy().Resource(), nil)
	return runRule(ctx, r, fmt.Sprintf("waitRules[%d]", i), func() (Readiness, error) {
		state, _, err := subject.IsDoneApplying()
		// kapp gives a rule's own failure as a verdict on the object.
		if state.TerminallyFailed() && recursion.MatchString(state.Message) {
			err = errors.New(state.Message)
		}
		return state, err
	})
}
