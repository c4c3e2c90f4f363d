package ytt

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"carvel.dev/ytt/pkg/files"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/scrub"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

const (
	hidden = scrub.Hidden
	// The trace of an endless recursion has a line for every call.
	maxErrorLines = 1000
)

var (
	// ytt quotes source as "file:3 | text", and in schema errors as "3 | text" under a line "file:".
	// For Starlark files and for values parsed as YAML it leaves the name out.
	quotedLine   = regexp.MustCompile(`^(\s*(\S.*?):[\d?]+ \| )(.*)$`)
	numberedLine = regexp.MustCompile(`^(\s*)(\d*)( [|#] )(.*)$`)
	schemaHeader = regexp.MustCompile(`^\s*(.*):$`)

	leadingKey = regexp.MustCompile(`^\s*(?:- +)*(?:"[^"]*"|[\w./-]+):(?: |$)`)
	// These parser errors quote input that never became a value.
	parserQuote  = regexp.MustCompile("(anchor |!!\\w+ |Found |explicitly quoted: |invalid map key: )(['`].*['`]|\\S+ ?\\{.*)")
	commentQuote = regexp.MustCompile(`(Failed to parse line \d+: )'.*':`)
	// These functions quote their argument in pieces as short as a character, after a template may have changed it.
	libraryParser = regexp.MustCompile(`\b(url|ip|json|yaml|toml|regexp|base64)\.\w+: `)
)

// redactor takes sensitive text out of ytt's errors, and leaves files, lines and keys.
type redactor struct {
	public  map[string]bool // by file name; false for a sensitive file
	secrets *scrub.Set
	unnamed []source.File // what ytt quotes without a name
}

func newRedactor(req Request, in *inputs) *redactor {
	r := &redactor{public: map[string]bool{}, secrets: scrub.NewSet(shortestSecret)}
	for _, value := range req.Values {
		r.secrets.Add(value)
	}
	for _, key := range slices.Sorted(maps.Keys(req.ValuesYAML)) {
		value := req.ValuesYAML[key]
		r.secrets.AddWhole(value)
		addYAML(r.secrets.Add, []byte(value))
		r.unnamed = append(r.unnamed, source.File{Name: yamlValueName(key), Data: []byte(oneKeyPerLine(value))})
	}
	for _, input := range in.all {
		name := input.file.RelativePath()
		if public, seen := r.public[name]; public || !seen {
			r.public[name] = !input.sensitive
		}
		if input.file.Type() == files.TypeStarlark {
			r.unnamed = append(r.unnamed, source.File{Name: name, Data: input.data})
		}
		switch {
		case !input.sensitive:
		case input.holdsValues():
			addYAML(r.secrets.Add, input.data)
			addLiterals(r.secrets.Add, string(input.data), "#@")
		case input.isYAML():
			addYAML(r.secrets.AddWhole, input.data)
			addLiterals(r.secrets.Add, string(input.data), "#@")
		case input.file.IsLibrary():
			addLiterals(r.secrets.Add, string(input.data), "")
		default:
			r.secrets.AddWhole(string(input.data))
			addLiterals(r.secrets.Add, string(input.data), "(@")
		}
	}
	return r
}

func (r *redactor) redact(message string) string {
	lines := strings.Split(strings.TrimSpace(message), "\n")
	lines = lines[:min(len(lines), maxErrorLines)]
	hide := r.scrubber(strings.Join(lines, "\n"))
	var header string
	var inValue bool
	for i, line := range lines {
		if m := numberedLine.FindStringSubmatch(line); m != nil {
			indent, number, gutter, text := m[1], m[2], m[3], m[4]
			file := header
			if name := r.locate(number, text); name != "" && !r.isFile(header) {
				file, number = name, name+":"+number
			}
			lines[i] = indent + number + gutter + r.sourceLine(file, text)
			inValue = strings.HasPrefix(file, "(data-value")
			continue
		}
		// A value of several lines runs on until the gutter resumes.
		if inValue = inValue && strings.TrimSpace(line) != "|"; inValue {
			lines[i] = hidden
			continue
		}
		if m := quotedLine.FindStringSubmatch(line); m != nil && r.isFile(m[2]) {
			lines[i] = m[1] + r.sourceLine(m[2], m[3])
			continue
		}
		if m := schemaHeader.FindStringSubmatch(line); m != nil {
			header = m[1]
		}
		lines[i] = hide(line)
	}
	lines = slices.DeleteFunc(slices.Compact(lines), func(line string) bool { return line == ":" })
	return strings.Join(lines, "\n")
}

// locate finds the source of a line that ytt quoted without a name.
func (r *redactor) locate(number, text string) string {
	n, _ := strconv.Atoi(number) // no number is no line
	for _, file := range r.unnamed {
		if lines := strings.Split(string(file.Data), "\n"); 0 < n && n <= len(lines) && strings.TrimSpace(lines[n-1]) == strings.TrimSpace(text) {
			return file.Name
		}
	}
	return ""
}

func (r *redactor) isFile(name string) bool {
	_, known := r.public[name]
	return known
}

func (r *redactor) sourceLine(file, text string) string {
	switch key, _, assigns := strings.Cut(text, "="); {
	case r.public[file] || text == "" || text == "...":
		return text
	case assigns && strings.HasPrefix(file, "(data-value"):
		return key + "=" + hidden
	}
	key := leadingKey.FindString(text)
	if key == text {
		return text
	}
	return key + hidden
}

// scrubber returns a function that hides the secrets in one of message's lines.
func (r *redactor) scrubber(message string) func(string) string {
	absent := func(s string) bool { return !strings.Contains(message, s) }
	secrets := r.secrets.In(message)
	names := slices.DeleteFunc(slices.Collect(maps.Keys(r.public)), absent)
	hasSensitive := !r.secrets.Empty() || slices.Contains(slices.Collect(maps.Values(r.public)), false)
	quotesSensitive := hasSensitive
	// A message about a public file's syntax quotes only that file.
	if len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !r.public[name] }) && !strings.Contains(message, "decode:") {
		quotesSensitive = false
	}

	return func(line string) string {
		if quotesSensitive {
			line = parserQuote.ReplaceAllString(line, "${1}"+hidden)
			line = commentQuote.ReplaceAllString(line, "${1}"+hidden+":")
		}
		if at := libraryParser.FindStringIndex(line); at != nil && hasSensitive {
			line = line[:at[1]] + scrub.Quote.ReplaceAllLiteralString(line[at[1]:], hidden)
		}
		return secrets.Hide(line, places(line, names)...)
	}
}

// places returns the file names in a line, each with the line number that follows it.
func places(line string, names []string) (found []string) {
	for _, name := range names {
		for _, rest := range strings.Split(line, name)[1:] {
			after := strings.TrimLeft(strings.TrimPrefix(rest, ":"), "0123456789")
			found = append(found, name+strings.TrimSuffix(rest, after))
		}
	}
	return found
}
