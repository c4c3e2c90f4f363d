// Package fieldpath names fields of JSON values, such as spec.replicas,
// metadata.annotations["a.b/c"] and spec.containers[php].image.
//
// In brackets, a quoted string is a map key. Anything else selects from a
// list: [0] by position, [php] by name, [type=Ready] by any field, and [*]
// every element. A selector's field or value may be quoted: [name="8080"].
package fieldpath

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// Path leads from a value to fields inside it. The empty path is the value.
type Path []Step

// Keys returns the path through maps with these keys.
func Keys(keys ...string) Path {
	path := make(Path, len(keys))
	for i, key := range keys {
		path[i] = Key(key)
	}
	return path
}

// Step is a map key or a list selector. Steps can be compared with ==.
type Step struct {
	kind stepKind
	// key is the map key, or the field that a selector tests for value.
	key   string
	value string
	index int
}

type stepKind int

const (
	keyStep stepKind = iota
	indexStep
	matchStep
	everyStep
)

const nameField = "name"

// Key selects a map's entry.
func Key(key string) Step { return Step{kind: keyStep, key: key} }

// Index selects a list's element by position, from 0.
func Index(index int) Step { return Step{kind: indexStep, index: index} }

// Named selects the elements of a list that have this name.
func Named(name string) Step { return Where(nameField, name) }

// Where selects the elements of a list whose field has this value. Numbers
// and booleans match by their text.
func Where(field, value string) Step { return Step{kind: matchStep, key: field, value: value} }

// Every selects all elements of a list.
func Every() Step { return Step{kind: everyStep} }

// AsKey returns the map key, if the step is one.
func (s Step) AsKey() (key string, ok bool) {
	if s.kind != keyStep {
		return "", false
	}
	return s.key, true
}

// What a key and a word in brackets may hold without quotes, besides letters and numbers.
const (
	bareKey  = "_$/-"
	bareWord = "_$/-.:@+"
)

var integer = regexp.MustCompile(`^[-+]?[0-9]+$`)

// String returns the text that Parse reads as the same path.
func (p Path) String() string {
	var b strings.Builder
	for i, step := range p {
		if step.kind != keyStep || !isBare(bareKey, step.key) {
			b.WriteString("[" + step.inBrackets() + "]")
			continue
		}
		if i > 0 {
			b.WriteByte('.')
		}
		b.WriteString(step.key)
	}
	return b.String()
}

func (s Step) inBrackets() string {
	switch {
	case s.kind == keyStep:
		return strconv.Quote(s.key)
	case s.kind == indexStep:
		return strconv.Itoa(s.index)
	case s.kind == everyStep:
		return "*"
	case s.key == nameField && isBare(bareWord, s.value) && !integer.MatchString(s.value):
		return s.value
	default:
		return word(s.key) + "=" + word(s.value)
	}
}

func word(s string) string {
	if isBare(bareWord, s) {
		return s
	}
	return strconv.Quote(s)
}

func isBare(signs, s string) bool { return s != "" && barePrefix(signs, s) == s }

func barePrefix(signs, s string) string {
	rest := strings.TrimLeftFunc(s, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || strings.ContainsRune(signs, r) })
	return s[:len(s)-len(rest)]
}
