// Package rules holds what kapp's Config documents say: its defaults, then the app's own.
package rules

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	ctlconf "carvel.dev/kapp/pkg/kapp/config"
	ctlres "carvel.dev/kapp/pkg/kapp/resources"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// defaults is parsed on first use: a plan with no change never needs it.
var defaults = sync.OnceValue(func() ctlconf.Conf {
	_, conf, err := ctlconf.NewConfFromResourcesWithDefaults(nil)
	if err != nil {
		panic(err)
	}
	return conf
})

// Preload parses kapp's default rules, for a caller that is waiting on the network anyway.
func Preload(context.Context) error {
	defaults()
	return nil
}

// Rules is safe for concurrent use.
type Rules struct {
	// Documents are what the rules were read from.
	Documents []object.Object
	own       ctlconf.Conf
	rebase    func() []ctlres.ResourceModWithMultiple
	// runaways holds an error by the name of each Starlark rule that has passed a limit.
	runaways sync.Map
}

// Derived is the name of a Config document that the provider wrote. A plan shows no entry for it.
const Derived = "terraform-provider-carvel"

// IsConfigMap reports whether an object is deployed and configures kapp too.
func IsConfigMap(obj object.Object) bool { return obj.Labels().Has("kapp.k14s.io/config") }

// New reads Config documents, and ConfigMaps that are labelled as holding one.
func New(documents []object.Object) (*Rules, error) {
	r := &Rules{Documents: documents}
	r.rebase = sync.OnceValue(r.rebaseMods)
	err := parallel.Safely(func() (err error) {
		var resources []ctlres.Resource
		for _, document := range documents {
			resources = append(resources, document.Resource())
		}
		if _, r.own, err = ctlconf.NewConfFromResources(resources); err != nil {
			return err
		}
		r.exercise()
		return r.check()
	})
	// kapp refuses a malformed rule by a panic with a text, which tells of nothing but the Config.
	if panicked, ok := errors.AsType[*parallel.PanicError](err); ok {
		if refusal, ok := panicked.Cause().(string); ok {
			err = errors.New(refusal)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("reading kapp's Config: %w", err)
	}
	return r, nil
}

// exercise builds every matcher now. kapp panics on a bad one only when it is first used, which could
// be half way through an apply.
func (r *Rules) exercise() {
	r.own.RebaseMods()
	r.own.DiffAgainstExistingFieldExclusionMods()
	r.own.DiffAgainstLastAppliedFieldExclusionMods()
	r.own.OwnershipLabelMods()(nil)
	r.own.LabelScopingMods(true)(nil)
	for _, rule := range r.own.WaitRules() {
		rule.ResourceMatcher()
	}
	for _, rule := range r.own.DiffMaskRules() {
		Matcher(rule.ResourceMatchers)
	}
}

// Matcher returns a matcher for objects that any of the configured ones matches.
func Matcher(matchers []ctlconf.ResourceMatcher) ctlres.ResourceMatcher {
	return ctlres.AnyMatcher{Matchers: ctlconf.ResourceMatchers(matchers).AsResourceMatchers()}
}

func both[T any](r *Rules, get func(ctlconf.Conf) []T) []T {
	return slices.Concat(get(defaults()), get(r.own))
}

// Own returns the app's rules without the defaults.
func (r *Rules) Own() ctlconf.Conf { return r.own }

// Defaults returns kapp's default rules.
func Defaults() ctlconf.Conf { return defaults() }
