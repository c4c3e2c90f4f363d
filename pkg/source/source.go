// Package source turns files, directories, URLs, OCI artifacts, chart repositories and heredocs into named bytes.
package source

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// Limits on one call of Load or List. Terraform itself cannot pass a message over 256 MiB.
const (
	MaxBytes = 64 << 20 // of all files together, or of one inline text
	MaxFiles = 50_000
)

const parallelFetches = 8

var errTooLarge = fmt.Errorf("over the limit of %d MiB of input", MaxBytes>>20)

// File is one input, as text.
type File struct {
	Name   string // relative, with forward slashes, as ytt names it
	Origin string // path or URL for messages, without credentials or query
	Data   []byte // UTF-8 with no byte order mark and LF line ends
}

// Folder returns the directory that holds the file, for a message. One on a server has to be copied first.
func (f File) Folder() string {
	if strings.Contains(f.Origin, "://") {
		return "a local copy of its folder"
	}
	return filepath.ToSlash(filepath.Dir(f.Origin))
}

// Entry is one input that may be binary, and need not be read at all.
type Entry struct {
	Name   string
	Origin string
	Named  bool // given by itself, rather than found in a directory
	Read   func() ([]byte, error)
}

// Options selects whose rules apply. The zero value is ytt's: a directory gives every file,
// name=path renames a file, and symbolic links are refused.
type Options struct {
	// Manifests selects kapp's and kbld's rules: a directory gives only its YAML and JSON files,
	// "=" is an ordinary character, and links to files are followed.
	Manifests bool
	// AllowSymlinkDestinations lists the paths that links may point into under ytt's rules.
	AllowSymlinkDestinations []string
}

// Load reads files, directories, URLs and oci:// bundles as text, in the order given; a directory's files
// are sorted by name. The error for a missing path wraps fs.ErrNotExist.
func Load(ctx context.Context, specs []string, opts Options) ([]File, error) {
	entries, err := List(ctx, specs, opts)
	if err != nil {
		return nil, err
	}
	files := make([]File, len(entries))
	for i, entry := range entries {
		data, err := entry.Read()
		if err != nil {
			return nil, err
		}
		if data, err = Text(entry.Origin, data); err != nil {
			return nil, err
		}
		files[i] = File{Name: entry.Name, Origin: entry.Origin, Data: data}
	}
	return files, nil
}

// List finds what Load would read. It fetches URLs, but leaves local files to Entry.Read, as a
// directory of templates may also hold large files that nothing uses.
func List(ctx context.Context, specs []string, opts Options) ([]Entry, error) {
	l := &lister{Options: opts}
	groups := make([][]Entry, len(specs))
	errs := parallel.All(ctx, parallelFetches, len(specs), func(i int) (err error) {
		groups[i], err = l.list(ctx, specs[i])
		return err
	})

	var entries []Entry
	for i, group := range groups {
		if errs[i] != nil {
			return nil, errs[i]
		}
		entries = append(entries, group...)
	}
	return entries, nil
}

// lister counts one call's inputs against the limits.
type lister struct {
	Options
	bytes, files atomic.Int64
}

func (l *lister) list(ctx context.Context, spec string) ([]Entry, error) {
	name, location := "", spec
	// What follows "=" in a URL of any scheme may be a token, and errors quote paths.
	if before, after, ok := strings.Cut(spec, "="); ok && !l.Manifests && !strings.Contains(before, "://") {
		name, location = before, after
	}
	switch {
	case location == "":
		return nil, errors.New("a path is empty")
	case location == "-":
		return nil, errors.New(`"-" (standard input) cannot be read in Terraform: pass the text in config_yaml`)
	case strings.Contains(spec, "\n"):
		// Not quoted: this is a file's content, which may be secret.
		return nil, errors.New("expected a path or URL, but got several lines of text: pass text in config_yaml")
	case isURL(location):
		return l.remote(ctx, name, location)
	case isOCI(location):
		return l.artifact(ctx, location)
	case strings.Contains(location, "://"):
		return nil, errors.New("only URLs that start with http://, https:// or oci:// can be read")
	default:
		return l.local(ctx, name, location)
	}
}

func (l *lister) reserve(size int64) error {
	if l.bytes.Add(size) > MaxBytes {
		return errTooLarge
	}
	return nil
}
