package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// FailOnRace returns a variable for the environment of a race-built provider, whose reports then fail the
// test as it ends. Terraform would drop them with the rest of the provider's output. Every Workspace has it.
func FailOnRace(t testing.TB) (variable string) {
	dir := t.TempDir()
	t.Cleanup(func() {
		reports, err := os.ReadDir(dir)
		require.NoError(t, err)
		for _, report := range reports {
			text, err := os.ReadFile(filepath.Join(dir, report.Name()))
			require.NoError(t, err)
			t.Errorf("the race detector reported on a provider process:\n%s", text)
		}
	})
	// By default each process would linger for a second, and a command starts several.
	return fmt.Sprintf(`GORACE=log_path="%s" atexit_sleep_ms=0`, filepath.Join(dir, "race"))
}
