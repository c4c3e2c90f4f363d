// Package scrub takes secret values out of messages: whole, in pieces, and in their usual encodings.
package scrub

import (
	"iter"
	"slices"
	"strings"
)

// Hidden stands in for a value in a message.
const Hidden = "(sensitive)"

// Shortest gives the lengths below which a text cannot be told from a message's own words and counts.
// Hiding it there would only give it away.
type Shortest struct {
	// Value is for a value, and Line for one line of a value that has several.
	Value, Line int
	// InWord is for either of them inside a longer word.
	InWord int
}

// Set holds the texts that no message may show. It is not safe for concurrent use.
type Set struct {
	shortest Shortest
	forms    map[string]bool
	pieces   pieces
}

// NewSet returns a set that hides nothing yet.
func NewSet(shortest Shortest) *Set {
	return &Set{shortest: shortest, forms: map[string]bool{}, pieces: pieces{runs: map[string]int{}}}
}

// Empty reports whether there is nothing to hide.
func (s *Set) Empty() bool { return len(s.forms) == 0 }

// Add hides a value and its pieces, which parsers quote and loggers cut it down to.
func (s *Set) Add(value string) {
	s.AddWhole(value)
	for _, text := range readings(value) {
		s.pieces.add(text)
	}
}

// AddWhole hides a value but not its pieces, for text that is secret only by precaution, and that
// shares its words with messages.
func (s *Set) AddWhole(value string) {
	for _, text := range readings(value) {
		if len(text) < s.shortest.Value {
			continue
		}
		for _, form := range slices.Concat(spellings(text), variants(text)) {
			s.forms[form] = true
		}
		shortest := s.shortest.Line
		if !strings.Contains(strings.TrimSpace(text), "\n") {
			shortest = s.shortest.Value
		}
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); len(line) >= shortest {
				s.forms[line] = true
			}
		}
	}
}

// In returns what of the set can occur in a message, which is quicker for hiding it line by line.
func (s *Set) In(message string) *Set {
	narrow := &Set{shortest: s.shortest, forms: map[string]bool{}, pieces: s.pieces}
	for form := range s.forms {
		if strings.Contains(message, form) {
			narrow.forms[form] = true
		}
	}
	return narrow
}

// Hide replaces each secret in a message by Hidden. Names, such as those of files and objects, stay
// readable unless one is itself a secret.
func (s *Set) Hide(message string, names ...string) string {
	var public []span
	for _, name := range append([]string{Hidden}, names...) {
		public = slices.AppendSeq(public, occurrences(message, name))
	}
	hidden := make([]bool, len(message))
	hide := func(at span) {
		for i := at.start; i < at.end; i++ {
			hidden[i] = true
		}
	}
	for form := range s.forms {
		for at := range occurrences(message, form) {
			inWord := isWordByte(message, at.start-1) || isWordByte(message, at.end)
			inName := slices.ContainsFunc(public, func(name span) bool { return name != at && name.holds(at) })
			if !inName && (!inWord || len(form) >= s.shortest.InWord) {
				hide(at)
			}
		}
	}
	for _, at := range s.pieces.find(message) {
		if !slices.ContainsFunc(public, func(name span) bool { return name.holds(at.trim(message)) }) {
			hide(at)
		}
	}

	var out strings.Builder
	for i := range len(message) {
		switch {
		case !hidden[i]:
			out.WriteByte(message[i])
		case i == 0 || !hidden[i-1]:
			out.WriteString(Hidden)
		}
	}
	return out.String()
}

// span is a range of a message's bytes.
type span struct{ start, end int }

func (s span) holds(other span) bool { return s.start <= other.start && other.end <= s.end }

// trim leaves out the punctuation at both ends.
func (s span) trim(message string) span {
	for s.start < s.end && !isWordByte(message, s.start) {
		s.start++
	}
	for s.start < s.end && !isWordByte(message, s.end-1) {
		s.end--
	}
	return s
}

func occurrences(message, text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		for from := 0; text != ""; {
			at := strings.Index(message[from:], text)
			if at < 0 || !yield(span{from + at, from + at + len(text)}) {
				return
			}
			from += at + len(text)
		}
	}
}

func isWordByte(text string, at int) bool {
	if at < 0 || at >= len(text) {
		return false
	}
	c := text[at]
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
