package helm

import (
	"regexp"
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/scrub"
)

// Error is a fault in a chart's templates, or in the values that they were given.
type Error struct {
	Place string
	// Message is Helm's or the chart's own, without the values that it quoted.
	Message string
	// DependsOnCluster says that the fault may go away with other objects or APIs in the cluster.
	DependsOnCluster bool
}

func (e *Error) Error() string { return strings.TrimSuffix(e.Place+": "+e.Message, ": ") }

// sensitive returns all that a template could have put in a message or a manifest, other than the chart's own text.
func (r *render) sensitive() []string {
	texts := slices.Concat(r.Values.Texts(), r.generator.values.Texts())
	for _, found := range r.found {
		for _, obj := range found.WithItems() {
			texts = appendScalars(texts, obj["data"])
		}
	}
	return texts
}

func (r *render) hide(message string) string {
	secrets := scrub.NewSet(scrub.Shortest{Value: 3, Line: 3, InWord: 8})
	for _, text := range r.sensitive() {
		secrets.Add(text)
	}
	return secrets.Hide(message)
}

var (
	// Columns are left out, as the markers have moved them.
	templatePlace = regexp.MustCompile(`([^\s(]+/templates/[^\s:]+:\d+)(?::\d+)?\)?:?`)
	framing       = regexp.MustCompile(`(?:parse|execution) error at \(|template: |executing "(?:[^"\\]|\\.)*" |error calling (?:include|tpl):`)
	// The text of a tpl is a value.
	tplText = regexp.MustCompile(`(error during tpl function execution for|cannot parse template) "(?:[^"\\]|\\.)*"`)
)

func templateError(err error) *Error {
	text := tplText.ReplaceAllString(err.Error(), "in the text given to tpl")
	text = strings.ReplaceAll(markedText.ReplaceAllString(text, "$1"), textMarker, "tpl")
	var places []string
	for _, match := range templatePlace.FindAllStringSubmatch(text, maxPlaces) {
		places = append(places, match[1])
	}
	if len(places) == 0 {
		return &Error{Place: "in a template", Message: text}
	}
	all := templatePlace.FindAllStringIndex(text, -1)
	message := framing.ReplaceAllString(text[all[len(all)-1][1]:], "")
	return &Error{Place: strings.Join(places, ", then "), Message: strings.TrimSpace(indentation.ReplaceAllString(message, " "))}
}

// maxPlaces shortens the trace of a template that includes itself.
const maxPlaces = 5

var (
	indentation = regexp.MustCompile(`\n {2,}`)
	// These are the messages of the schema library that quote what it found.
	foundText   = regexp.MustCompile(`(?m)(at '[^\n]*?': )'.*' (does not match pattern|is not valid [\w-]+)(?:(: .*)|( '.*'))?$`)
	foundNumber = regexp.MustCompile(`(?m)(at '[^\n]*?': \w+: )got \S+, `)
)

func valuesError(err error) *Error {
	details, bySchema := strings.CutPrefix(err.Error(), "values don't meet the specifications of the schema(s) in the following chart(s):\n")
	if !bySchema {
		return &Error{Place: "values", Message: err.Error()}
	}
	details = foundText.ReplaceAllString(details, "${1}the value $2$4")
	return &Error{Place: "the values do not fit the schema of " + strings.TrimSpace(foundNumber.ReplaceAllString(details, "$1"))}
}
