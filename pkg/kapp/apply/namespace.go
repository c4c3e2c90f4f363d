package apply

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// provideNamespaces makes the namespaces that must exist before the record can be written.
func (d *deployment) provideNamespaces(ctx context.Context) error {
	if d.Record != nil && d.Record.Stored() && !d.Moves {
		return nil
	}
	for _, name := range slices.Compact([]string{d.RecordNamespace(), d.App.Namespace}) {
		ref := object.Namespaces.Ref("", name)
		i := slices.IndexFunc(d.upserts, func(st *step) bool { return st.Ref.ID() == ref.ID() && st.Op == plan.Create })
		var err error
		switch {
		case i >= 0 && d.Record != nil && !d.Record.Stored():
			err = d.createOwnNamespace(ctx, d.upserts[i])
		case i < 0 && d.CreateNamespace:
			err = d.createBareNamespace(ctx, ref)
		}
		if err != nil {
			return fmt.Errorf("creating %s: %w", ref, err)
		}
	}
	return nil
}

// createOwnNamespace marks the namespace by the app's name, not its label: should the run die before the
// record holds that label, the next run still knows the namespace for its own.
func (r *run) createOwnNamespace(ctx context.Context, st *step) error {
	if err := r.awaitGone(ctx, st, st.Live); err != nil {
		return err
	}
	namespace, _ := st.Item.Placed(false)
	namespace.Ensure("metadata", "annotations")[object.LeftBy] = r.App.String()
	err := r.send(ctx, st, plan.Create, namespace)
	switch {
	case cluster.IsConflict(err):
		err = r.lookAgain(ctx, st)
	case err == nil:
		st.Change, err = r.Reconsider(ctx, st.Change, st.Live)
	}
	st.awaiting = ""
	return err
}

func (r *run) createBareNamespace(ctx context.Context, ref object.Ref) error {
	// A user who may not see namespaces may still have been given this one.
	if existing, err := r.conn.Get(ctx, ref, cluster.MetadataOnly); existing != nil || apierrors.IsForbidden(err) {
		return nil
	}
	r.report.Doing(plan.Change{Key: ref.String()}, "creating")
	namespace := object.Object{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": ref.Name}}
	if _, err := r.conn.Create(ctx, object.Namespaces, namespace, cluster.WriteOptions{Manager: object.GuestFieldManager}); !cluster.IsConflict(err) {
		return err
	}
	return nil
}

func explainMissingNamespace(err error) error {
	switch {
	case cluster.IsNotFound(err):
		return fmt.Errorf("%w. Set create_namespace = true, or add the Namespace to the manifests", err)
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return fmt.Errorf("%w. Apply again once it is gone", err)
	}
	return err
}
