package harness

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

// Minor returns the 34 of Kubernetes 1.34.
func (c *Cluster) Minor(t testing.TB) int {
	t.Helper()
	var version struct {
		Minor int `json:"minor,string"`
	}
	require.NoError(t, json.Unmarshal([]byte(c.Kubectl(t, "get", "--raw", "/version")), &version))
	return version.Minor
}

// Needs skips a test of a feature that the cluster is too old for. The pinned release has them all.
func (c *Cluster) Needs(t testing.TB, minor int, feature string) {
	t.Helper()
	if c.Minor(t) < minor {
		t.Skipf("Kubernetes has %s from 1.%d", feature, minor)
	}
}
