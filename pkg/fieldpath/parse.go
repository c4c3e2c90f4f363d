package fieldpath

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Parse reads a path. The empty path is refused, as it names no field.
func Parse(text string) (Path, error) {
	p := parser{rest: text}
	var path Path
	for len(path) == 0 || p.rest != "" {
		step, err := p.step(len(path) == 0)
		if err != nil {
			column := 1 + utf8.RuneCountInString(text[:len(text)-len(p.rest)])
			return nil, fmt.Errorf("invalid field path %#q at column %d: %w", text, column, err)
		}
		path = append(path, step)
	}
	return path, nil
}

type parser struct{ rest string }

func (p *parser) step(first bool) (Step, error) {
	if p.skip("[") {
		step, err := p.bracketed()
		if err == nil && !p.skip("]") {
			err = errors.New("expected ]")
		}
		return step, err
	}
	if !first && !p.skip(".") {
		return Step{}, errors.New(`expected . or [; write a key with other characters as ["a.b/c"]`)
	}
	key := barePrefix(bareKey, p.rest)
	if key == "" {
		return Step{}, errors.New("expected a field name, as in spec.replicas")
	}
	p.skip(key)
	return Key(key), nil
}

func (p *parser) bracketed() (Step, error) {
	if p.skip("*") {
		return Every(), nil
	}
	word, quoted, err := p.word()
	switch {
	case err != nil:
		return Step{}, err
	case p.skip("="):
		value, _, err := p.word()
		return Where(word, value), err
	case quoted:
		return Key(word), nil
	case integer.MatchString(word):
		index, err := strconv.ParseUint(word, 10, 31)
		if err != nil {
			return Step{}, errors.New("expected a position in the list, counted from 0")
		}
		return Index(int(index)), nil
	default:
		return Named(word), nil
	}
}

func (p *parser) word() (word string, quoted bool, err error) {
	if strings.HasPrefix(p.rest, `"`) {
		literal, err := strconv.QuotedPrefix(p.rest)
		if err != nil {
			return "", false, errors.New("the quoted text is not closed, or has an invalid escape")
		}
		p.skip(literal)
		word, err = strconv.Unquote(literal)
		return word, true, err
	}
	if word = barePrefix(bareWord, p.rest); word == "" {
		return "", false, errors.New(`expected a selector such as [0], [php], [type=Ready] or [*], or a key such as ["a.b/c"]`)
	}
	p.skip(word)
	return word, false, nil
}

func (p *parser) skip(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}
