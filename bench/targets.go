package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	targetRoundTrip   = 30 * time.Millisecond
	targetGrowth      = 10 // The larger scale workloads are ten times the smaller.
	targetCrowding    = 1.5
	targetMemoryBytes = 400e6
)

// race is a speed target: how many times as fast as the fastest of some rivals each step must be.
type race struct {
	label   string
	rivals  []tool
	factors map[step]float64
	// without names a workload that the means leave out.
	without string
}

var (
	againstKapp  = race{label: "kapp", rivals: []tool{toolKapp}, factors: bySteps(3, 2, 2.5, 2.5)}
	againstPeers = race{label: "the fastest peer", rivals: peers, factors: bySteps(2, 2, 2, 2)}
	againstHelm  = race{label: "helm_release", rivals: []tool{toolHelm}, factors: bySteps(4, 2, 5, 3)}
)

func bySteps(create, plan, change, destroy float64) map[step]float64 {
	return map[step]float64{stepCreate: create, stepPlan: plan, stepChange: change, stepDestroy: destroy}
}

func (s suite) races() []race {
	switch {
	case s == suiteMain:
		narrowed := againstPeers
		narrowed.label, narrowed.without = againstPeers.label+", without "+manyConfigMaps, manyConfigMaps
		return []race{againstKapp, againstPeers, narrowed}
	case s == suiteHeldOut:
		return []race{againstKapp, againstPeers}
	case s.isCharts():
		return []race{againstHelm}
	default:
		return nil
	}
}

// entrants returns the workloads of a suite that a race's means are over.
func (r *results) entrants(s suite, against race) []string {
	return slices.DeleteFunc(r.workloadsOf(s), func(name string) bool { return name == against.without })
}

type verdict struct {
	target, measured string
	met              bool
	// partial means that some of the cells that the target is about have no figure.
	partial bool
}

// verdicts judges every target for which there are figures.
func (r *results) verdicts() []verdict {
	var all []verdict
	for _, s := range allSuites {
		all = append(all, r.speedVerdicts(s)...)
		all = append(all, r.neverSlowerVerdict(s)...)
	}
	all = append(all, r.growthVerdicts("10-overlays", "100-overlays")...)
	all = append(all, r.growthVerdicts("50-rolled-back", "500-rolled-back")...)
	all = append(all, r.growthVerdicts("500-objects", "5000-objects")...)
	all = append(all, r.growthVerdicts("20-apps", "200-apps")...)
	all = append(all, r.memoryVerdicts("kube-prometheus", "5000-objects")...)
	all = append(all, r.crowdingVerdict()...)
	return append(all, r.renderVerdicts()...)
}

func (r *results) ours(workload string, s step) cell {
	return r.cell(workload, toolCarvel, s, targetRoundTrip)
}

func (r *results) speedVerdicts(s suite) []verdict {
	var all []verdict
	for _, against := range s.races() {
		names := r.entrants(s, against)
		for _, st := range allSteps {
			if got := r.speedup(names, against.rivals, st, targetRoundTrip); got.cells > 0 {
				all = append(all, verdict{
					target:   fmt.Sprintf("%s: %s %g× as fast as %s", s, st, against.factors[st], against.label),
					measured: fmt.Sprintf("%s over %d of %d workloads", got, got.cells, len(names)),
					met:      got.factor >= against.factors[st],
					partial:  got.cells < len(names),
				})
			}
		}
	}
	return all
}

func (r *results) neverSlowerVerdict(s suite) []verdict {
	var misses []string
	compared := 0
	for _, name := range r.workloadsOf(s) {
		for _, st := range allSteps {
			ours, kapp := r.ours(name, st), r.cell(name, toolKapp, st, targetRoundTrip)
			if ours.runs == 0 || !kapp.ok() {
				continue
			}
			compared++
			if !ours.ok() || ours.Seconds > kapp.Seconds {
				misses = append(misses, name+" "+string(st))
			}
		}
	}
	if compared == 0 {
		return nil
	}
	return []verdict{{
		target:   fmt.Sprintf("%s: no cell slower than kapp", s),
		measured: fmt.Sprintf("%d cells; misses: %s", compared, cmp.Or(strings.Join(misses, ", "), "none")),
		met:      len(misses) == 0,
		partial:  compared < len(r.workloadsOf(s))*len(allSteps),
	}}
}

func (r *results) growthVerdicts(smaller, larger string) []verdict {
	var all []verdict
	for _, s := range allSteps {
		small, large := r.ours(smaller, s), r.ours(larger, s)
		if !small.ok() || !large.ok() {
			continue
		}
		seconds, memory := large.Seconds/small.Seconds, float64(large.MemoryBytes)/float64(small.MemoryBytes)
		all = append(all, verdict{
			target:   fmt.Sprintf("%s to %s: %s grows at most %d×", smaller, larger, s, targetGrowth),
			measured: fmt.Sprintf("time %.1f×, memory %.1f×", seconds, memory),
			met:      seconds <= targetGrowth && memory <= targetGrowth,
		})
	}
	return all
}

func (r *results) memoryVerdicts(names ...string) []verdict {
	var all []verdict
	for _, name := range names {
		var peak int64
		partial := false
		for _, s := range allSteps {
			c := r.ours(name, s)
			peak, partial = max(peak, c.MemoryBytes), partial || !c.ok()
		}
		if peak > 0 {
			all = append(all, verdict{
				target:   fmt.Sprintf("%s: the provider stays under %s", name, formatBytes(targetMemoryBytes)),
				measured: formatBytes(peak),
				met:      peak < targetMemoryBytes,
				partial:  partial,
			})
		}
	}
	return all
}

func (r *results) crowdingVerdict() []verdict {
	empty, crowded := r.ours("empty-cluster", stepPlan), r.ours("crowded-cluster", stepPlan)
	if !empty.ok() || !crowded.ok() {
		return nil
	}
	ratio := crowded.Seconds / empty.Seconds
	return []verdict{{
		target:   fmt.Sprintf("a plan in a crowded cluster takes at most %g× as long", targetCrowding),
		measured: fmt.Sprintf("%.2f×", ratio),
		met:      ratio <= targetCrowding,
	}}
}

func (r *results) renderVerdicts() []verdict {
	var all []verdict
	for _, name := range r.workloadsOf(suiteRender) {
		ours, idle, program := r.cell(name, toolCarvel, stepPlan, 0), r.cell(name, toolIdle, stepPlan, 0), r.cell(name, toolYtt, stepPlan, 0)
		if !ours.ok() || !idle.ok() || !program.ok() {
			continue
		}
		added := ours.Seconds - idle.Seconds
		all = append(all, verdict{
			target:   name + ": carvel_ytt adds less to an idle plan than the ytt program takes",
			measured: fmt.Sprintf("%.0f ms against %.0f ms", added*1000, program.Seconds*1000),
			met:      added < program.Seconds,
		})
	}
	return all
}
