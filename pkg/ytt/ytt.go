// Package ytt renders templates with ytt's own engine, in this process.
package ytt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"carvel.dev/ytt/pkg/cmd/template"
	"carvel.dev/ytt/pkg/version"
	_ "carvel.dev/ytt/pkg/yttlibraryext" // registers @ytt:toml

	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/starlock"
)

// Version is the ytt release that is linked in.
const Version = "0.52.0"

func init() {
	// Only ytt's own release build sets this, and version.require_at_least fails without it.
	version.Version = Version
}

// Request is one run of ytt. Texts may be indented heredocs.
type Request struct {
	// Data holds YAML files that come first. They are never run as templates, and errors quote nothing of them.
	Data []source.File
	// Templates, in the order in which overlays apply.
	Files       []string
	InlineFiles map[string]string
	ConfigYAML  string

	// Data values, from the lowest precedence to the highest.
	ValuesFiles []string
	DataValues  []string
	Values      map[string]string
	ValuesYAML  map[string]string

	FileMarks                []string
	AllowSymlinkDestinations []string
	IgnoreUnknownComments    bool
	Strict                   bool

	// read is set by ReadFiles.
	read map[string][]source.Entry
}

// Result is what a run produced.
type Result struct {
	// YAML is what the ytt program prints.
	YAML string
	// Documents are the parts of YAML between its "---" lines.
	Documents []string
	// Manifests are the Kubernetes objects among Documents, each once.
	Manifests []Manifest
	// OutputFiles holds YAML and text output by file name.
	OutputFiles map[string]string
	// YAMLFiles holds the YAML output alone.
	YAMLFiles map[string]string
	// Inputs lists the path or URL of each template and values file.
	Inputs   []string
	Warnings []string
}

// Render runs ytt. Its errors and warnings hold no data value, and no text of InlineFiles or
// ConfigYAML other than map keys.
func Render(ctx context.Context, req Request) (*Result, error) {
	in, err := gather(ctx, req)
	if err != nil {
		return nil, err
	}
	opts := template.NewOptions()
	opts.IgnoreUnknownComments = req.IgnoreUnknownComments
	opts.StrictYAML = req.Strict
	if opts.DataValuesFlags, err = in.valueFlags(req); err != nil {
		return nil, err
	}

	result, err := starlock.Run(ctx, in.job(), func() (*Result, error) {
		var ui warningsUI
		out := opts.RunWithFiles(template.Input{Files: in.templates}, &ui)
		if out.Err != nil {
			return nil, out.Err
		}
		result, err := newResult(out)
		if err == nil {
			result.Warnings = append(result.Warnings, ui.warnings...)
		}
		return result, err
	})
	_, ranAway := errors.AsType[*starlock.RunawayError](err)
	panicked, _ := errors.AsType[*parallel.PanicError](err)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case ranAway:
		return nil, err
	case panicked != nil:
		return nil, in.explainPanic(panicked)
	case err != nil:
		// A new error, so that nothing can unwrap the original.
		return nil, errors.New(in.explain(newRedactor(req, in).redact(err.Error())))
	}
	for _, input := range in.all {
		result.Inputs = append(result.Inputs, input.Origin)
	}
	result.Warnings = append(in.warnings(), result.Warnings...)
	return result, nil
}

// job gives a run memory for the several trees that ytt makes of each file.
func (in *inputs) job() starlock.Job {
	const memoryPerByte = 200
	job := starlock.Job{Name: "ytt", Time: 10 * time.Minute, Memory: starlock.BaseMemory}
	for _, input := range in.all {
		job.Memory += memoryPerByte * uint64(len(input.data))
	}
	return job
}

// warningsUI drops ytt's debug output, which is every value and template in full.
type warningsUI struct{ warnings []string }

func (*warningsUI) Printf(string, ...any)  {}
func (*warningsUI) Debugf(string, ...any)  {}
func (*warningsUI) DebugWriter() io.Writer { return io.Discard }

func (ui *warningsUI) Warnf(format string, args ...any) {
	ui.warnings = append(ui.warnings, strings.TrimPrefix(strings.TrimSpace(fmt.Sprintf(format, args...)), "Warning: "))
}
