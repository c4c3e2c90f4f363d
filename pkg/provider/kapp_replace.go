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
