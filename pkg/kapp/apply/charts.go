package apply

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// storeVault labels the Secret with a key of its own, as the app's label would have it pruned.
func (r *run) storeVault(ctx context.Context) error {
	if r.Charts.Vault == nil {
		return nil
	}
	secret := r.Charts.Vault.Copy()
	secret.Ensure("metadata", "labels")[object.KeptFor] = r.Record.Label().Value
	likely, otherwise := r.conn.Update, r.conn.Create
	if r.New {
		likely, otherwise = otherwise, likely
	}
	_, err := likely(ctx, object.Secrets, secret, cluster.WriteOptions{})
	if cluster.IsNotFound(err) || cluster.IsConflict(err) {
		_, err = otherwise(ctx, object.Secrets, secret, cluster.WriteOptions{})
	}
	if err != nil {
		return fmt.Errorf("storing what the charts made up in %s: %w", secret.ID(), err)
	}
	return nil
}

func (r *run) deleteObsolete(ctx context.Context) error {
	for _, id := range r.Charts.Left {
		r.report.Warn("Objects of the Helm release that the app does not have were left in place", plan.Change{Key: r.Key(id)}, "")
	}
	return parallel.Each(ctx, r.Charts.Obsolete, func(ctx context.Context, ref object.Ref) error {
		live, err := r.conn.Get(ctx, ref, cluster.MetadataOnly)
		if apierrors.IsForbidden(err) {
			return nil // A user who may not read it did not write it.
		}
		if live != nil {
			_, err = r.conn.Delete(ctx, ref, cluster.DeleteOptions{UID: live.UID()})
		}
		if err != nil {
			return fmt.Errorf("deleting %s: %w", ref, err)
		}
		return nil
	})
}
