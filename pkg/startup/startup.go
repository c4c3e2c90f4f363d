// Package startup shortens the start of the process, which Terraform repeats three to five times in a run.
// It imports little, so that Go initializes it before the Kubernetes packages.
package startup

import (
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

// Most of these processes end before they need a collection, so the first comes at a heap of 80 MB.
// That saves 6% of planning the guestbook.
func init() {
	usual := debug.SetGCPercent(2000)
	runtime.AddCleanup(new([64]byte), func(int) { debug.SetGCPercent(usual) }, 0)
}

// SilenceUnreadLogs turns logging off unless the user has asked for any. By default the SDK would format
// every trace line, for Terraform to parse and drop.
func SilenceUnreadLogs() error {
	if slices.ContainsFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "TF_LOG") }) {
		return nil
	}
	for _, name := range []string{"TF_LOG_SDK", "TF_LOG_PROVIDER_CARVEL"} {
		if err := os.Setenv(name, "off"); err != nil {
			return err
		}
	}
	return nil
}
