package observe

import (
	"context"
	"time"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// catalogWith returns the cached catalog if that will do, and otherwise one that is no older than this call.
func (c *Cluster) catalogWith(ctx context.Context, suffices func(*cluster.Catalog) bool) (*cluster.Catalog, error) {
	now := time.Now()
	catalog, err := c.Conn.Catalog(ctx, time.Time{})
	if err != nil || suffices(catalog) {
		return catalog, err
	}
	return c.Conn.Catalog(ctx, now.Add(-time.Nanosecond))
}

// AwaitType waits until the cluster serves the type that find looks for.
func (c *Cluster) AwaitType(ctx context.Context, find func(*cluster.Catalog) (object.Type, bool)) (object.Type, error) {
	for backoff, since := (cluster.Backoff{}), (time.Time{}); ; {
		catalog, err := c.Conn.Catalog(ctx, since)
		if err != nil {
			return object.Type{}, err
		}
		if t, served := find(catalog); served {
			return t, nil
		}
		since = time.Now()
		if err := backoff.Wait(ctx, 0); err != nil {
			return object.Type{}, err
		}
	}
}
