package scrub

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// shortestRun and shortestQuote are the lengths from which a piece is not there by chance.
	shortestRun   = 6
	shortestQuote = 3
	// A value longer than this, or of several lines, is a file. It is hidden by lines, as its words are everywhere.
	longestDivided = 1024
)

var (
	// Quote matches a text in quotes, as the errors of Go and of parsers give it.
	Quote = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|\B'(?:[^'\\\n]|\\.)*'|` + "`[^`\n]*`")
	// Words and names have neither digits, nor symbols, nor capitals inside.
	wordy = regexp.MustCompile(`^[ ._/:-]*(?:[A-Z]?[a-z]*(?:[ ._/:-]+|$))+$`)
)

// pieces finds the parts of values.
type pieces struct {
	values []string
	// runs holds each stretch of shortestRun bytes, with the length of the shortest value that has it.
	runs map[string]int
}

func (p *pieces) add(value string) {
	if value = strings.TrimSpace(value); len(value) > longestDivided || strings.Contains(value, "\n") {
		return
	}
	p.values = append(p.values, value)
	for _, form := range slices.Compact(spellings(value)) {
		for i := 0; i+shortestRun <= len(form); i++ {
			run := form[i : i+shortestRun]
			if known := p.runs[run]; known == 0 || len(value) < known {
				p.runs[run] = len(value)
			}
		}
	}
}

func (p *pieces) find(message string) []span {
	return append(p.findRuns(message), p.findQuoted(message)...)
}

// findRuns leaves a stretch that reads as words, such as "postgres" of a URL, unless it is much of its value.
func (p *pieces) findRuns(message string) (found []span) {
	valueLength := func(at int) int { return p.runs[message[at:min(at+shortestRun, len(message))]] }
	for start := 0; start < len(message); start++ {
		length := valueLength(start)
		if length == 0 {
			continue
		}
		last := start
		for valueLength(last+1) > 0 {
			last++
		}
		if run := message[start : last+shortestRun]; 2*len(run) >= length || !wordy.MatchString(run) {
			found = append(found, span{start, start + len(run)})
		}
		start = last
	}
	return found
}

// findQuoted finds shorter pieces where they stand alone, as in `invalid port ":abc"`.
func (p *pieces) findQuoted(message string) (found []span) {
	isPiece := func(at span) bool {
		text := message[at.start:at.end]
		return len(text) >= shortestQuote && slices.ContainsFunc(p.values, func(value string) bool { return strings.Contains(value, text) })
	}
	for _, at := range Quote.FindAllStringIndex(message, -1) {
		if inside := (span{at[0] + 1, at[1] - 1}); isPiece(inside) || isPiece(inside.trim(message)) {
			found = append(found, inside)
		}
	}
	return found
}
