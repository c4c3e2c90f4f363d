package checkout

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

const mirroredVersion = "0.13.0"

// MirrorProvider makes dir a filesystem mirror from which Terraform and
// OpenTofu install carvel-dev/carvel. The binary is the one that
// CARVEL_PROVIDER names, or else is built from the checkout.
func MirrorProvider(ctx context.Context, dir string) error {
	binary, err := provider(ctx, dir)
	if err != nil {
		return err
	}
	return mirror(dir, binary)
}

// MirrorLauncher is MirrorProvider with a script that executes the binary in its place. Terraform takes
// the checksum of what it has installed at every command, and a race-built provider has over 100 MB.
func MirrorLauncher(ctx context.Context, dir string) error {
	binary, err := provider(ctx, dir)
	if err != nil {
		return err
	}
	launcher := filepath.Join(dir, "launcher")
	script := fmt.Sprintf(launcherScript, quoted(dir), quoted(cmp.Or(os.Getenv("CARVEL_SCHEMA_PROVIDER"), binary)), quoted(binary))
	// A process that is forked while the script is open for writing would make it "busy".
	syscall.ForkLock.RLock()
	err = os.WriteFile(launcher, []byte(script), 0o700)
	syscall.ForkLock.RUnlock()
	if err != nil {
		return err
	}
	return mirror(dir, launcher)
}

// launcherScript keeps from the provider a GOGC that was meant for Terraform. A command's first start of
// a provider only asks for its schema, so a build that starts in a quarter of the time can answer that one.
const launcherScript = `#!/bin/sh
unset GOGC
started=%s/started-by-$PPID
if [ ! -e "$started" ]; then
	: >"$started"
	exec %s
fi
exec %s
`

func quoted(path string) string { return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'" }

func mirror(dir, program string) error {
	for _, registry := range []string{"registry.terraform.io", "registry.opentofu.org"} {
		target := filepath.Join(dir, registry, "carvel-dev", "carvel", mirroredVersion, runtime.GOOS+"_"+runtime.GOARCH)
		if err := os.MkdirAll(target, 0o750); err != nil {
			return err
		}
		if err := os.Symlink(program, filepath.Join(target, "terraform-provider-carvel_v"+mirroredVersion)); err != nil {
			return err
		}
	}
	return nil
}

// provider returns the binary that CARVEL_PROVIDER names, or else builds one in dir.
func provider(ctx context.Context, dir string) (string, error) {
	if binary := os.Getenv("CARVEL_PROVIDER"); binary != "" {
		return binary, nil
	}
	root, err := Root()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(dir, "terraform-provider-carvel")
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags", "-s -w -X main.version="+mirroredVersion, "-o", binary, ".")
	cmd.Dir = root
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the provider: %w\n%s", err, out)
	}
	return binary, nil
}
