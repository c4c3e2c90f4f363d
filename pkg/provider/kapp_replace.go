package provider

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/go-cty/cty"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/render"
)

// planSuccession prepares the destroy that comes before a create if that is a replacement, which Terraform does not say.
func (p *kappPlan) planSuccession(replaced *ledger.Ledger) (err error) {
	p.Replacing = !p.config.spec.ForceDestroy
	if replaced == nil && p.refreshed.ledger != nil {
		p.Tainted = map[string][]byte{p.config.app.String(): p.refreshed.ledger}
		replaced, err = ledger.Decode(p.refreshed.ledger)
		p.warn("App "+p.config.title+" is in this state already",
			"If its resource is tainted, the app is destroyed and then created again. If the resource has a new address, add a moved block.")
	}
	if replaced == nil {
		return err
	}
	return p.checkReplacement(replaced)
}

// taintedLedger is for a destroy that Terraform gave no ledger. Without one it cannot tell whether the app in the
// cluster is this resource's, so only a v0.11 state, which no refresh has given `objects`, goes on without.
func (b bequest) taintedLedger(app record.App, state cty.Value) (*ledger.Ledger, error) {
	objects := block{state}.textMap("objects")
	switch stored := b.Tainted[app.String()]; {
	case stored != nil:
		return ledger.Decode(stored)
	case state.GetAttr("objects").IsNull(), len(objects) == 1 && objects[plan.AppKey] == markUnknownCluster:
		return nil, nil
	}
	return nil, errors.New("nothing was deleted, because what a tainted resource owns is known only from a refresh of the same app " +
		"on the same cluster; run terraform untaint and apply, then use -replace if it is still needed")
}

// checkReplacement checks the succession of a replaced resource whose destroy will leave data.
func (p *kappPlan) checkReplacement(replaced *ledger.Ledger) error {
	stateful := slices.ContainsFunc(replaced.InCluster(), func(entry *ledger.Entry) bool {
		return entry.Role == ledger.Owned && plan.IsStateful(entry.Ref.GroupKind())
	})
	if !stateful || p.config.spec.ForceDestroy {
		return nil
	}
	memory, err := render.Remembered(replaced)
	return cmp.Or(err, p.config.checkSuccession(replaced.Record, memory.Releases))
}

// checkSuccession refuses a replacement whose create, which has no state, would not find the data that stays.
func (c *kappConfig) checkSuccession(before ledger.Record, releases []render.Deployed) error {
	sameName := slices.Contains(record.Names(c.app.Name), before.Name) && before.Namespace == cmp.Or(c.deploy.RecordNamespace, c.app.Namespace)
	if before.Name != "" && !sameName {
		return errors.New("an app with data cannot be renamed and replaced in one apply; apply the rename first")
	}
	for _, deployed := range releases {
		named := slices.ContainsFunc(c.sources.Releases, func(r render.Release) bool { return r.Name == deployed.Name })
		if deployed.DefaultName && !named && slices.ContainsFunc(c.sources.Releases, func(r render.Release) bool { return r.DefaultName }) {
			return fmt.Errorf("the release %s has the app's earlier name, and a replacement would install another with empty claims; "+
				"set name = %[1]q in its helm block", deployed.Name)
		}
	}
	return nil
}
