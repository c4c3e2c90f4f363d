package observe

import (
	"context"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ready"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Reports tells whether objects of a type get a status. One whose CRD this user may not read is taken to.
func (c *Cluster) Reports(ctx context.Context, t object.Type) bool {
	if object.BuiltIn(t.GroupKind()) {
		return false
	}
	crd, err := c.Conn.Get(ctx, object.CRDs.Ref("", t.CRDName()), cluster.Whole)
	return err != nil || ready.Reports(crd, t.Version)
}
