package provider

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-cty/cty"
	ctymsgpack "github.com/hashicorp/go-cty/cty/msgpack"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// destroyServer plans the destroy of an app, which the SDK has no hook for. Terraform does not plan a destroy
// again, and may apply it before it has told the provider of any other resource. So what the destroy is to leave
// for other apps travels in the plan's private state.
type destroyServer struct {
	tfprotov5.ProviderServer
	provider *schema.Provider
	others   *activity
}

func (s destroyServer) ReadResource(ctx context.Context, req *tfprotov5.ReadResourceRequest) (*tfprotov5.ReadResourceResponse, error) {
	defer s.others.begin()()
	return s.ProviderServer.ReadResource(ctx, req)
}

func (s destroyServer) ReadDataSource(ctx context.Context, req *tfprotov5.ReadDataSourceRequest) (*tfprotov5.ReadDataSourceResponse, error) {
	defer s.others.begin()()
	return s.ProviderServer.ReadDataSource(ctx, req)
}

func (s destroyServer) PlanResourceChange(ctx context.Context, req *tfprotov5.PlanResourceChangeRequest) (*tfprotov5.PlanResourceChangeResponse, error) {
	destroying, err := req.ProposedNewState.IsNull()
	if err != nil {
		return nil, err
	}
	if !destroying {
		defer s.others.begin()()
	}
	if !destroying || req.TypeName != kappType {
		return s.ProviderServer.PlanResourceChange(ctx, req)
	}
	ctx, e, err := openExchange(ctx, req.PriorPrivate)
	if err != nil {
		return nil, err
	}
	state, err := ctymsgpack.Unmarshal(req.PriorState.MsgPack, s.provider.ResourcesMap[kappType].CoreConfigSchema().ImpliedType())
	if err != nil {
		return nil, err
	}
	s.others.awaitLull(ctx)
	resp := &tfprotov5.PlanResourceChangeResponse{PlannedState: req.ProposedNewState}
	if err := configOf(s.provider.Meta()).planDestroy(ctx, e, state); err != nil {
		resp.Diagnostics = []*tfprotov5.Diagnostic{{Severity: tfprotov5.DiagnosticSeverityError, Summary: "Cannot plan the destroy", Detail: err.Error() + "."}}
	}
	resp.Diagnostics = append(resp.Diagnostics, e.warnings...)
	resp.PlannedPrivate, err = e.plannedPrivate()
	return resp, err
}

func (p *providerConfig) planDestroy(ctx context.Context, e *exchange, state cty.Value) error {
	prior, err := e.ledger()
	if err != nil || prior == nil {
		return err
	}
	config, err := readKappConfig(state, cty.NullVal(cty.DynamicPseudoType))
	if err != nil {
		return err
	}
	_, _ = p.connect(config, false) // A plan needs no cluster.
	if p.run.hasCreated(config) {
		// Under create_before_destroy, Terraform plans the old resource's destroy again once the new one has the app.
		return nil
	}
	listed := block{state}.textMap("objects")
	p.run.wants.settle(ctx)
	e.Heirs, err = p.run.wants.end(ending{appKey: config.place(), objects: ownedIn(prior, listed), consents: config.spec.ForceDestroy})
	e.warnOfHeirs(config)
	return err
}

// ownedIn returns the objects that a destroy would delete, by the names that manifests give them.
func ownedIn(l *ledger.Ledger, listed map[string]string) (ids []object.ID) {
	for _, entry := range l.InCluster() {
		if _, exists := listed[entry.Key]; exists && entry.Role == ledger.Owned {
			id := entry.Ref.ID()
			id.Name = cmp.Or(entry.BaseName, id.Name)
			ids = append(ids, id)
		}
	}
	return ids
}

// bequest goes from a plan to the destroy that it leads to, and never into state.
type bequest struct {
	Heirs []heir `json:"carvel_heirs,omitempty"`
	// Replacing is set by the plan of a create without force_destroy. Terraform passes that to a destroy only in a replacement.
	Replacing bool `json:"carvel_replacing,omitempty"`
	// Tainted holds a ledger under the name of the app that a create names, which may not be the one to destroy.
	// Terraform gives the ledger of a tainted resource only to its refresh.
	Tainted map[string][]byte `json:"carvel_tainted,omitempty"`
}

// restrain keeps a destroy from deleting what its plan has left for others.
func (b bequest) restrain(spec *plan.Spec) {
	spec.Replacing = b.Replacing
	// A Namespace or a CRD would otherwise go with all that it holds.
	spec.ForceDestroy = spec.ForceDestroy && !b.Replacing && len(b.Heirs) == 0
}

func (e *exchange) warnOfHeirs(c *kappConfig) {
	var lines []string
	for _, h := range e.Heirs {
		lines = append(lines, h.Object.Key(c.app.Namespace)+", for the app "+h.App)
	}
	if slices.Sort(lines); len(lines) > 0 {
		e.warn("Will be left in place (app "+c.title+")", "The destroy leaves these to be taken over:"+bullets(lines))
	}
}

// lull is how long Terraform must have asked nothing else before a destroy is planned. It lets the plans of takers
// come first. Safety does not rest on it: a taker that comes later is refused.
const lull = 300 * time.Millisecond

// activity follows the calls that can come before an app's plan. `terraform destroy` makes none.
type activity struct {
	mu      sync.Mutex
	running int
	ended   time.Time
}

func (a *activity) begin() (end func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.running++
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.running, a.ended = a.running-1, time.Now()
	}
}

func (a *activity) untilLull() time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.running > 0 {
		return lull
	}
	return time.Until(a.ended.Add(lull))
}

func (a *activity) awaitLull(ctx context.Context) {
	for wait := a.untilLull(); wait > 0; wait = a.untilLull() {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}
