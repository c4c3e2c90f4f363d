package cluster

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyOneRequestWaitsForADeadServer(t *testing.T) {
	var alive atomic.Bool
	conn, requests := serve(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		if !alive.Load() {
			panic(http.ErrAbortHandler)
		}
		_, _ = w.Write([]byte(pod("web", "")))
	})
	get := func(patience time.Duration) error {
		_, err := conn.Get(WithPatience(bounded(t), patience), podRef, Whole)
		return err
	}
	require.ErrorContains(t, get(50*time.Millisecond), "is unreachable")
	tried := requests.Load()
	require.ErrorContains(t, get(50*time.Millisecond), "is unreachable")
	assert.Equal(t, tried, requests.Load())

	alive.Store(true)
	assert.NoError(t, get(time.Minute), "a more patient request tries for itself")
	assert.NoError(t, get(0))
}
