// Package starlock serialises the process's use of Starlark.
//
// The provider links two copies of ytt: its own, and the older one that kapp runs for rebase and
// wait rules. Both write the same unguarded Starlark globals on every compile.
package starlock

import (
	"context"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

var turn parallel.Mutex

// Acquire takes the process's turn at Starlark.
func Acquire(ctx context.Context) (release func(), err error) { return turn.Lock(ctx) }
