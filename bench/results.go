package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

type outcome string

const (
	outcomeOK      outcome = "ok"
	outcomeCapped  outcome = "capped"
	outcomeFailed  outcome = "failed"
	outcomeSkipped outcome = "skipped"
)

type cellKey struct {
	Workload  string
	Tool      tool
	Step      step
	RoundTrip time.Duration
}

// sample is one run of one cell.
type sample struct {
	cellKey
	Outcome      outcome
	Note         string `json:",omitempty"`
	Seconds      float64
	Requests     int
	PeakInFlight int
	// MemoryBytes is the provider's peak, without Terraform's, or one program's.
	MemoryBytes int64
	StateBytes  int64
}

type results struct {
	Machine string
	Samples []sample

	// renewed holds the cells whose earlier samples this run has replaced.
	renewed map[cellKey]bool
}

// openResults reads path, if it exists, and merges the other files over it in order.
func openResults(path string, others []string) (*results, error) {
	all, err := readResults(path)
	if errors.Is(err, fs.ErrNotExist) {
		all, err = &results{}, os.MkdirAll(filepath.Dir(path), 0o750)
	}
	if err != nil {
		return nil, err
	}
	for _, other := range others {
		part, err := readResults(other)
		if err != nil {
			return nil, err
		}
		all.Machine = part.Machine
		all.add(part.Samples)
		all.renewed = nil
	}
	return all, nil
}

func readResults(path string) (*results, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var r results
	if err := json.Unmarshal(text, &r); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &r, nil
}

func (r *results) save(path string) error {
	text, err := json.MarshalIndent(r, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o600)
}

// add drops a cell's older samples, which may be of an older build, when it first meets the cell.
func (r *results) add(samples []sample) {
	if r.renewed == nil {
		r.renewed = map[cellKey]bool{}
	}
	for _, s := range samples {
		if !r.renewed[s.cellKey] {
			r.renewed[s.cellKey] = true
			r.Samples = slices.DeleteFunc(r.Samples, func(old sample) bool { return old.cellKey == s.cellKey })
		}
		r.Samples = append(r.Samples, s)
	}
}

// cell sums up the runs of one cell. It is zero if there were none.
type cell struct {
	sample
	runs int
}

func (c cell) ok() bool { return c.Outcome == outcomeOK }

// cell gives the median run, with the median time and the highest memory. A
// run that did not finish stands for the whole cell, so that it is never hidden.
func (r *results) cell(workload string, t tool, s step, roundTrip time.Duration) cell {
	var runs []sample
	var memory int64
	for _, run := range r.Samples {
		if run.cellKey != (cellKey{workload, t, s, roundTrip}) {
			continue
		}
		if run.Outcome != outcomeOK {
			return cell{run, 1}
		}
		runs, memory = append(runs, run), max(memory, run.MemoryBytes)
	}
	n := len(runs)
	if n == 0 {
		return cell{}
	}
	slices.SortFunc(runs, func(a, b sample) int { return cmp.Compare(a.Seconds, b.Seconds) })
	median := runs[n/2]
	median.Seconds, median.MemoryBytes = (runs[(n-1)/2].Seconds+runs[n/2].Seconds)/2, memory
	return cell{median, n}
}

// roundTrips returns those that a suite was measured at, longest first.
func (r *results) roundTrips(s suite) []time.Duration {
	names := r.workloadsOf(s)
	var found []time.Duration
	for _, run := range r.Samples {
		if slices.Contains(names, run.Workload) && !slices.Contains(found, run.RoundTrip) {
			found = append(found, run.RoundTrip)
		}
	}
	slices.Sort(found)
	slices.Reverse(found)
	return found
}

func describeMachine() string {
	machine := fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	info, _ := os.ReadFile("/proc/cpuinfo") // Only Linux has it.
	for line := range strings.Lines(string(info)) {
		if name, model, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == "model name" {
			return machine + " of " + strings.TrimSpace(model)
		}
	}
	return machine
}
