package plan

import (
	"context"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// target returns what an update of a change's object writes.
func (cs *ChangeSet) target(ctx context.Context, c Change) (object.Object, error) {
	in := merge.Input{Manifest: c.Manifest, Live: c.Live, Rebase: cs.Rules.Rebase(ctx), Ignored: c.Item.Ignored}
	if in.Guest = c.Entry.Role == ledger.Guest; in.Guest {
		in.Manifest, _ = c.Item.Placed(c.Ref.Namespaced)
	}
	if c.sameObject() && !c.Before.Manifest.IsZero() {
		in.Previous = cs.prior.Restore(c.Before.Manifest, ledger.View(c.Live), ledger.View(c.Item.Manifest))
	} else if deployed := c.Live.LastDeployed(); deployed != nil && !in.Guest {
		in.Previous = deployed.Content()
	}
	return merge.Target(in)
}
