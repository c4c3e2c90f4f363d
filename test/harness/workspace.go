package harness

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/test/checkout"
)

// CLI is a program that runs Terraform configurations.
type CLI string

// The programs that the provider supports.
const (
	Terraform CLI = "terraform"
	OpenTofu  CLI = "tofu"
)

// ProviderFromEnv is a provider block that connects through KUBECONFIG.
const ProviderFromEnv = `
provider "carvel" {
  kapp {
    kubeconfig { from_env = true }
  }
}
`

const versionsFile = `terraform {
  required_providers {
    carvel = { source = "carvel-dev/carvel" }
  }
}
`

// Workspace is a temporary root module. Its programs see an empty PATH and
// HOME, inherit no variable, and install providers from disk only.
type Workspace struct {
	// Dir holds the configuration and the state.
	Dir string

	t           testing.TB
	cli         CLI
	env         []string
	initialized bool
}

// providerMirror holds the provider, built once for all tests.
var providerMirror = sync.OnceValues(func() (string, error) {
	dir, err := os.MkdirTemp("", "carvel-mirror-")
	if err != nil {
		return "", err
	}
	atExit(func() error { return os.RemoveAll(dir) })
	return dir, checkout.MirrorLauncher(context.Background(), dir)
})

// NewWorkspace returns a workspace that knows no cluster. Its only file is
// versions.tf, which requires the provider and may be overwritten. `init` runs
// before the first command.
func NewWorkspace(t testing.TB, cli CLI) *Workspace {
	t.Helper()
	w := &Workspace{Dir: t.TempDir(), t: t, cli: cli}
	w.install()
	// The keys and handshakes of TLS between Terraform and a race-built provider cost a third of a small
	// command. The test of the Crossplane example's pod keeps them.
	w.env = append(w.env, FailOnRace(t), "TF_DISABLE_PLUGIN_TLS=1", lazyCollection)
	w.Write("versions.tf", versionsFile)
	return w
}

// Workspace is NewWorkspace with KUBECONFIG set to this cluster. The test
// writes the provider block, usually ProviderFromEnv.
func (c *Cluster) Workspace(t testing.TB, cli CLI) *Workspace {
	t.Helper()
	w := NewWorkspace(t, cli)
	w.Setenv("KUBECONFIG", c.Kubeconfig)
	return w
}

// UsePeers lets Terraform install the providers of checkout.PeerMirror too.
// Call it before the first command.
func (w *Workspace) UsePeers() {
	w.t.Helper()
	peers, err := checkout.PeerMirror()
	require.NoError(w.t, err)
	w.install(peers)
}

// install gives the workspace a new home that knows the provider and these other mirrors.
func (w *Workspace) install(mirrors ...string) {
	w.t.Helper()
	mirror, err := providerMirror()
	require.NoError(w.t, err)
	env, err := checkout.OfflineEnv(w.t.TempDir(), append(mirrors, mirror)...)
	require.NoError(w.t, err)
	w.env = append(w.env, env...)
}

// Setenv sets a variable for the commands that follow.
func (w *Workspace) Setenv(name, value string) {
	w.env = append(w.env, name+"="+value)
}

// Write creates or replaces a file in Dir, and the directories above it.
func (w *Workspace) Write(file, text string) {
	w.t.Helper()
	path := filepath.Join(w.Dir, file)
	require.NoError(w.t, os.MkdirAll(filepath.Dir(path), 0o750))
	require.NoError(w.t, os.WriteFile(path, []byte(text), 0o600))
}

// Read returns the text of a file in Dir.
func (w *Workspace) Read(file string) string {
	w.t.Helper()
	text, err := os.ReadFile(filepath.Join(w.Dir, file))
	require.NoError(w.t, err)
	return string(text)
}

// Remove deletes a file in Dir.
func (w *Workspace) Remove(file string) {
	w.t.Helper()
	require.NoError(w.t, os.Remove(filepath.Join(w.Dir, file)))
}

// Copy copies the tree at source to dir, a path in Dir, over what is there.
// It leaves out what running Terraform in source may have left behind.
func (w *Workspace) Copy(source, dir string) {
	w.t.Helper()
	require.NoError(w.t, fs.WalkDir(os.DirFS(source), ".", func(path string, entry fs.DirEntry, err error) error {
		leftover := strings.HasPrefix(path, ".terraform") || strings.Contains(path, ".tfstate")
		if err != nil || entry.IsDir() || leftover {
			return err
		}
		text, err := os.ReadFile(filepath.Join(source, path))
		if err == nil {
			w.Write(filepath.Join(dir, path), string(text))
		}
		return err
	}))
}
