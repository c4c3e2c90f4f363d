package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/carvel-dev/terraform-provider-carvel/test/checkout"
)

const (
	// settle lets the controllers finish one step's work before the next is timed.
	settle = 250 * time.Millisecond
	// namespaceTimer outlasts Kubernetes' last timer for a deleted Namespace, which would delete the next of its name early.
	namespaceTimer = 5 * time.Second
	// renderRepeats multiplies -runs, since a render's cost is a small difference of two times.
	renderRepeats = 3
)

type runner struct {
	opts    options
	results *results
	scratch string
	mirrors []string
	stage   stage
}

func measure(ctx context.Context, opts options, all *results) (err error) {
	peerMirror, err := checkout.PeerMirror()
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "carvel-bench-")
	if err != nil {
		return err
	}
	mirror := filepath.Join(scratch, "mirror")
	r := &runner{opts: opts, results: all, scratch: scratch, mirrors: []string{mirror, peerMirror}, stage: stage{verbose: opts.verbose}}
	defer func() { err = errors.Join(err, r.stage.discard(), os.RemoveAll(scratch)) }()
	if err := checkout.MirrorProvider(ctx, mirror); err != nil {
		return err
	}
	all.Machine = describeMachine()

	for _, w := range opts.chosen() {
		apps, err := w.apps()
		if errors.Is(err, checkout.ErrNoCorpus) {
			log.Printf("skipping %s: %v", w.name, err)
			continue
		} else if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		for _, roundTrip := range r.roundTrips(w.suite) {
			if err := r.interleave(ctx, w, apps, roundTrip); err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
		}
	}
	return nil
}

func (r *runner) roundTrips(s suite) []time.Duration {
	switch {
	case len(s.races()) > 0:
		return r.opts.roundTrips
	case s == suiteRender:
		return []time.Duration{0}
	default:
		return r.opts.roundTrips[:1]
	}
}

// interleave gives each tool one run in turn, so that a slow spell of the machine falls on all of them.
func (r *runner) interleave(ctx context.Context, w workload, apps []app, roundTrip time.Duration) error {
	runs := r.opts.runs
	if w.suite == suiteRender {
		runs *= renderRepeats
	}
	spent := map[tool]time.Duration{}
	for range runs {
		for _, t := range w.suite.tools() {
			if !slices.Contains(r.opts.tools, t) || spent[t] > r.opts.budget {
				continue
			}
			samples, err := r.runTrial(ctx, trial{workload: w, apps: apps, tool: t, peerParallelism: r.opts.peerParallelism}, roundTrip)
			if err != nil {
				return err
			}
			for _, s := range samples {
				log.Printf("%-18s %-5s %-19s %-7s %6.2f s %5d requests  %s %s", s.Workload, s.RoundTrip, s.Tool, s.Step, s.Seconds, s.Requests, s.Outcome, s.Note)
				spent[t] += time.Duration(s.Seconds * float64(time.Second))
				if s.Outcome != outcomeOK {
					spent[t] += r.opts.budget // It would only happen again.
				}
			}
			r.results.add(samples)
			if err := r.results.save(r.opts.results); err != nil {
				return err
			}
		}
	}
	return nil
}

// runTrial returns a tool's failure as a sample. Its error is the benchmark's own.
func (r *runner) runTrial(ctx context.Context, t trial, roundTrip time.Duration) ([]sample, error) {
	path, err := os.MkdirTemp(r.scratch, "")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(path)
	env, err := checkout.OfflineEnv(path, r.mirrors...)
	if err != nil {
		return nil, err
	}
	t.dir = &workdir{path: path, env: append(env, r.opts.env...), verbose: r.opts.verbose}
	if err := t.writeInputs(t.apps); err != nil {
		return nil, err
	}
	if t.usesTerraform() {
		if err := t.dir.run(ctx, "terraform", "init"); err != nil {
			return nil, err
		}
	}
	if t.workload.suite != suiteRender {
		return r.runLifecycle(ctx, t, roundTrip)
	}
	// An idle cluster would still take its share of the processors.
	if err := r.stage.discard(); err != nil {
		return nil, err
	}
	return []sample{r.timeStep(ctx, t, stepPlan, 0)}, ctx.Err()
}

func (t trial) writeInputs(apps []app) error {
	in, err := inputs(t.workload.suite, t.tool, apps)
	if err != nil {
		return err
	}
	return t.dir.write(in)
}

func (t trial) writeChange() error {
	if edits := t.apps[0].edits; edits != nil {
		return t.dir.write(edits)
	}
	changed, err := withOneChange(t.apps)
	if err != nil {
		return err
	}
	return t.writeInputs(changed)
}

func (r *runner) timeStep(ctx context.Context, t trial, s step, roundTrip time.Duration) sample {
	limit := r.opts.peerCap
	if !slices.Contains(peers, t.tool) {
		limit *= 10
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()

	t.dir.memory.take()
	start := time.Now()
	err := t.perform(ctx, s)
	measured := sample{
		cellKey:     cellKey{t.workload.name, t.tool, s, roundTrip},
		Outcome:     outcomeOK,
		Seconds:     time.Since(start).Seconds(),
		MemoryBytes: t.dir.memory.take(),
		StateBytes:  t.dir.stateBytes(),
	}
	switch {
	case err == nil:
	case errors.Is(err, errPlanNotEmpty):
		measured.Note = err.Error()
	case ctx.Err() != nil:
		measured.Outcome, measured.Seconds = outcomeCapped, limit.Seconds()
	default:
		measured.Outcome, measured.Note = outcomeFailed, err.Error()
	}
	return measured
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
