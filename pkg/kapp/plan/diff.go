package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/textdiff"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Diff returns the changes that write something, as the diff file shows them.
func (cs *ChangeSet) Diff(ctx context.Context) ([]textdiff.Change, error) {
	changes := cs.patchDiffs()
	for _, c := range slices.DeleteFunc(slices.Concat(cs.Upserts, cs.Removals), Change.IsPatch) {
		switch c.Op {
		case Create:
			changes = append(changes, textdiff.Change{Op: "create", After: c.Manifest})
		case Delete, Release:
			changes = append(changes, textdiff.Change{Op: "delete", Before: asDeployed(c.Live, nil)})
		case Update:
			drifted, err := cs.drifted(ctx, c)
			if err != nil {
				return nil, &ObjectError{Change: c, Err: err}
			}
			after := c.Manifest
			if c.Entry.Role == ledger.Guest {
				after = c.Item.Manifest
			}
			change := textdiff.Change{Op: "update", Before: asDeployed(c.Live, drifted), After: after.Content().Copy()}
			for _, path := range cs.ignored(c) {
				path.CopyFrom(change.After, change.Before)
			}
			changes = append(changes, change)
		case Skip, Keep, Await:
		}
	}
	return changes, nil
}

// asDeployed returns the manifest last deployed with the drift applied to it, so that the diff shows no
// defaults and no fields of other writers. Without that manifest it returns the live object.
func asDeployed(live object.Object, drifted []fieldpath.Path) object.Object {
	deployed, content := live.LastDeployed(), live.Content()
	if deployed == nil {
		return content
	}
	deployed = deployed.Content()
	for _, path := range drifted {
		path.CopyFrom(deployed, content)
	}
	return deployed
}

// Summary words the changes as kapp's history does.
func Summary(changes []Change) string {
	counts := map[Op]int{}
	for _, c := range changes {
		counts[c.Op]++
	}
	return fmt.Sprintf("update: Op: %d create, %d delete, %d update, %d noop, %d exists",
		counts[Create], counts[Delete]+counts[Release], counts[Update], counts[Keep], counts[Await])
}
