package startup

import (
	"os"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCollectionsGoBackToTheirUsualPaceAfterTheFirst(t *testing.T) {
	runtime.GC()
	assert.Eventually(t, func() bool {
		pace := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(pace)
		return pace[0].Value.Uint64() != 2000
	}, time.Minute, time.Millisecond)
}

func TestLogsAreSilencedOnlyIfNoneWasAskedFor(t *testing.T) {
	for _, setting := range append(os.Environ(), "TF_LOG_SDK=", "TF_LOG_PROVIDER_CARVEL=") {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "TF_LOG") {
			t.Setenv(name, "") // This restores it afterwards.
			require.NoError(t, os.Unsetenv(name))
		}
	}
	t.Setenv("TF_LOG_PROVIDER", "info")
	require.NoError(t, SilenceUnreadLogs())
	assert.Empty(t, os.Getenv("TF_LOG_PROVIDER_CARVEL"))

	require.NoError(t, os.Unsetenv("TF_LOG_PROVIDER"))
	require.NoError(t, SilenceUnreadLogs())
	assert.Equal(t, "off", os.Getenv("TF_LOG_PROVIDER_CARVEL"))
}
