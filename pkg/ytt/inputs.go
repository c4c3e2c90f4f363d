package ytt

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"carvel.dev/ytt/pkg/cmd/template"
	"carvel.dev/ytt/pkg/files"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

const (
	configName = "stdin.yml" // the ytt program's name for standard input, which file marks may use

	maxWarnings = 10
)

// inputs are the files of one run.
type inputs struct {
	all       []*input
	templates []*files.File
	values    []valuesSource
}

func gather(ctx context.Context, req Request) (*inputs, error) {
	in := &inputs{}
	entries, err := req.list(ctx, req.Files)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		in.templates = append(in.templates, in.add(ctx, entry).file)
	}
	for _, name := range slices.Sorted(maps.Keys(req.InlineFiles)) {
		if err := in.addInline(ctx, name, req.InlineFiles[name]); err != nil {
			return nil, err
		}
	}
	if req.ConfigYAML != "" {
		if err := in.addInline(ctx, configName, req.ConfigYAML); err != nil {
			return nil, err
		}
	}

	// Marks decide how a file is read, so they apply before ytt runs.
	marks := template.FileMarksOpts{FileMarks: req.FileMarks}
	if in.templates, err = marks.Apply(files.NewSortedFiles(in.templates)); err != nil {
		return nil, err
	}
	kept := make(map[*files.File]bool, len(in.templates))
	for _, file := range in.templates {
		kept[file] = true
	}
	in.all = slices.DeleteFunc(in.all, func(input *input) bool { return !kept[input.file] })

	// No mark applies to the data, and no mark may make it vanish from the output.
	in.templates = files.NewSortedFiles(append(in.addData(ctx, req.Data), in.templates...))

	if err := in.addValues(ctx, req); err != nil {
		return nil, err
	}
	for _, input := range in.all {
		if input.isYAML() && ctx.Err() == nil {
			input.load()
			input.skipTemplating()
		}
	}
	return in, nil
}

func (in *inputs) add(ctx context.Context, entry source.Entry) *input {
	added := &input{Entry: entry, ctx: ctx}
	added.file = files.MustNewFileFromSource(added) // fails only if RelativePath does
	// ytt would leave A.YAML out without a word, and kapp would then delete its objects.
	if ext := path.Ext(entry.Name); added.file.Type() == files.TypeUnknown && (strings.EqualFold(ext, ".yaml") || strings.EqualFold(ext, ".yml")) {
		added.file.MarkType(files.TypeYAML)
	}
	in.all = append(in.all, added)
	return added
}

func (in *inputs) addData(ctx context.Context, data []source.File) (added []*files.File) {
	for _, file := range data {
		input := in.add(ctx, source.Entry{Name: file.Name, Origin: file.Origin, Read: func() ([]byte, error) { return file.Data, nil }})
		input.sensitive = true
		input.file.MarkTemplate(false)
		input.file.MarkForOutput(true)
		added = append(added, input.file)
	}
	return added
}

func (in *inputs) addInline(ctx context.Context, name, text string) error {
	if name == "." || path.Clean(name) != name || path.IsAbs(name) || strings.HasPrefix(name, "../") {
		return fmt.Errorf("inline file %q: the name must be a plain relative path, such as lib/helpers.star", name)
	}
	added, err := in.addText(ctx, name, text)
	if err == nil {
		in.templates = append(in.templates, added.file)
	}
	return err
}

func (in *inputs) addText(ctx context.Context, name, text string) (*input, error) {
	file, err := source.Inline(name, text)
	if err != nil {
		return nil, err
	}
	added := in.add(ctx, source.Entry{Name: name, Origin: name, Named: true, Read: func() ([]byte, error) { return file.Data, nil }})
	added.sensitive = true
	return added, nil
}

// warnings reports, after a run, what ytt passed over in silence.
func (in *inputs) warnings() []string {
	var warnings []string
	for _, input := range in.all {
		switch {
		case input.reads == 0 && input.Named && input.file.Type() == files.TypeUnknown:
			warnings = append(warnings, fmt.Sprintf("%s adds nothing to the result: ytt takes it for a data file, and no template reads it. "+
				"To render it, set file_marks = [%q]", input.Origin, input.Name+":type=yaml-plain"))
		// In a template, equal keys may be in the branches of an if, and ytt refuses true repeats.
		case input.reads > 0 && !input.isAnnotated():
			warnings = append(warnings, input.findings.repeatedKeys...)
		}
	}
	if more := len(warnings) - maxWarnings; more > 0 {
		warnings = append(warnings[:maxWarnings], fmt.Sprintf("and %d more warnings", more))
	}
	return warnings
}
