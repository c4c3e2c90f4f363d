// Package checkout finds what tests and benchmarks need in and beside the
// repository: the pinned tools and the corpus of published manifests.
package checkout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Root returns the top of the checkout that holds the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "GNUmakefile")); err == nil {
			return dir, nil
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", errors.New("the working directory is outside the checkout")
		}
		dir = parent
	}
}

// Tool returns the path of a pinned program. It never looks at PATH, so that
// a result does not depend on what a developer has installed.
func Tool(name string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	for _, dir := range []string{"bin", "conda/bin", "peers/bin"} {
		path := filepath.Join(root, ".tools", dir, name)
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not in .tools: run `make tools`, or for helm `make peers`", name)
}

// PeerMirror returns the filesystem mirror of the providers hashicorp/helm,
// hashicorp/kubernetes and hashicorp/kubectl (which is alekc/kubectl).
func PeerMirror() (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	path := filepath.Join(root, ".tools", "peers", "plugins")
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("no peer providers (run `make peers`): %w", err)
	}
	return path, nil
}

// ErrNoCorpus means that no corpus of published manifests is named, and none is beside the checkout.
var ErrNoCorpus = errors.New("no corpus of published manifests (set CARVEL_CORPUS)")

// Corpus returns a path in the corpus of published manifests, which is at CARVEL_CORPUS or else at
// ../shared/corpus. Only ErrNoCorpus is a reason to skip a test: a corpus that lacks the path is faulty.
func Corpus(elem ...string) (string, error) {
	dir := os.Getenv("CARVEL_CORPUS")
	if dir == "" {
		root, err := Root()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(root, "..", "shared", "corpus")
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
			return "", ErrNoCorpus
		}
	}
	path := filepath.Join(dir, filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("reading the corpus of published manifests: %w", err)
	}
	return path, nil
}
