package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// yttServer shows the SDK only empty outputs of the carvel_ytt resource. The SDK needs none of them, as only
// arguments decide a plan, and it would flatten and copy each several times in every call.
type yttServer struct{ tfprotov5.ProviderServer }

func (s yttServer) ReadResource(ctx context.Context, req *tfprotov5.ReadResourceRequest) (*tfprotov5.ReadResourceResponse, error) {
	if req.TypeName != yttType {
		return s.ProviderServer.ReadResource(ctx, req)
	}
	inner := *req
	prior, err := withholdOutputs(&inner.CurrentState)
	if err != nil {
		return nil, err
	}
	ctx, fresh := collectOutputs(ctx)
	resp, err := s.ProviderServer.ReadResource(ctx, &inner)
	if err == nil {
		resp.NewState, err = restoreOutputs(resp.NewState, prior, fresh)
	}
	return resp, err
}

func (s yttServer) PlanResourceChange(ctx context.Context, req *tfprotov5.PlanResourceChangeRequest) (*tfprotov5.PlanResourceChangeResponse, error) {
	if req.TypeName != yttType {
		return s.ProviderServer.PlanResourceChange(ctx, req)
	}
	inner := *req
	prior, err := withholdOutputs(&inner.PriorState, &inner.ProposedNewState)
	if err != nil {
		return nil, err
	}
	resp, err := s.ProviderServer.PlanResourceChange(ctx, &inner)
	if err == nil {
		resp.PlannedState, err = restoreOutputs(resp.PlannedState, prior, nil)
	}
	return resp, err
}

func (s yttServer) ApplyResourceChange(ctx context.Context, req *tfprotov5.ApplyResourceChangeRequest) (*tfprotov5.ApplyResourceChangeResponse, error) {
	if req.TypeName != yttType {
		return s.ProviderServer.ApplyResourceChange(ctx, req)
	}
	inner := *req
	prior, err := withholdOutputs(&inner.PriorState, &inner.PlannedState)
	if err != nil {
		return nil, err
	}
	ctx, fresh := collectOutputs(ctx)
	resp, err := s.ProviderServer.ApplyResourceChange(ctx, &inner)
	if err == nil {
		resp.NewState, err = restoreOutputs(resp.NewState, prior, fresh)
	}
	return resp, err
}

// withholdOutputs empties the outputs that have a value in the states, and returns them.
// Terraform copies a planned value from the prior state, so the states agree on each.
func withholdOutputs(states ...**tfprotov5.DynamicValue) (bulk, error) {
	withheld := bulk{}
	for _, state := range states {
		encoded, err := encodedAttributes(*state)
		if err != nil {
			return nil, err
		}
		emptied := bulk{}
		for name, empty := range largeInState[yttType] {
			if value := encoded[name]; len(value) > 0 && !isUnknown(value) {
				withheld[name], emptied[name] = value, empty
			}
		}
		if *state, err = emptied.into(*state); err != nil {
			return nil, err
		}
	}
	return withheld, nil
}

// restoreOutputs gives the SDK's answer the outputs of a fresh render. Without one, it puts back
// the prior outputs, except where the SDK has planned an unknown value.
func restoreOutputs(state *tfprotov5.DynamicValue, prior, fresh bulk) (*tfprotov5.DynamicValue, error) {
	encoded, err := encodedAttributes(state)
	if err != nil {
		return nil, err
	}
	outputs := maps.Clone(prior)
	maps.DeleteFunc(outputs, func(name string, _ any) bool { return isUnknown(encoded[name]) })
	maps.Copy(outputs, fresh)
	return outputs.into(state)
}

// isUnknown rests on Terraform's wire format, in which an extension type is an unknown value.
func isUnknown(value msgpack.RawMessage) bool { return len(value) > 0 && msgpcode.IsExt(value[0]) }
