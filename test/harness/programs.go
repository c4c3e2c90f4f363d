package harness

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Kubectl runs kubectl, which must succeed, and returns its standard output.
func (c *Cluster) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	out, err := c.Run(t, "kubectl", "", args...)
	require.NoError(t, err)
	return out
}

// KubectlApply runs `kubectl apply` on manifest, with namespace as the default.
func (c *Cluster) KubectlApply(t testing.TB, namespace, manifest string) {
	t.Helper()
	_, err := c.Run(t, "kubectl", manifest, "apply", "--namespace", namespace, "--filename", "-")
	require.NoError(t, err)
}

// Kapp runs the kapp program with --yes, which must succeed, and returns its
// standard output. `-f -` reads stdin.
func (c *Cluster) Kapp(t testing.TB, stdin string, args ...string) string {
	t.Helper()
	out, err := c.Run(t, "kapp", stdin, append([]string{"--yes"}, args...)...)
	require.NoError(t, err, out)
	return out
}

// Run runs a pinned program against the cluster and returns its standard
// output. The error holds its standard error and wraps *exec.ExitError.
func (c *Cluster) Run(t testing.TB, program, stdin string, args ...string) (string, error) {
	t.Helper()
	return run(t, program, stdin, args, "KUBECONFIG="+c.Kubeconfig)
}

// Ytt runs the ytt program, which must succeed, and returns its standard output.
func Ytt(t testing.TB, stdin string, args ...string) string {
	t.Helper()
	out, err := run(t, "ytt", stdin, args)
	require.NoError(t, err)
	return out
}

// lazyCollection saves a quarter or more of the processor time of a short command, of which the tests run thousands.
const lazyCollection = "GOGC=400"

func run(t testing.TB, program, stdin string, args []string, env ...string) (string, error) {
	t.Helper()
	// Not tied to t.Context, which has ended by the time a cleanup calls this.
	cmd := exec.Command(Tool(t, program), args...)
	cmd.Env = append([]string{"HOME=" + t.TempDir(), lazyCollection}, env...)
	cmd.Stdin = strings.NewReader(stdin)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, &stderr)
	}
	return string(out), err
}
