package plan

import (
	"cmp"
	"context"
	"errors"

	safety "carvel.dev/kapp/pkg/kapp/crdupgradesafety"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// upgradeSafety has the checks of kapp's CRDUpgradeSafety, whose own entry point reads the cluster.
var upgradeSafety = safety.Validator{Validations: []safety.Validation{
	safety.NewValidationFunc("NoScopeChange", safety.NoScopeChange),
	safety.NewValidationFunc("NoStoredVersionRemoved", safety.NoStoredVersionRemoved),
	safety.NewValidationFunc("NoExistingFieldRemoved", safety.NoExistingFieldRemoved),
	&safety.ChangeValidator{Validations: []safety.ChangeValidation{
		safety.EnumChangeValidation, safety.RequiredFieldChangeValidation, safety.DefaultValueChangeValidation,
		safety.MinimumChangeValidation, safety.MinimumItemsChangeValidation, safety.MinimumLengthChangeValidation, safety.MinimumPropertiesChangeValidation,
		safety.MaximumChangeValidation, safety.MaximumItemsChangeValidation, safety.MaximumLengthChangeValidation, safety.MaximumPropertiesChangeValidation,
	}},
}}

// checkCRDUpgrades refuses an unsafe upgrade, if --preflight or a Config asks for that.
func (cs *ChangeSet) checkCRDUpgrades(context.Context) error {
	for _, c := range cs.Upserts {
		if !cs.Bundle.Options.CRDUpgradeSafety || c.Op != Update || c.IsPatch() || c.Ref.GroupKind() != object.CRD {
			continue
		}
		var before, after apiextensions.CustomResourceDefinition
		err := errors.Join(c.Live.Resource().AsUncheckedTypedObj(&before), c.Manifest.Resource().AsUncheckedTypedObj(&after))
		if err = cmp.Or(err, upgradeSafety.Validate(before, after)); err != nil {
			return refusef("Nothing was changed, because the preflight check failed: %v", err)
		}
	}
	return nil
}
