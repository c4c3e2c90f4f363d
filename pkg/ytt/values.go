package ytt

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"carvel.dev/ytt/pkg/cmd/template"
	"carvel.dev/ytt/pkg/files"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// valuesSource is one --data-values-file flag.
type valuesSource struct {
	library string // "@name:", or empty for the root library
	name    string // the argument, as ytt's errors give it
	files   []*files.File
}

func (in *inputs) addValues(ctx context.Context, req Request) error {
	for i, spec := range req.ValuesFiles {
		values := valuesSource{name: fmt.Sprintf("values_files[%d]", i)}
		values.library, spec = cutLibrary(spec)
		entries, err := req.list(ctx, []string{spec})
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.Named || source.IsYAMLOrJSON(entry.Name) {
				values.add(in.add(ctx, entry))
			}
		}
		in.values = append(in.values, values)
	}
	for i, text := range req.DataValues {
		values := valuesSource{name: fmt.Sprintf("data_values[%d]", i)}
		added, err := in.addText(ctx, values.name, oneKeyPerLine(text))
		if err != nil {
			return err
		}
		values.add(added)
		in.values = append(in.values, values)
	}
	return nil
}

func (v *valuesSource) add(in *input) {
	in.isValues, in.sensitive = true, true
	in.file.MarkType(files.TypeYAML)
	v.files = append(v.files, in.file)
}

// oneKeyPerLine spreads out what jsonencode gives, as ytt's errors name a key only by its line.
func oneKeyPerLine(text string) string {
	var indented bytes.Buffer
	if strings.Contains(text, "\n") || json.Indent(&indented, []byte(text), "", " ") != nil {
		return text
	}
	return indented.String()
}

func (in *inputs) valueFlags(req Request) (flags template.DataValuesFlags, err error) {
	byName := map[string][]*files.File{}
	for _, values := range in.values {
		flags.FromFiles = append(flags.FromFiles, values.library+values.name)
		byName[values.name] = values.files
	}
	flags.ReadFilesFunc = func(name string) ([]*files.File, error) { return byName[name], nil }

	if flags.KVsFromStrings, err = assignments("values", req.Values); err != nil {
		return flags, err
	}
	valuesYAML := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(req.ValuesYAML)) {
		if _, err := inspect(yamlValueName(key), []byte(req.ValuesYAML[key])); err != nil {
			return flags, err
		}
		valuesYAML[key] = oneKeyPerLine(req.ValuesYAML[key])
	}
	flags.KVsFromYAML, err = assignments("values_yaml", valuesYAML)
	return flags, err
}

func yamlValueName(key string) string { return fmt.Sprintf("values_yaml[%q]", key) }

func assignments(argument string, values map[string]string) ([]string, error) {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if key == "" || strings.Contains(key, "=") {
			return nil, fmt.Errorf(`%s: the key %q is empty or holds "="; set such a key through data_values`, argument, key)
		}
		all = append(all, key+"="+values[key])
	}
	return all, nil
}
