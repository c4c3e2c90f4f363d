package kapp

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/helm"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// ChartCluster answers what charts ask. It only reads.
type ChartCluster struct {
	conn *cluster.Conn
	// since is how fresh its knowledge of the cluster's kinds must be.
	since time.Time
}

// ForCharts returns the cluster as charts see it. It knows of every kind that was served at the given time.
func (c *Client) ForCharts(since time.Time) ChartCluster { return ChartCluster{c.cluster.Conn, since} }

// Capabilities implements helm.Cluster.
func (c ChartCluster) Capabilities(ctx context.Context) (served helm.Capabilities, _ error) {
	err := parallel.Do(ctx,
		func(ctx context.Context) (err error) {
			served.KubeVersion, err = c.conn.Version(ctx)
			return err
		},
		func(ctx context.Context) error {
			catalog, err := c.conn.Catalog(ctx, c.since)
			if err == nil {
				served.APIVersions = helm.APIVersions(catalog.Versions())
			}
			return err
		})
	return served, err
}

// Lookup implements helm.Cluster. A kind that is not served has no objects.
func (c ChartCluster) Lookup(ctx context.Context, query helm.Query) (object.Object, error) {
	found, err := c.lookup(ctx, query)
	if err != nil {
		return nil, fmt.Errorf("looking up %s: %w", object.ID{GroupKind: schema.GroupKind{Kind: query.Kind}, Namespace: query.Namespace, Name: query.Name}, err)
	}
	// No chart reads these, and they would be half of what is recorded.
	for _, obj := range found.WithItems() {
		delete(obj.Map("metadata"), "managedFields")
	}
	return found, nil
}

func (c ChartCluster) lookup(ctx context.Context, query helm.Query) (object.Object, error) {
	t, served, err := c.TypeOf(ctx, schema.FromAPIVersionAndKind(query.APIVersion, query.Kind))
	ref := t.Ref(query.Namespace, query.Name)
	switch {
	case err != nil || !served, ref.Name != "" && t.Namespaced && ref.Namespace == "":
		return nil, err
	case ref.Name != "":
		return c.conn.Find(ctx, ref, cluster.Whole)
	}
	list, err := c.conn.List(ctx, cluster.Query{Type: t, Namespace: ref.Namespace})
	items := []any{}
	for _, item := range list.Items {
		// A chart would take the Secret of made-up values, which its own deploy adds, for a change in the cluster.
		if !item.Labels().Has(object.KeptFor) {
			items = append(items, map[string]any(item))
		}
	}
	return object.Object{"apiVersion": query.APIVersion, "kind": query.Kind + "List", "metadata": map[string]any{}, "items": items}, err
}

// TypeOf returns the type as the cluster serves it.
func (c ChartCluster) TypeOf(ctx context.Context, gvk schema.GroupVersionKind) (_ object.Type, served bool, _ error) {
	// Most lookups are of Secrets, and need not wait for discovery.
	if gvk == object.Secrets.GVK() {
		return object.Secrets, true, nil
	}
	catalog, err := c.conn.Catalog(ctx, c.since)
	if err != nil {
		return object.Type{}, false, err
	}
	t, served := catalog.Exact(gvk)
	return t, served, nil
}

// HelmRecords returns the objects in which Helm keeps a release, whichever of its two drivers wrote them.
func (c ChartCluster) HelmRecords(ctx context.Context, namespace, release string) (records []plan.Live, _ error) {
	for _, t := range []object.Type{object.Secrets, object.ConfigMaps} {
		list, err := c.conn.List(ctx, cluster.Query{Type: t, Namespace: namespace, Labels: helm.RecordSelector(release)})
		if err != nil {
			return nil, fmt.Errorf("reading the Helm release %s/%s: %w", namespace, release, err)
		}
		for _, item := range list.Items {
			records = append(records, plan.Live{Ref: t.Ref(namespace, item.Name()), Object: item})
		}
	}
	return records, nil
}
