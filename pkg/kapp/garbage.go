package kapp

import (
	"context"
	"fmt"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// awaitGarbage waits for the garbage collector to delete what the deleted objects had made, such as pods,
// and warns of labelled objects that nothing will delete.
func (d *deletion) awaitGarbage(ctx context.Context, removal *removal, made []object.Object) error {
	gone := map[string]bool{}
	goneByID := map[object.ID]bool{}
	for _, st := range removal.targets {
		if st.deleted {
			gone[st.live.UID()], goneByID[st.ref.ID()] = true, true
		}
	}
	isGarbage := func(obj object.Object) bool {
		// The endpoints controller sets no owner.
		return obj.OwnedOnlyBy(gone) ||
			obj.GroupKind() == object.Endpoints && goneByID[object.ID{GroupKind: object.Service, Namespace: obj.Namespace(), Name: obj.Name()}]
	}
	for more := true; more; {
		more = false
		for _, obj := range made {
			if !gone[obj.UID()] && isGarbage(obj) {
				gone[obj.UID()], more = true, true
			}
		}
	}
	for _, obj := range made {
		if !gone[obj.UID()] && len(obj.Owners()) == 0 && !obj.Terminating() && obj.GroupKind() != object.Endpoints &&
			!goneByID[object.Namespaces.Ref("", obj.Namespace()).ID()] {
			d.warn("Objects that the app's controllers made were left in place", "%s", d.key(obj.ID()))
		}
	}
	if !d.flags.ApplyFlags.Wait || !d.flags.ApplyFlags.WaitIgnored {
		return nil
	}

	ctx, cancel := d.limit(ctx, "wait-timeout", d.flags.ApplyFlags.WaitingChangesOpts.Timeout)
	defer cancel()
	pending := func(obj object.Object) bool { return isGarbage(obj) && !removal.doomed[obj.UID()] && d.waits(obj) }
	left, err := parallel.Collect(ctx, d.swept, func(ctx context.Context, result cluster.Result) ([]object.Object, error) {
		return d.conn.UntilNone(ctx, result.Query, result.List, pending)
	})
	var lines []string
	for _, obj := range left {
		lines = append(lines, d.key(obj.ID())+": "+waitingForDeletion(obj))
	}
	if len(lines) > 0 {
		return fmt.Errorf("%w\n\nNot finished:%s", err, bullets(lines))
	}
	return err
}
