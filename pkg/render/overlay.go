package render

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v2"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/manifest"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/ytt"
)

// overlay runs ytt over the parts. ytt keeps each document in its file, so each keeps its origin.
func (in *Inputs) overlay(ctx context.Context, parts []bundle.Part) (overlaid []bundle.Part, warnings []string, _ error) {
	if in.Ytt == nil {
		return parts, nil, nil
	}
	req := *in.Ytt
	name := func(part, file int) string {
		return fmt.Sprintf("(app)/%d.%d/%s.yml", part, file, strings.TrimSuffix(parts[part].Files[file].Name, ".yaml"))
	}
	for i, part := range parts {
		for j, file := range part.Files {
			data, noted, err := normalized(ctx, file)
			if err != nil {
				return nil, nil, err
			}
			req.Data, warnings = append(req.Data, source.File{Name: name(i, j), Origin: file.Origin, Data: data}), append(warnings, noted...)
		}
	}
	result, err := ytt.Render(ctx, req)
	if err != nil {
		return nil, nil, err
	}

	for i, part := range parts {
		after := bundle.Part{Origin: part.Origin}
		for j, file := range part.Files {
			after.Files = append(after.Files, source.File{Name: file.Name, Origin: file.Origin + " (after ytt)", Data: []byte(result.YAMLFiles[name(i, j)])})
			delete(result.YAMLFiles, name(i, j))
		}
		overlaid = append(overlaid, after)
	}
	var templated bundle.Part
	for _, file := range slices.Sorted(maps.Keys(result.YAMLFiles)) {
		templated.Files = append(templated.Files, source.File{Name: file, Origin: file + " (after ytt)", Data: []byte(result.YAMLFiles[file])})
	}
	return append(overlaid, templated), append(warnings, result.Warnings...), nil
}

// normalized returns a file as kubectl reads it, in YAML that ytt cannot read otherwise: without comments,
// repeated keys or ambiguous scalars.
func normalized(ctx context.Context, file source.File) (text []byte, warnings []string, _ error) {
	values, warnings, err := manifest.ParseValues(ctx, []source.File{file})
	if err != nil {
		return nil, nil, err
	}
	for _, value := range values {
		document, err := yaml.Marshal(value.Content)
		if err != nil {
			return nil, nil, fmt.Errorf("%s cannot be written as YAML", value.Place)
		}
		text = append(append(text, "---\n"...), document...)
	}
	return text, warnings, nil
}
