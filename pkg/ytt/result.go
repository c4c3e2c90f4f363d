package ytt

import (
	"errors"
	"slices"
	"strings"

	"carvel.dev/ytt/pkg/cmd/template"
	"carvel.dev/ytt/pkg/files"
	"carvel.dev/ytt/pkg/yamlmeta"
)

const separator = "---\n"

// newResult cuts every output from the files that ytt has printed already, as printing is a large
// part of a run.
func newResult(out template.Output) (*Result, error) {
	result := &Result{OutputFiles: make(map[string]string, len(out.Files)), YAMLFiles: map[string]string{}}
	var printed []string
	for _, file := range out.Files {
		name, text := file.RelativePath(), string(file.Bytes())
		if file.Type() == files.TypeYAML && text != "" {
			printed = append(printed, text)
			// Files from two directories can share a name, and neither may be lost.
			if earlier := result.OutputFiles[name]; earlier != "" {
				text = earlier + separator + text
			}
			result.YAMLFiles[name] = text
		}
		if _, exists := result.OutputFiles[name]; !exists || text != "" {
			result.OutputFiles[name] = text
		}
	}
	result.YAML = strings.Join(printed, separator)

	// The printer indents or quotes any "---" inside a document.
	for rest := result.YAML; rest != ""; {
		end := len(rest)
		if at := strings.Index(rest, "\n"+separator); at >= 0 {
			end = at + 1
		}
		result.Documents = append(result.Documents, rest[:end])
		rest = strings.TrimPrefix(rest[end:], separator)
	}
	documents := slices.DeleteFunc(out.DocSet.Items, (*yamlmeta.Document).IsEmpty)
	if len(documents) != len(result.Documents) {
		return nil, errors.New("a document holds a value that cannot be written as YAML")
	}
	return result, result.findManifests(documents)
}
