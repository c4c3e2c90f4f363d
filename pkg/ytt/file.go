package ytt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"

	"carvel.dev/ytt/pkg/files"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// maxLoadFrames allows a chain of load() calls about 100 files long.
const maxLoadFrames = 1200

// input is one file as ytt sees it. It implements files.Source.
type input struct {
	source.Entry
	ctx       context.Context
	file      *files.File
	sensitive bool
	isValues  bool

	loaded   bool
	data     []byte
	err      error
	findings findings
	reads    int
}

func (in *input) Description() string           { return in.Origin }
func (in *input) RelativePath() (string, error) { return in.Name, nil }

// Bytes is called for every use of the file, which makes it the one place to stop a cancelled run,
// or files that load each other until the stack overflows.
func (in *input) Bytes() ([]byte, error) {
	if err := in.ctx.Err(); err != nil {
		return nil, err
	}
	in.reads++
	if in.reads > 1 && in.file.Type() != files.TypeUnknown && runtime.Callers(maxLoadFrames, make([]uintptr, 1)) > 0 {
		return nil, fmt.Errorf("%w: %s", errLoadCycle, in.Origin)
	}
	in.load()
	return in.data, in.err
}

var errLoadCycle = errors.New("files load each other without end")

// load keeps its error for Bytes, as a fault in a file that ytt never reads is no fault.
func (in *input) load() {
	if in.loaded {
		return
	}
	in.loaded = true
	in.data, in.err = in.Read()
	// Text templates and data files are not parsed, so their bytes must stay as they are.
	if in.err == nil && (in.isYAML() || in.file.Type() == files.TypeStarlark) {
		in.data, in.err = source.Text(in.Origin, in.data)
	}
	if in.err == nil && in.isYAML() {
		in.findings, in.err = inspect(in.Origin, in.data)
	}
}

func (in *input) isYAML() bool { return in.isValues || in.file.Type() == files.TypeYAML }

func (in *input) holdsValues() bool {
	return in.isValues || in.isYAML() && bytes.Contains(in.data, []byte("@data/values"))
}

func (in *input) isAnnotated() bool { return bytes.Contains(in.data, []byte("#@")) }

// skipTemplating spares a file with no annotations two of ytt's three parses, those that search it
// for a schema and for data values. The output is the same.
func (in *input) skipTemplating() {
	if in.err == nil && !in.isAnnotated() {
		in.file.MarkForOutput(in.file.IsForOutput())
		in.file.MarkTemplate(false)
	}
}
