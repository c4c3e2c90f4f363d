package rules

import (
	"context"
	"slices"

	ctlconf "carvel.dev/kapp/pkg/kapp/config"
	ctldiff "carvel.dev/kapp/pkg/kapp/diff"
	ctlres "carvel.dev/kapp/pkg/kapp/resources"
	"carvel.dev/kapp/pkg/kapp/yttresmod"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/starlock"
)

// Rebase returns the rules that carry fields of a live object into its update.
func (r *Rules) Rebase(ctx context.Context) []ctlres.ResourceModWithMultiple {
	mods := slices.Clone(r.rebase())
	defaultOverlay := true
	for i, mod := range mods {
		if overlay, ok := mod.(yttresmod.OverlayContractV1Mod); ok {
			mods[i] = lockedOverlay{OverlayContractV1Mod: overlay, ctx: ctx, forServiceAccounts: defaultOverlay}
			defaultOverlay = false
		}
	}
	return mods
}

// lockedOverlay runs a ytt rebase rule under the process's Starlark lock.
type lockedOverlay struct {
	yttresmod.OverlayContractV1Mod
	ctx context.Context
	// forServiceAccounts marks kapp's one default overlay, which only carries over references to secrets.
	forServiceAccounts bool
}

func (o lockedOverlay) ApplyFromMultiple(res ctlres.Resource, sources map[ctlres.FieldCopyModSource]ctlres.Resource) error {
	live := object.Object(sources[ctlres.FieldCopyModSourceExisting].UnstructuredObject())
	if o.forServiceAccounts && !live.Has("secrets") && !live.Has("imagePullSecrets") {
		return nil
	}
	release, err := starlock.Acquire(o.ctx)
	if err != nil {
		return err
	}
	defer release()
	return o.OverlayContractV1Mod.ApplyFromMultiple(res, sources)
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
