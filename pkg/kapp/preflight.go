package kapp

import (
	"context"
	"fmt"

	cmdcore "carvel.dev/kapp/pkg/kapp/cmd/core"
	"carvel.dev/kapp/pkg/kapp/crdupgradesafety"
	ctldiff "carvel.dev/kapp/pkg/kapp/diff"
	ctldgraph "carvel.dev/kapp/pkg/kapp/diffgraph"
	"carvel.dev/kapp/pkg/kapp/logger"
	ctlres "carvel.dev/kapp/pkg/kapp/resources"
	"k8s.io/client-go/dynamic"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// checkCRDUpgrades runs kapp's CRDUpgradeSafety check, if --preflight or a Config asks for it.
func (d *deployment) checkCRDUpgrades(ctx context.Context) error {
	flags := d.req.Bundle.Flags
	enabled := flags.CRDUpgradeSafety
	for _, rule := range d.rules.Own().PreflightRules() {
		switch {
		case flags.Given("preflight"):
		case rule.Name == "CRDUpgradeSafety":
			enabled = true
		default:
			return refusef("the preflight rule %s is not supported; CRDUpgradeSafety is", rule.Name)
		}
	}
	var upgrades []ctldgraph.ActualChange
	for _, st := range d.upserts {
		if enabled && st.op == ctldiff.ChangeOpUpdate && st.ref.GroupKind() == object.CRD {
			upgrades = append(upgrades, upgrade{st.manifest})
		}
	}
	if len(upgrades) == 0 {
		return nil
	}
	graph, err := ctldgraph.NewChangeGraph(upgrades, nil, nil, logger.NewNoopLogger())
	if err != nil {
		return err
	}
	if err := crdupgradesafety.NewPreflight(dynamicOnly{client: d.client}, true).Run(ctx, graph); err != nil {
		return fmt.Errorf("nothing was changed, because the preflight check failed: %w", err)
	}
	return nil
}

type upgrade struct{ crd object.Object }

func (u upgrade) Resource() ctlres.Resource  { return u.crd.Resource() }
func (upgrade) Op() ctldgraph.ActualChangeOp { return ctldgraph.ActualChangeOpUpsert }

// dynamicOnly is as much of kapp's factory as the check uses.
type dynamicOnly struct {
	cmdcore.DepsFactory
	client *Client
}

func (f dynamicOnly) DynamicClient(cmdcore.DynamicClientOpts) (dynamic.Interface, error) {
	return dynamic.NewForConfig(f.client.config)
}
