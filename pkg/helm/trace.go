package helm

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"
)

// Trace says where the values that a render made up, or took from earlier ones, came to stand in its objects.
type Trace []traced

type traced struct {
	Site
	sightings []sighting
}

// sighting is a value, or what the chart turned it into, in a line of a field.
type sighting struct {
	field
	// layer counts the rounds of base64 around the line.
	layer               int
	before, text, after string
	// label is the word that leads up to the value, which tells it from others in the same field.
	label string
}

// Trace follows the values of out, which is the render of req.
func (c *Chart) Trace(ctx context.Context, req Request, out *Output) (trace Trace) {
	used := slices.DeleteFunc(slices.Clone(out.Generated), func(v Value) bool {
		return !out.used[v.Site] || len(v.texts()) == 0 || len(v.texts()[0]) < shortestRecovered
	})
	if len(used) == 0 {
		return nil
	}
	fields := fieldsOf(ctx, out.Manifests, req.Namespace)
	for _, value := range used {
		sightings := plainSightings(fields, strings.TrimSpace(value.texts()[0]))
		if len(sightings) == 0 && value.isRandomText() {
			// The chart has changed it beyond recognition. Whatever differs with another value derives from it.
			req.Generated, req.StandIn = out.Generated.without(value.Site), 2
			if other, err := c.Render(ctx, req); err == nil {
				sightings = derivedSightings(fields, fieldsOf(ctx, other.Manifests, req.Namespace))
			}
		}
		for i, s := range sightings {
			sightings[i].label = labelIn(s.before, used.Texts())
		}
		slices.SortFunc(sightings, func(a, b sighting) int { return cmp.Compare(a.place(), b.place()) })
		trace = append(trace, traced{value.Site, sightings})
	}
	return trace
}

func plainSightings(fields map[field][]string, value string) (sightings []sighting) {
	for at, layers := range fields {
		for layer, text := range layers {
			if before, after, found := strings.Cut(text, value); found {
				after, _, _ = strings.Cut(after, "\n")
				sightings = append(sightings, sighting{field: at, layer: layer, before: before[strings.LastIndex(before, "\n")+1:], text: value, after: after})
			}
		}
	}
	return sightings
}

// derivedSightings leaves out the annotations of pods, where a checksum stands for much else than the value.
func derivedSightings(fields, others map[field][]string) (sightings []sighting) {
	for at, ours := range fields {
		theirs := others[at]
		if len(theirs) == 0 || ours[0] == theirs[0] || strings.Contains(at.path, "template.metadata.annotations") {
			continue
		}
		layer := 0
		for layer+1 < min(len(ours), len(theirs)) && isReadable(ours[layer+1]) && isReadable(theirs[layer+1]) {
			layer++
		}
		lines, otherLines := strings.Split(ours[layer], "\n"), strings.Split(theirs[layer], "\n")
		for i, line := range lines[:min(len(lines), len(otherLines))] {
			if line != otherLines[i] {
				before, text, after := differingWords(line, otherLines[i])
				sightings = append(sightings, sighting{field: at, layer: layer, before: before, text: text, after: after})
			}
		}
	}
	return sightings
}

// differingWords cuts a line around what another does not share. It cuts no word, as two hashes may begin alike by chance.
func differingWords(line, other string) (before, text, after string) {
	start, end, shorter := 0, 0, min(len(line), len(other))
	for start < shorter && line[start] == other[start] {
		start++
	}
	for start+end < shorter && line[len(line)-1-end] == other[len(other)-1-end] {
		end++
	}
	before, after = strings.TrimRightFunc(line[:start], inWord), strings.TrimLeftFunc(line[len(line)-end:], inWord)
	return before, line[len(before) : len(line)-len(after)], after
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isReadable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r == unicode.ReplacementChar || !unicode.IsPrint(r) && !unicode.IsSpace(r) })
}

// labelIn returns the last word of a line's start that was not made up.
func labelIn(before string, madeUp []string) string {
	for _, text := range madeUp {
		before = strings.ReplaceAll(before, text, "")
	}
	words := strings.Fields(strings.TrimRight(before, " \t:=\"'"))
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}
