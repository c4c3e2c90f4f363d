package ytt

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// ReadFiles reads Files and ValuesFiles now, so that every later run of the request and of its copies sees the
// same. It returns the names and contents. The error for a missing path wraps fs.ErrNotExist.
func (req *Request) ReadFiles(ctx context.Context) (contents [][]byte, _ error) {
	groups := [][]string{req.Files}
	for _, spec := range req.ValuesFiles {
		_, location := cutLibrary(spec)
		groups = append(groups, []string{location})
	}
	read := map[string][]source.Entry{}
	for _, specs := range groups {
		entries, err := req.list(ctx, specs)
		if err != nil {
			return nil, err
		}
		for i, entry := range entries {
			// A fault in a file that ytt never reads is no fault.
			data, err := entry.Read()
			entries[i].Read = func() ([]byte, error) { return data, err }
			contents = append(contents, []byte(entry.Name), data)
		}
		read[strings.Join(specs, "\n")] = entries
	}
	req.read = read
	return contents, nil
}

func (req *Request) list(ctx context.Context, specs []string) ([]source.Entry, error) {
	if entries, found := req.read[strings.Join(specs, "\n")]; found {
		return entries, nil
	}
	return source.List(ctx, specs, source.Options{AllowSymlinkDestinations: req.AllowSymlinkDestinations})
}

// cutLibrary splits "@name:" from the front of a values file.
func cutLibrary(spec string) (library, location string) {
	if name, rest, found := strings.Cut(spec, ":"); found && strings.HasPrefix(spec, "@") {
		return name + ":", rest
	}
	return "", spec
}

// Texts returns the data values that were given as text.
func (req *Request) Texts() []string {
	texts := slices.Collect(maps.Values(req.Values))
	for _, document := range slices.AppendSeq(slices.Clone(req.DataValues), maps.Values(req.ValuesYAML)) {
		addYAML(func(text string) { texts = append(texts, text) }, []byte(source.Heredoc(document)))
	}
	return texts
}
