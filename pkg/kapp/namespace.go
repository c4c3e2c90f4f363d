package kapp

import (
	"context"
	"fmt"
	"slices"

	ctldiff "carvel.dev/kapp/pkg/kapp/diff"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// provideNamespaces makes the namespaces that must exist before the record can be written.
func (d *deployment) provideNamespaces(ctx context.Context) error {
	if d.record != nil && d.record.Stored() {
		return nil
	}
	for _, name := range slices.Compact([]string{d.recordNamespace(), d.App.Namespace}) {
		ref := object.Namespaces.Ref("", name)
		i := slices.IndexFunc(d.upserts, func(st *step) bool { return st.ref.ID() == ref.ID() && st.op == ctldiff.ChangeOpAdd })
		var err error
		switch {
		case i >= 0 && d.record != nil:
			err = d.createOwnNamespace(ctx, d.upserts[i])
		case i < 0 && d.req.CreateNamespace:
			err = d.createBareNamespace(ctx, ref)
		}
		if err != nil {
			return d.withUnready(ctx, fmt.Errorf("creating %s: %w", ref, err))
		}
	}
	return nil
}

// createOwnNamespace marks the namespace by the app's name, not its label: should the run die before the
// record holds that label, the next run still knows the namespace for its own.
func (d *deployment) createOwnNamespace(ctx context.Context, st *step) error {
	if st.live != nil {
		if err := d.awaitGone(ctx, st, st.live); err != nil {
			return err
		}
	}
	namespace, _ := st.item.Placed(false)
	namespace.Ensure("metadata", "annotations")[object.LeftBy] = d.App.String()
	stored, err := d.conn.Create(ctx, object.Namespaces, namespace, d.writeOptions())
	if cluster.IsConflict(err) {
		return d.lookAgain(ctx, st)
	}
	if err != nil {
		return err
	}
	st.live, st.written = stored, true
	return d.decide(ctx, st)
}

func (d *deployment) createBareNamespace(ctx context.Context, ref object.Ref) error {
	// A user who may not see namespaces may still have been given this one.
	if existing, err := d.conn.Get(ctx, ref, cluster.MetadataOnly); existing != nil || apierrors.IsForbidden(err) {
		return nil
	}
	d.logf("%s: creating", ref)
	_, err := d.conn.Create(ctx, object.Namespaces,
		object.Object{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": ref.Name}}, cluster.WriteOptions{Manager: object.GuestFieldManager})
	if cluster.IsConflict(err) {
		return nil
	}
	return err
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
