package provider

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/render"
)

// keepDataThroughReplacement has the destroy of a replaced resource leave its data for the create.
func (p *kappPlan) keepDataThroughReplacement(replaced *ledger.Ledger) error {
	if p.config.spec.ForceDestroy {
		return nil
	}
	p.replacing = true
	stateful := false
	for _, entry := range replaced.InCluster() {
		if entry.Role != ledger.Owned {
			continue
		}
		stateful = stateful || plan.IsStateful(entry.Ref.GroupKind())
		if plan.HoldsData(entry.Ref.GroupKind()) {
			p.heirs = append(p.heirs, heir{Object: entry.Ref.ID(), App: p.config.app.String()})
		}
	}
	if !stateful {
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
