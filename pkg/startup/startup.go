// Package startup shortens the start of the process, which Terraform repeats three to five times in a run.
// It imports little, so that Go initializes it before the Kubernetes packages.
package startup

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"os"
	"slices"
	"strings"
)

func init() {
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
