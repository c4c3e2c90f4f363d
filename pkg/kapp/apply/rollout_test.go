package apply

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestARolloutThatSkipsItsLastWorkHasFailed(t *testing.T) {
	cs, err := plantest.NewCluster(t).App("a").Plan()
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	// An open gate and an ended context are chosen between at random.
	for range 50 {
		work, err := newRollout(&run{ChangeSet: cs}, nil).order(func(ctx context.Context) error { return ctx.Err() })
		require.NoError(t, err)
		require.ErrorIs(t, work(ctx), context.Canceled)
	}
}
