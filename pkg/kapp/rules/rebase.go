package rules

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	ctlconf "carvel.dev/kapp/pkg/kapp/config"
	ctldiff "carvel.dev/kapp/pkg/kapp/diff"
	ctlres "carvel.dev/kapp/pkg/kapp/resources"
	"carvel.dev/kapp/pkg/kapp/yttresmod"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Rebase returns the rules that carry fields of a live object into its update.
func (r *Rules) Rebase(ctx context.Context) []ctlres.ResourceModWithMultiple {
	mods := slices.Clone(r.rebase())
	for i, mod := range mods {
		if o, ok := mod.(overlay); ok {
			o.ctx = ctx
			mods[i] = o
		}
	}
	return mods
}

func (r *Rules) rebaseMods() []ctlres.ResourceModWithMultiple {
	mods := both(r, ctlconf.Conf.RebaseMods)
	names := r.overlayNames()
	first := true
	for i, mod := range mods {
		if contract, ok := mod.(yttresmod.OverlayContractV1Mod); ok {
			name := cmp.Or(names[contract.OverlayYAML], "a rebase rule")
			mods[i] = overlay{OverlayContractV1Mod: contract, rules: r, name: name, forServiceAccounts: first}
			first = false
		}
	}
	return mods
}

// overlayNames gives the place of each overlay by its text, as kapp does not tell which rule a mod is from.
func (r *Rules) overlayNames() map[string]string {
	names := map[string]string{}
	for _, document := range r.Documents {
		for i, rule := range document.Maps("rebaseRules") {
			names[rule.Text("ytt", "overlayContractV1", "overlay.yml")] = fmt.Sprintf("rebaseRules[%d]", i)
		}
	}
	return names
}

// overlay is a ytt rebase rule that runs within the limits on Starlark.
type overlay struct {
	yttresmod.OverlayContractV1Mod
	ctx   context.Context
	rules *Rules
	name  string
	// forServiceAccounts marks kapp's one default overlay, which only carries over references to secrets.
	forServiceAccounts bool
}

func (o overlay) ApplyFromMultiple(res ctlres.Resource, sources map[ctlres.FieldCopyModSource]ctlres.Resource) error {
	live := object.Object(sources[ctlres.FieldCopyModSourceExisting].UnstructuredObject())
	if o.forServiceAccounts && !live.Has("secrets") && !live.Has("imagePullSecrets") {
		return nil
	}
	// The rule gets copies, since it may outlast this call.
	rebased, copies := res.DeepCopy(), maps.Clone(sources)
	for name, source := range sources {
		if source != nil {
			copies[name] = source.DeepCopy()
		}
	}
	result, err := runRule(o.ctx, o.rules, o.name, func() (ctlres.Resource, error) {
		return rebased, o.OverlayContractV1Mod.ApplyFromMultiple(rebased, copies)
	})
	if err == nil {
		res.DeepCopyIntoFrom(result)
	}
	return err
}

// Differ returns kapp's own diffing. The checksum in an object's history has to come from it with no
// further rebase rule, or the kapp program would see a change.
func (r *Rules) Differ(ctx context.Context, last ...ctlres.ResourceModWithMultiple) ctldiff.ChangeFactory {
	return ctldiff.NewChangeFactory(append(r.Rebase(ctx), last...),
		both(r, ctlconf.Conf.DiffAgainstLastAppliedFieldExclusionMods),
		both(r, ctlconf.Conf.DiffAgainstExistingFieldExclusionMods),
		ctldiff.ChangeOpts{AllowAnchoredDiff: true})
}

// StripUnapplied removes, in place, the fields that kapp neither applies nor compares.
func (r *Rules) StripUnapplied(obj object.Object) error {
	delete(obj, "status")
	return strip(obj, r.own.DiffAgainstExistingFieldExclusionMods())
}

// StripUncompared removes, in place, the fields whose change in the cluster kapp does not count.
func (r *Rules) StripUncompared(obj object.Object) error {
	return strip(obj, slices.Concat(r.own.DiffAgainstExistingFieldExclusionMods(), r.own.DiffAgainstLastAppliedFieldExclusionMods()))
}

func strip(obj object.Object, mods []ctlres.FieldRemoveMod) error {
	for _, mod := range mods {
		if res := obj.Resource(); mod.IsResourceMatching(res) {
			if err := mod.Apply(res); err != nil {
				return err
			}
		}
	}
	return nil
}
