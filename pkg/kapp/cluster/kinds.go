package cluster

import (
	"maps"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Types returns each kind at its preferred version, in no order.
func (c *Catalog) Types() []object.Type { return slices.Collect(maps.Values(c.preferred)) }
