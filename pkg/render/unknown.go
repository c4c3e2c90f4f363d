package render

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxVariants bounds the renders of one plan.
const maxVariants = 24

// FirstOptionalVariant is the index from which a variant may fail to render, as the real value then would.
const FirstOptionalVariant = 2

// HasUnknowns reports whether a value is not known until apply.
func (s Sources) HasUnknowns() bool {
	return len(s.UnknownYttValues) > 0 || slices.ContainsFunc(s.Releases, func(r Release) bool { return len(r.UnknownSet)+len(r.UnknownSetString) > 0 })
}

// unknown is a value that is not known until apply.
type unknown struct {
	// standIns begins with two that differ from each other, and that a template is unlikely to refuse.
	standIns []string
	assign   func(into *Inputs, value string)
}

// Variants returns the inputs with different stand-ins for the unknown values. An object that is the same in
// all of them does not depend on those values. It returns nil if there are too many cases to try.
func (in *Inputs) Variants() []*Inputs {
	unknowns := in.unknowns()
	variant := func(standIn int) *Inputs {
		v := in.clone()
		for _, u := range unknowns {
			u.assign(v, u.standIns[standIn])
		}
		return v
	}
	// A value may turn out as it was before, and the release is then not upgraded.
	same := variant(0)
	same.keepRevisions = true
	variants := []*Inputs{variant(0), variant(1), same}
	for _, u := range unknowns {
		// Alone, so that a template that needs one value on and another off is reached too.
		alone := u.standIns[2:]
		if len(unknowns) > 1 && u.standIns[1] == "false" {
			alone = u.standIns[1:]
		}
		for _, value := range alone {
			v := variant(0)
			u.assign(v, value)
			variants = append(variants, v)
		}
	}
	if len(variants) > maxVariants {
		return nil
	}
	return variants
}

func (in *Inputs) unknowns() (unknowns []unknown) {
	for i, release := range in.Releases {
		templates := in.charts[i].Templates()
		for _, path := range release.UnknownSet {
			unknowns = append(unknowns, unknown{
				standIns(path, in.charts[i].Default(release.Values, path), templates),
				func(into *Inputs, value string) { into.Releases[i].Values.Set[path] = value },
			})
		}
		for _, path := range release.UnknownSetString {
			unknowns = append(unknowns, unknown{
				standIns(path, in.charts[i].Default(release.Values, path), templates),
				func(into *Inputs, value string) { into.Releases[i].Values.SetString[path] = value },
			})
		}
	}
	for _, key := range in.UnknownYttValues {
		templates := append(slices.Clip(in.yttTexts), []byte(in.Ytt.ConfigYAML))
		for _, name := range slices.Sorted(maps.Keys(in.Ytt.InlineFiles)) {
			templates = append(templates, []byte(in.Ytt.InlineFiles[name]))
		}
		unknowns = append(unknowns, unknown{standIns(key, "", templates), func(into *Inputs, value string) { into.Ytt.Values[key] = value }})
	}
	return unknowns
}

func (in *Inputs) clone() *Inputs {
	writable := func(values map[string]string) map[string]string { return maps.Collect(maps.All(values)) }
	clone := *in
	clone.Releases = slices.Clone(in.Releases)
	for i := range clone.Releases {
		values := &clone.Releases[i].Values
		values.Set, values.SetString = writable(values.Set), writable(values.SetString)
	}
	if in.Ytt != nil {
		clone.Ytt = new(*in.Ytt)
		clone.Ytt.Values = writable(in.Ytt.Values)
	}
	return &clone
}

var (
	comparison = regexp.MustCompile(`\b(?:eq|ne|lt|le|gt|ge|has|contains|hasPrefix|hasSuffix|semverCompare|in|startswith|endswith)\b|[=!<>]=| [<>] `)
	literal    = regexp.MustCompile(`"([^"]*)"|'([^']*)'|\b(\d+)\b`)
	switchName = regexp.MustCompile(`(?i)(?:^|\.)(?:enabled?|create|install)$`)
)

// standIns goes by the type of the value's default, and adds what the templates compare the value with.
func standIns(path string, byDefault any, templates [][]byte) []string {
	// The texts pass as a host name, a tag and a label, and differ in their first and last characters.
	values := []string{"a-not-known-yet-a", "z-unknown-z"}
	switch byDefault := byDefault.(type) {
	case bool:
		return []string{"true", "false"}
	case float64, int64:
		values = []string{"2", "1000", "0"}
	case string:
		// A template may test for the default through a variable, which the search below would miss.
		if byDefault != "" {
			values = append(values, byDefault)
		}
	case nil:
		if switchName.MatchString(path) {
			return []string{"true", "false"}
		}
	}

	field := "." + path[strings.LastIndex(path, ".")+1:]
	mention := regexp.MustCompile(regexp.QuoteMeta(field) + `\b`)
	for _, template := range templates {
		for line := range bytes.Lines(template) {
			if !bytes.Contains(line, []byte(field)) || !mention.Match(line) || !comparison.Match(line) {
				continue
			}
			for _, match := range literal.FindAllSubmatch(line, -1) {
				value := string(slices.Concat(match[1:]...))
				if number, err := strconv.Atoi(value); err == nil && !slices.Contains(values, value) {
					values = append(values, strconv.Itoa(number+1))
				}
				if !slices.Contains(values, value) {
					values = append(values, value)
				}
			}
		}
	}
	return values
}
