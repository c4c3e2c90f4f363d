package apply

import (
	"context"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// prepareReplacement returns the object to make in place of another, unless it could not be made, or deleting the
// other would lose something.
func (r *run) prepareReplacement(ctx context.Context, c plan.Change) (body object.Object, held plan.Holdings, err error) {
	if held, err = r.holdings(ctx, c); err != nil {
		return nil, held, err
	}
	if err := r.MayReplace(c, held); err != nil {
		return nil, held, err
	}
	if body, err = r.Replacement(ctx, c); err != nil {
		return nil, held, err
	}
	_, err = r.conn.Create(ctx, c.Ref.Type, body, r.dryRun(c))
	// The old object may be all that takes up the name, a port or a quota.
	if cluster.IsConflict(err) || cluster.Says(err, "already allocated", quotaRefusal, "does not support dry run") {
		err = nil
	}
	return body, held, err
}

// replace deletes an object and makes it anew.
func (r *run) replace(ctx context.Context, st *step) error {
	body, held, err := r.prepareReplacement(ctx, st.Change)
	if err != nil {
		return err
	}
	return r.remake(ctx, st, held, body)
}

func (r *run) remake(ctx context.Context, st *step, held plan.Holdings, body object.Object) error {
	keepDependents := plan.KeepsDependents(st.Change)
	if !keepDependents {
		if err := r.disownClaims(ctx, st, held); err != nil {
			return err
		}
	}
	st.begin("replacing")
	lingering, err := r.delete(ctx, st, keepDependents)
	if err == nil {
		err = r.awaitGone(ctx, st, lingering)
	}
	if err != nil {
		return err
	}
	st.Live = nil
	return r.send(ctx, st, plan.Create, body)
}
