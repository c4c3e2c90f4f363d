// Package startup shortens the start of the process, which Terraform repeats three to five times in a run.
// It imports little, so that Go initializes it before the Kubernetes packages.
package startup

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

// ballast costs no memory, as its pages are never touched, and spaces out collections.
var ballast []byte //nolint:unused // Holding it is its use.

func init() {
	// Most of these processes end before they need a collection, so the first comes at a heap of 80 MB.
	usual := debug.SetGCPercent(2000)
	runtime.AddCleanup(new([64]byte), func(int) {
		ballast = make([]byte, 48<<20)
		debug.SetGCPercent(usual)
	}, 0)

	// The handshake with Terraform needs a table of this curve, which another core can work out meanwhile.
	go func() { _, _ = ecdsa.GenerateKey(elliptic.P521(), rand.Reader) }()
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
