package rules

import (
	"errors"
	"fmt"
	"slices"

	ctlres "carvel.dev/kapp/pkg/kapp/resources"
)

// check finds the faults on which kapp would panic only once a rule matches an object.
func (r *Rules) check() error {
	for i, rule := range r.own.WaitRules() {
		if rule.Ytt != nil && rule.Ytt.FuncContractV1 == nil {
			return fmt.Errorf("waitRules[%d].ytt needs funcContractV1", i)
		}
	}
	var parts ctlres.Path
	for _, mod := range slices.Concat(r.own.OwnershipLabelMods()(nil), r.own.LabelScopingMods(true)(nil)) {
		parts = append(parts, mod.Path...)
	}
	if slices.ContainsFunc(parts, func(part *ctlres.PathPart) bool { return part != nil && part.Regex != nil }) {
		return errors.New("the path of a label rule cannot hold a regex")
	}
	for _, mod := range slices.Concat(r.own.DiffAgainstExistingFieldExclusionMods(), r.own.DiffAgainstLastAppliedFieldExclusionMods()) {
		parts = append(parts, mod.Path...)
	}
	for _, mod := range r.own.RebaseMods() {
		switch mod := mod.(type) {
		case ctlres.FieldCopyMod:
			parts = append(parts, mod.Path...)
		case ctlres.FieldRemoveMod:
			parts = append(parts, mod.Path...)
		}
	}
	if slices.ContainsFunc(parts, selectsNothing) {
		return errors.New("each part of a rule's path must be a key, {index: N}, {allIndexes: true} or {regex: PATTERN}")
	}
	return nil
}

func selectsNothing(part *ctlres.PathPart) bool {
	if part == nil {
		return true
	}
	return part.ArrayIndex != nil && part.ArrayIndex.Index == nil && part.ArrayIndex.All == nil
}
