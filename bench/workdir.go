package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/carvel-dev/terraform-provider-carvel/test/checkout"
)

// workdir is where one trial's programs run. It is also their HOME, so a
// tool's disk caches are cold for its first step and warm for the rest.
type workdir struct {
	path    string
	env     []string
	verbose bool
	memory  memoryGauge
}

func (d *workdir) write(in files) error {
	for name, content := range in {
		path := filepath.Join(d.path, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// stateBytes is zero for a tool that keeps no state file.
func (d *workdir) stateBytes() int64 {
	info, err := os.Stat(filepath.Join(d.path, "terraform.tfstate"))
	if err != nil {
		return 0
	}
	return info.Size()
}

// run runs a pinned program. When ctx ends it kills the program's providers too.
func (d *workdir) run(ctx context.Context, program string, args ...string) error {
	path, err := checkout.Tool(program)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env = d.path, d.env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if d.verbose {
		cmd.Stdout, cmd.Stderr = os.Stderr, io.MultiWriter(&stderr, os.Stderr)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer d.memory.watch(cmd.Process.Pid, program == "terraform")()
	if err := cmd.Wait(); err != nil {
		return newProgramError(program, err, stderr.String())
	}
	return nil
}

type programError struct {
	program string
	exit    error
	// said is all of the program's standard error, on one line.
	said string
}

func newProgramError(program string, exit error, stderr string) error {
	return &programError{program: program, exit: exit, said: strings.Join(strings.Fields(stderr), " ")}
}

func (e *programError) Error() string {
	return fmt.Sprintf("%s: %v: %.240s", e.program, e.exit, e.said)
}
func (e *programError) Unwrap() error { return e.exit }
