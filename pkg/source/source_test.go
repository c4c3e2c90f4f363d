package source

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// inTree makes a new working directory of the named files. "a -> b" is a symbolic link.
func inTree(t *testing.T, names ...string) {
	t.Chdir(t.TempDir())
	for _, name := range names {
		name, target, isLink := strings.Cut(name, " -> ")
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		if isLink {
			require.NoError(t, os.Symlink(target, name))
		} else {
			require.NoError(t, os.WriteFile(name, []byte("a: 1\n"), 0o600))
		}
	}
}

func names(t *testing.T, opts Options, specs ...string) (names []string) {
	t.Helper()
	files, err := Load(t.Context(), specs, opts)
	require.NoError(t, err)
	for _, file := range files {
		names = append(names, file.Name)
	}
	return names
}

func TestDirectoriesAreSortedWithinTheOrderGiven(t *testing.T) {
	inTree(t, "z.conf", "k=v.yml", "d/a/b.yml", "d/a-b.json", "d/B.YAML", "d/notes.md")
	assert.Equal(t, []string{"x/y.yml", "B.YAML", "a-b.json", "a/b.yml", "notes.md"}, names(t, Options{}, "x/y.yml=z.conf", "d"))
	assert.Equal(t, []string{"z.conf", "k=v.yml", "B.YAML", "a-b.json", "a/b.yml"}, names(t, Options{Manifests: true}, "z.conf", "k=v.yml", "d/"))
}

func TestSymbolicLinks(t *testing.T) {
	inTree(t, "shared/a.yml", "shared-not/b.yml", "d/a.yml -> ../shared/a.yml", "d/loop -> .", "link -> shared", "e/b.yml -> ../shared-not/b.yml")
	allowShared := Options{AllowSymlinkDestinations: []string{"missing", "shared"}}

	assert.Equal(t, []string{"a.yml", "a.yml"}, names(t, Options{Manifests: true}, "d", "link"))
	assert.Equal(t, []string{"a.yml", "a.yml"}, names(t, allowShared, "d/a.yml", "link"))
	for _, spec := range []string{"e", "e/b.yml"} {
		_, err := Load(t.Context(), []string{spec}, allowShared)
		assert.ErrorContains(t, err, "allow_symlink_destinations")
	}
}

func TestAMountedConfigMapIsReadOnce(t *testing.T) {
	inTree(t, "m/..2026_01/a.yml", "m/..2026_01/sub/b.yml", "m/..data -> ..2026_01", "m/a.yml -> ..data/a.yml", "m/sub -> ..data/sub")
	assert.Equal(t, []string{"a.yml", "sub/b.yml"}, names(t, Options{Manifests: true}, "m"))
	assert.Equal(t, []string{"a.yml", "sub/b.yml"}, names(t, Options{AllowSymlinkDestinations: []string{"m"}}, "m"))
}

func TestRefusals(t *testing.T) {
	inTree(t, "huge.yml")
	require.NoError(t, os.Truncate("huge.yml", MaxBytes+1))
	for spec, want := range map[string]string{
		"-":                         "standard input",
		"a.yml=-":                   "standard input",
		"":                          "a path is empty",
		"huge.yml":                  "reading huge.yml: over the limit of 64 MiB",
		os.DevNull:                  "not a regular file",
		"a: 1\npassword: hunter2\n": "pass text in config_yaml",
		"s3://me:hunter2@bucket/a":  "http://, https:// or oci://",
		"s3://bucket/a?sig=hunter2": "http://, https:// or oci://",
		"http://me:hunter2%@host/a": "malformed",
	} {
		_, err := Load(t.Context(), []string{spec}, Options{})
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}

	_, err := Load(t.Context(), []string{"missing.yml"}, Options{Manifests: true})
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.ErrorContains(t, err, "missing.yml")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Load(cancelled, []string{"."}, Options{})
	require.ErrorIs(t, err, context.Canceled)
}

func TestTextAsWindowsSavesIt(t *testing.T) {
	const saved = "  a: é\r\n\r\n  b: 2\r\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(saved)
	require.NoError(t, err)
	for _, text := range []string{saved, "\ufeff" + saved, utf16, strings.ReplaceAll(saved, "\n", "")} {
		file, err := Inline("a.yml", text)
		require.NoError(t, err)
		assert.Equal(t, "a: é\n\nb: 2\n", string(file.Data))
	}
}
