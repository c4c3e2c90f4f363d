package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// runLifecycle takes a deploying tool through the chosen steps. If create is
// not among them it runs unmeasured and with no delay, which is how to get the
// later steps of a peer whose create is capped.
func (r *runner) runLifecycle(ctx context.Context, t trial, roundTrip time.Duration) ([]sample, error) {
	if err := r.stage.prepare(ctx, t.workload, t.apps); err != nil {
		return nil, err
	}
	if err := r.stage.introduce(t.dir); err != nil {
		return nil, err
	}

	var samples []sample
	var stopped string // Why the remaining steps cannot run.
	clean := false
	for _, s := range allSteps {
		chosen := slices.Contains(r.opts.steps, s)
		if !chosen && s != stepCreate {
			continue
		}
		if stopped != "" {
			samples = append(samples, sample{cellKey: cellKey{t.workload.name, t.tool, s, roundTrip}, Outcome: outcomeSkipped, Note: stopped})
			continue
		}
		delay := roundTrip
		if !chosen {
			delay = 0
		}
		measured, present, err := r.runStep(ctx, t, s, delay)
		if err != nil {
			return nil, err
		}
		if chosen {
			samples = append(samples, measured)
		}
		// A killed run leaves no state to go on from.
		if measured.Outcome == outcomeCapped || measured.Outcome == outcomeFailed && s == stepCreate {
			stopped = fmt.Sprintf("%s %s", s, measured.Outcome)
		}
		clean = measured.Outcome == outcomeOK && present == 0
	}
	// A published chart may leave its hooks' objects, which the census does not count and the next tool would meet.
	if !clean || t.workload.suite == suiteOtherCharts {
		return samples, r.stage.discard()
	}
	if slices.ContainsFunc(t.apps[0].objects, func(o object) bool { return o.GetKind() == "Namespace" }) {
		return samples, pause(ctx, namespaceTimer)
	}
	return samples, nil
}

// runStep times a step, and then checks the cluster rather than trust the tool.
func (r *runner) runStep(ctx context.Context, t trial, s step, roundTrip time.Duration) (measured sample, present int, err error) {
	if s == stepChange {
		if err := t.writeChange(); err != nil {
			return sample{}, 0, err
		}
	}
	if err := pause(ctx, settle); err != nil {
		return sample{}, 0, err
	}
	r.stage.setRoundTrip(roundTrip)
	r.stage.takeTraffic()
	measured = r.timeStep(ctx, t, s, roundTrip)
	traffic := r.stage.takeTraffic()
	measured.Requests, measured.PeakInFlight = traffic.Requests, traffic.PeakInFlight
	if measured.Outcome != outcomeOK {
		return measured, 0, ctx.Err()
	}

	present, total, err := r.stage.census(ctx, t.apps)
	switch {
	case s == stepDestroy && present > 0:
		measured.Note = fmt.Sprintf("returned with %d of %d objects left", present, total)
	case s != stepDestroy && present < total:
		measured.Outcome, measured.Note = outcomeFailed, fmt.Sprintf("only %d of %d objects exist", present, total)
	case s == stepChange && traffic.Writes == 0:
		measured.Outcome, measured.Note = outcomeFailed, "it wrote nothing"
	}
	return measured, present, err
}
