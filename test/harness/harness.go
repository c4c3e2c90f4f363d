// Package harness is what acceptance tests stand on: shared clusters, and
// workspaces that drive the real terraform or tofu program against the built
// provider. Everything is safe for parallel tests, and a helper that cannot do
// its job fails the test.
package harness

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/test/checkout"
)

// teardown undoes what tests share, once they have all finished.
var teardown struct {
	sync.Mutex
	steps []func() error
}

func atExit(step func() error) {
	teardown.Lock()
	defer teardown.Unlock()
	teardown.steps = append(teardown.steps, step)
}

// Main is the body of TestMain: it runs the tests, stops what they started and exits.
func Main(m *testing.M) {
	code := m.Run()
	for _, step := range teardown.steps {
		if err := step(); err != nil {
			fmt.Fprintln(os.Stderr, "harness:", err)
			code = 1
		}
	}
	os.Exit(code)
}

// Tool returns the path of a pinned program, such as "terraform" or "kubectl".
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := checkout.Tool(name)
	require.NoError(t, err)
	return path
}

// Corpus returns a path in the corpus of published manifests, or skips the test if there is no corpus.
func Corpus(t testing.TB, elem ...string) string {
	t.Helper()
	path, err := checkout.Corpus(elem...)
	if errors.Is(err, checkout.ErrNoCorpus) {
		t.Skip(err)
	}
	require.NoError(t, err)
	return path
}
