package rules

import (
	"context"
	"errors"
	"fmt"
	"slices"

	ctlcap "carvel.dev/kapp/pkg/kapp/clusterapply"
	ctlconf "carvel.dev/kapp/pkg/kapp/config"
	ctlresm "carvel.dev/kapp/pkg/kapp/resourcesmisc"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Readiness is kapp's verdict on whether an object has reconciled.
type Readiness = ctlresm.DoneApplyState

// WaitRuleFor returns the position of the app's wait rule that decides on an object, which is the first that matches, or -1.
func (r *Rules) WaitRuleFor(live object.Object) int {
	return slices.IndexFunc(r.own.WaitRules(), func(rule ctlconf.WaitRule) bool { return rule.ResourceMatcher().Matches(live.Resource()) })
}

// Ready applies kapp's readiness rules to a live object.
func (r *Rules) Ready(ctx context.Context, live object.Object, ignoreFailingAPIs bool) (Readiness, error) {
	waitRules := r.own.WaitRules()
	factory := ctlcap.NewConvergedResourceFactory(waitRules, ctlcap.ConvergedResourceFactoryOpts{IgnoreFailingAPIServices: ignoreFailingAPIs})
	i := r.WaitRuleFor(live)
	if i < 0 || waitRules[i].Ytt == nil {
		state, _, err := factory.New(live.Resource(), nil).IsDoneApplying()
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
