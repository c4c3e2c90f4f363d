package provider

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hashicorp/go-cty/cty"
	ctymsgpack "github.com/hashicorp/go-cty/cty/msgpack"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
)

// kappServer gives carvel_kapp what the SDK has no API for: private state, and warnings in a plan.
type kappServer struct {
	*schema.GRPCProviderServer
}

// exchange is what one call passes between the server and the resource's functions, in the context.
type exchange struct {
	// stored is the encoded ledger in private state, or nil.
	stored []byte
	bequest
	// warnings are a plan's.
	warnings []*tfprotov5.Diagnostic
	// overrides are planned values that the SDK has no way to set: a new id, and new timeouts.
	// In a refresh or a failed apply, they are values for state.
	overrides map[string]cty.Value
}

type exchangeKey struct{}

func exchangeIn(ctx context.Context) *exchange {
	return ctx.Value(exchangeKey{}).(*exchange)
}

func (e *exchange) ledger() (*ledger.Ledger, error) {
	if e.stored == nil {
		return nil, nil
	}
	return ledger.Decode(e.stored)
}

func (e *exchange) warn(summary, detail string) {
	e.warnings = append(e.warnings, &tfprotov5.Diagnostic{Severity: tfprotov5.DiagnosticSeverityWarning, Summary: summary, Detail: detail})
}

// privateState is the SDK's JSON object, with keys of ours. The SDK's own keys are not kept:
// it stores only timeouts there, and the resource reads those from its arguments.
type privateState struct {
	Ledger []byte `json:"carvel_ledger,omitempty"`
	bequest
}

func openExchange(ctx context.Context, private []byte) (context.Context, *exchange, error) {
	var state privateState
	if len(private) > 0 {
		if err := json.Unmarshal(private, &state); err != nil {
			return nil, nil, err
		}
	}
	e := &exchange{stored: state.Ledger, bequest: state.bequest, overrides: map[string]cty.Value{}}
	return context.WithValue(ctx, exchangeKey{}, e), e, nil
}

func (e *exchange) private() ([]byte, error) { return json.Marshal(privateState{Ledger: e.stored}) }

func (e *exchange) plannedPrivate() ([]byte, error) {
	return json.Marshal(privateState{Ledger: e.stored, bequest: e.bequest})
}

func (s kappServer) ReadResource(ctx context.Context, req *tfprotov5.ReadResourceRequest) (*tfprotov5.ReadResourceResponse, error) {
	if req.TypeName != kappType {
		return s.GRPCProviderServer.ReadResource(ctx, req)
	}
	ctx, e, err := openExchange(ctx, req.Private)
	if err != nil {
		return nil, err
	}
	inner := *req
	inner.Private = nil
	resp, err := s.GRPCProviderServer.ReadResource(ctx, &inner)
	if err == nil {
		resp.NewState, err = overridden(resp.NewState, e.overrides)
	}
	if err == nil {
		resp.Private, err = e.private()
	}
	return resp, err
}

// destroyAdvice ends every error of a plan. Terraform begins a destroy with an ordinary plan, and does not tell a provider so.
const destroyAdvice = "If this stops a destroy, add -refresh=false, which does not read the manifests."

func (s kappServer) PlanResourceChange(ctx context.Context, req *tfprotov5.PlanResourceChangeRequest) (*tfprotov5.PlanResourceChangeResponse, error) {
	if req.TypeName != kappType {
		return s.GRPCProviderServer.PlanResourceChange(ctx, req)
	}
	ctx, e, err := openExchange(ctx, req.PriorPrivate)
	if err != nil {
		return nil, err
	}
	inner := *req
	inner.PriorPrivate = nil
	resp, err := s.GRPCProviderServer.PlanResourceChange(ctx, &inner)
	if err != nil {
		return nil, err
	}
	for _, d := range resp.Diagnostics {
		if d.Severity == tfprotov5.DiagnosticSeverityError {
			d.Detail = strings.TrimSpace(d.Detail + "\n\n" + destroyAdvice)
		}
	}
	resp.Diagnostics = append(resp.Diagnostics, e.warnings...)
	if resp.PlannedPrivate, err = e.plannedPrivate(); err == nil && resp.PlannedState != nil {
		resp.PlannedState, err = overridden(resp.PlannedState, e.overrides)
	}
	return resp, err
}

func overridden(planned *tfprotov5.DynamicValue, overrides map[string]cty.Value) (*tfprotov5.DynamicValue, error) {
	attributes := bulk{}
	for name, value := range overrides {
		encoded, err := ctymsgpack.Marshal(value, value.Type())
		if err != nil {
			return nil, err
		}
		attributes[name] = msgpack.RawMessage(encoded)
	}
	return attributes.into(planned)
}

func (s kappServer) ApplyResourceChange(ctx context.Context, req *tfprotov5.ApplyResourceChangeRequest) (*tfprotov5.ApplyResourceChangeResponse, error) {
	if req.TypeName != kappType {
		return s.GRPCProviderServer.ApplyResourceChange(ctx, req)
	}
	ctx, e, err := openExchange(ctx, req.PlannedPrivate)
	if err != nil {
		return nil, err
	}
	inner := *req
	inner.PlannedPrivate = nil
	resp, err := s.GRPCProviderServer.ApplyResourceChange(ctx, &inner)
	if err != nil {
		return nil, err
	}
	// A failure leaves state exactly as it was. The SDK would save planned values, and the change would
	// not be planned again; a failed create that was saved would be tainted, and then destroyed.
	if slices.ContainsFunc(resp.Diagnostics, func(d *tfprotov5.Diagnostic) bool { return d.Severity == tfprotov5.DiagnosticSeverityError }) {
		if resp.NewState, err = afterFailure(req, e.overrides); err != nil {
			return nil, err
		}
	}
	resp.Private, err = e.private()
	return resp, err
}

// afterFailure is null for a destroy. Terraform then keeps its own copy of the resource, whose private state
// the plan of a tainted one may lack.
func afterFailure(req *tfprotov5.ApplyResourceChangeRequest, overrides map[string]cty.Value) (*tfprotov5.DynamicValue, error) {
	if destroying, err := req.PlannedState.IsNull(); destroying || err != nil {
		return req.PlannedState, err
	}
	return overridden(req.PriorState, overrides)
}
