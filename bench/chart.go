package main

import (
	"fmt"
	"slices"
	"strings"
)

// The chart's layout, in pixels.
const (
	chartTop    = 84
	chartLeft   = 140
	panelWidth  = 190
	barLength   = 130
	barPitch    = 12
	panelMargin = 16
	legendPitch = 120
)

// These stay distinct under the common kinds of colour blindness.
var colors = map[tool]string{
	toolCarvel:     "#0072b2",
	toolFiles:      "#56b4e9",
	toolKapp:       "#999999",
	toolHelm:       "#e69f00",
	toolKubectl:    "#009e73",
	toolKubernetes: "#cc79a7",
}

// chart draws a panel for each workload and step at the target round trip.
// Each panel has its own linear scale, as times span three orders of magnitude.
func chart(r *results) string {
	var body strings.Builder
	text := func(x, y int, attributes, content string) {
		fmt.Fprintf(&body, "<text x=\"%d\" y=\"%d\" %s>%s</text>\n", x, y, attributes, content)
	}
	bar := func(x, y int, length float64, t tool) {
		fmt.Fprintf(&body, "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n", x, y, length, barPitch-2, colors[t])
	}
	const bold = `font-weight="bold"`

	text(10, 22, bold, fmt.Sprintf("Seconds for a whole run, %s from the cluster. Shorter is better; each panel has its own scale.", targetRoundTrip))
	for i, t := range deployers {
		bar(chartLeft+i*legendPitch, 36, 10, t)
		text(chartLeft+i*legendPitch+15, 45, "", string(t))
	}
	for i, s := range allSteps {
		text(chartLeft+i*panelWidth, chartTop-10, bold, string(s))
	}
	y, panelHeight := chartTop, len(deployers)*barPitch
	for _, name := range slices.Concat(r.workloadsOf(suiteMain), r.workloadsOf(suiteHeldOut)) {
		if !slices.ContainsFunc(r.Samples, func(s sample) bool { return s.Workload == name && s.RoundTrip == targetRoundTrip }) {
			continue
		}
		text(10, y+panelHeight/2+3, "", name)
		for column, s := range allSteps {
			cells := make([]cell, len(deployers))
			longest := 0.001
			for i, t := range deployers {
				cells[i] = r.cell(name, t, s, targetRoundTrip)
				if cells[i].Outcome == outcomeFailed {
					cells[i].Seconds = 0
				}
				longest = max(longest, cells[i].Seconds)
			}
			for i, c := range cells {
				x, length := chartLeft+column*panelWidth, barLength*c.Seconds/longest
				bar(x, y+i*barPitch, length, deployers[i])
				text(x+int(length)+4, y+i*barPitch+9, `font-size="10"`, formatTime(c))
			}
		}
		y += panelHeight + panelMargin
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12" fill="#222">
<rect width="100%%" height="100%%" fill="#fff"/>
%s</svg>
`, chartLeft+len(allSteps)*panelWidth, y, &body)
}
