package ytt

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

var (
	// Go's trace of a panic that ytt recovered says nothing about the template. ytt puts the
	// template's line between the trace's first line and its rest.
	goBacktrace  = regexp.MustCompile(` \(backtrace: goroutine .*|(?s:\s*(reason:\s*)?runtime/debug\.Stack\(\).*?\n *\))`)
	nonStringKey = regexp.MustCompile(`expected struct key .* to be string`)
	loadCycle    = regexp.MustCompile(errLoadCycle.Error() + `: .*`)
)

// explain rewords the failures for which ytt's own message is no help.
func (in *inputs) explain(message string) string {
	if advice := in.diagnose(message); advice != "" {
		return advice
	}
	switch {
	case loadCycle.MatchString(message):
		return loadCycle.FindString(message)
	case strings.Contains(message, " called recursively"):
		lines := strings.SplitN(message, "\n", 8)
		return "a function recurses without end:\n" + strings.Join(lines[:min(len(lines), 7)], "\n")
	case strings.Contains(message, "Expected ytt-formatted string"):
		return message + "\n\nTo allow ordinary comments in templates, set ignore_unknown_comments = true."
	default:
		return goBacktrace.ReplaceAllString(message, "")
	}
}

// explainPanic gives the stack only if the input is not to blame.
func (in *inputs) explainPanic(panicked *parallel.PanicError) error {
	if advice := in.diagnose(fmt.Sprint(panicked.Cause())); advice != "" {
		return errors.New(advice)
	}
	return panicked
}

// diagnose finds the fault in the input on which ytt has panicked, or returns "". It quotes nothing of the message.
func (in *inputs) diagnose(message string) string {
	switch {
	case nonStringKey.MatchString(message):
		var places []string
		for _, input := range in.all {
			if input.holdsValues() {
				places = append(places, input.findings.nonStringKeys...)
			}
		}
		const advice = `a key in the data values or their schema is not a string. ytt reads on, off, yes, no, y and n as booleans, ` +
			`and digits as numbers: put such a key in quotes, as in "on":`
		return strings.Join(slices.Insert(places[:min(len(places), maxWarnings)], 0, advice), "\n  ")
	case strings.Contains(message, "index out of range"):
		for _, input := range in.all {
			if at := bytes.IndexAny(input.data, "\u0085\u2028\u2029"); at >= 0 && input.isYAML() {
				return fmt.Sprintf("%s:%d: ytt cannot read a Unicode line separator (U+0085, U+2028 or U+2029): remove it, or escape it in double quotes",
					input.Origin, 1+bytes.Count(input.data[:at], []byte("\n")))
			}
		}
	}
	return ""
}
