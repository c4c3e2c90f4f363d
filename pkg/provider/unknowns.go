package provider

import (
	"context"

	"github.com/hashicorp/go-cty/cty"
	ctymsgpack "github.com/hashicorp/go-cty/cty/msgpack"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

// unknownsServer plans a list or a map that is not wholly known as it was configured. The SDK hides the known
// elements too, and in an update it plans no change to one that was empty, so that Terraform refuses the apply.
type unknownsServer struct {
	tfprotov5.ProviderServer
	provider *schema.Provider
}

func (s unknownsServer) PlanResourceChange(ctx context.Context, req *tfprotov5.PlanResourceChangeRequest) (*tfprotov5.PlanResourceChangeResponse, error) {
	resp, err := s.ProviderServer.PlanResourceChange(ctx, req)
	if err != nil || resp.PlannedState == nil {
		return resp, err
	}
	proposed, err := encodedAttributes(req.ProposedNewState)
	if err != nil {
		return nil, err
	}
	planned, err := encodedAttributes(resp.PlannedState)
	if err != nil {
		return nil, err
	}
	overrides := map[string]cty.Value{}
	for name, valueType := range s.provider.ResourcesMap[req.TypeName].CoreConfigSchema().ImpliedType().AttributeTypes() {
		if _, large := largeInState[req.TypeName][name]; large || valueType.IsPrimitiveType() || len(proposed[name]) == 0 {
			continue
		}
		configured, err := ctymsgpack.Unmarshal(proposed[name], valueType)
		if err != nil {
			return nil, err
		}
		if configured.IsWhollyKnown() {
			continue
		}
		value := cty.NullVal(valueType)
		if len(planned[name]) > 0 {
			if value, err = ctymsgpack.Unmarshal(planned[name], valueType); err != nil {
				return nil, err
			}
		}
		if overrides[name], err = withUnknowns(value, configured); err != nil {
			return nil, err
		}
	}
	resp.PlannedState, err = overridden(resp.PlannedState, overrides)
	return resp, err
}

// withUnknowns takes no known block from the configuration, as the SDK has added defaults to it and removed write-only values.
func withUnknowns(planned, configured cty.Value) (cty.Value, error) {
	return cty.Transform(planned, func(path cty.Path, value cty.Value) (cty.Value, error) {
		if given, err := path.Apply(configured); err == nil && lostBySDK(given) {
			return given, nil
		}
		return value, nil
	})
}

func lostBySDK(value cty.Value) bool {
	if !value.Type().IsCollectionType() || value.IsWhollyKnown() {
		return false
	}
	return !value.IsKnown() || value.Type().ElementType().IsPrimitiveType()
}
