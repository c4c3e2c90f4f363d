package apply

import (
	"context"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ready"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// disownClaims frees a StatefulSet's claims from it, so that they outlive its deletion. Its policy is changed first,
// or its controller would take them back. A run that dies in between loses nothing, and the next carries on.
func (r *run) disownClaims(ctx context.Context, st *step, held plan.Holdings) error {
	if retaining := r.Retaining(st.Change); retaining != nil {
		stored, err := r.conn.Update(ctx, st.Ref.Type, retaining, cluster.WriteOptions{})
		r.journal.note(st.Change, plan.Update, stored, err, st.retried.Load())
		if err != nil {
			return err
		}
		st.Live = stored
		if err := r.awaitLive(ctx, st, func(live object.Object) (string, error) { return ready.Observed(live).Reason, nil }); err != nil {
			return err
		}
		if held, err = r.holdings(ctx, st.Change); err != nil {
			return err
		}
	}
	if st.Ref.GroupKind() != object.StatefulSet {
		return nil
	}
	return parallel.Each(ctx, plan.DependentClaims(st.Change, held), func(ctx context.Context, listed object.Object) error {
		claim, err := r.conn.Get(ctx, object.Claims.Ref(listed.Namespace(), listed.Name()), cluster.Whole)
		if claim == nil {
			return err
		}
		delete(claim.Map("metadata"), "ownerReferences")
		_, err = r.conn.Update(ctx, object.Claims, claim, cluster.WriteOptions{})
		return err
	})
}
