package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

func markdown(r *results) string {
	var out strings.Builder
	fmt.Fprintf(&out, "Measured on %s. Times are medians, in seconds. Memory is the peak of the provider alone, or of one program.\n", r.Machine)
	if verdicts := r.verdicts(); len(verdicts) > 0 {
		out.WriteString("\n## Targets\n\n| Target | Measured | Result |\n|---|---|---|\n")
		for _, v := range verdicts {
			result := "**missed**"
			if v.met {
				result = "met"
			}
			if v.partial {
				result += ", on part of the cells"
			}
			writeRow(&out, v.target, v.measured, result)
		}
	}
	for _, s := range allSuites {
		for _, roundTrip := range r.roundTrips(s) {
			fmt.Fprintf(&out, "\n## %s, round trip %s\n\n", s, roundTrip)
			writeCells(&out, r, s, roundTrip)
			if len(s.races()) > 0 {
				writeSpeedups(&out, r, s, roundTrip)
			}
		}
	}
	return out.String()
}

func writeCells(out *strings.Builder, r *results, s suite, roundTrip time.Duration) {
	out.WriteString("| Workload | Tool | create | plan | change | destroy | Requests, by step | In flight | Memory | State | Runs |\n")
	out.WriteString("|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|\n")
	var notes []string
	for _, name := range r.workloadsOf(s) {
		for _, t := range s.tools() {
			var times, requests []string
			var peak cell
			for _, st := range allSteps {
				c := r.cell(name, t, st, roundTrip)
				times, requests = append(times, formatTime(c)), append(requests, formatRequests(c))
				peak.runs, peak.PeakInFlight = max(peak.runs, c.runs), max(peak.PeakInFlight, c.PeakInFlight)
				peak.MemoryBytes, peak.StateBytes = max(peak.MemoryBytes, c.MemoryBytes), max(peak.StateBytes, c.StateBytes)
				if c.Note != "" && c.Outcome != outcomeSkipped {
					notes = append(notes, fmt.Sprintf("- %s, %s, %s: %s\n", name, t, st, c.Note))
				}
			}
			if peak.runs > 0 {
				writeRow(out, slices.Concat([]string{name, string(t)}, times, []string{
					strings.Join(requests, " / "), fmt.Sprint(peak.PeakInFlight),
					formatBytes(peak.MemoryBytes), formatBytes(peak.StateBytes), fmt.Sprint(peak.runs),
				})...)
			}
		}
	}
	if len(notes) > 0 {
		out.WriteString("\n" + strings.Join(notes, ""))
	}
}

func writeSpeedups(out *strings.Builder, r *results, s suite, roundTrip time.Duration) {
	out.WriteString("\n| carvel is this many times as fast | as | create | plan | change | destroy |\n|---|---|--:|--:|--:|--:|\n")
	write := func(label string, names []string, rivalsLabel string, rivals []tool) {
		row := []string{label, rivalsLabel}
		compared := 0
		for _, st := range allSteps {
			got := r.speedup(names, rivals, st, roundTrip)
			text := got.String()
			if got.cells > 0 && got.cells < len(names) {
				text += fmt.Sprintf(" (%d of %d)", got.cells, len(names))
			}
			row, compared = append(row, text), compared+got.cells
		}
		if compared > 0 {
			writeRow(out, row...)
		}
	}
	for _, against := range s.races() {
		names := r.entrants(s, against)
		// A narrowed race would only repeat the rows of the whole one.
		if against.without == "" {
			for _, name := range names {
				write(name, []string{name}, against.label, against.rivals)
			}
		}
		write("**geometric mean**", names, against.label, against.rivals)
	}
}

func writeRow(out *strings.Builder, columns ...string) {
	fmt.Fprintf(out, "| %s |\n", strings.Join(columns, " | "))
}

func formatTime(c cell) string {
	switch {
	case c.Outcome == outcomeCapped:
		return fmt.Sprintf("over %g", c.Seconds)
	case !c.ok():
		return string(c.Outcome)
	case c.Seconds < 10:
		return fmt.Sprintf("%.2f", c.Seconds)
	default:
		return fmt.Sprintf("%.1f", c.Seconds)
	}
}

func formatRequests(c cell) string {
	if !c.ok() {
		return "-"
	}
	return fmt.Sprint(c.Requests)
}

func formatBytes(n int64) string {
	switch {
	case n == 0:
		return ""
	case n < 1e6:
		return fmt.Sprintf("%.0f kB", float64(n)/1e3)
	case n < 1e7:
		return fmt.Sprintf("%.1f MB", float64(n)/1e6)
	default:
		return fmt.Sprintf("%.0f MB", float64(n)/1e6)
	}
}
