package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// Values are a release's settings, from the lowest precedence to the highest.
type Values struct {
	// Documents are YAML texts, which may be indented heredocs.
	Documents []string
	// Set and SetString go from Helm's dotted paths to values.
	Set, SetString map[string]string
	// WriteOnly is one more YAML text.
	WriteOnly string
}

// Merge returns the values as one tree. Its errors quote no value.
func (v Values) Merge() (map[string]any, error) {
	merged := map[string]any{}
	for i, text := range v.Documents {
		document, err := parseDocument(fmt.Sprintf("values[%d]", i), text)
		if err != nil {
			return nil, err
		}
		merged = loader.MergeMaps(merged, document)
	}
	if err := assign(merged, "set", v.Set, strvals.ParseInto); err != nil {
		return nil, err
	}
	if err := assign(merged, "set_string", v.SetString, strvals.ParseIntoString); err != nil {
		return nil, err
	}
	last, err := parseDocument("values_wo", v.WriteOnly)
	return loader.MergeMaps(merged, last), err
}

// Texts returns each string and number of the values, as a template would print it.
func (v Values) Texts() []string {
	merged, _ := v.Merge() // Values that cannot be read reach no template.
	return appendScalars(nil, merged)
}

func appendScalars(texts []string, value any) []string {
	switch value := value.(type) {
	case nil, bool:
	case map[string]any:
		for _, child := range value {
			texts = appendScalars(texts, child)
		}
	case []any:
		for _, child := range value {
			texts = appendScalars(texts, child)
		}
	case float64:
		texts = append(texts, fmt.Sprint(value), strconv.FormatFloat(value, 'f', -1, 64))
	default:
		texts = append(texts, fmt.Sprint(value))
	}
	return texts
}

// syntaxError matches the messages of the YAML scanner, which are fixed texts. Its other messages quote the input.
var syntaxError = regexp.MustCompile(`yaml: (line \d+: .*)$`)

func parseDocument(name, text string) (map[string]any, error) {
	file, err := source.Inline(name, text)
	if err != nil {
		return nil, err
	}
	document, err := loader.LoadValues(bytes.NewReader(file.Data))
	if err == nil {
		return document, nil
	}
	if match := syntaxError.FindStringSubmatch(err.Error()); match != nil {
		return nil, fmt.Errorf("%s: %s", name, match[1])
	}
	if _, wellFormed := errors.AsType[*json.UnmarshalTypeError](err); wellFormed {
		return nil, fmt.Errorf("%s is not a YAML map; to use a file, give its text with file()", name)
	}
	// The library names no line for a fault in the first, for an unknown alias, or for a map that is used as a key.
	return nil, fmt.Errorf(`%s is not valid YAML: check its first line, and put quotes around any text that starts with "*" or "{{"`, name)
}

var (
	// Helm would split a value at commas, and take one in braces for a list.
	asText = strings.NewReplacer(`\`, `\\`, ",", `\,`, "{", `\{`)
	// A path is whole if it has no bare separator, and does not end in the middle of an escape.
	wholePath = regexp.MustCompile(`^(?:[^\\=,]|\\.)+$`)
)

func assign(into map[string]any, argument string, values map[string]string, parse func(string, map[string]any) error) error {
	for _, path := range slices.Sorted(maps.Keys(values)) {
		// The parser's message may quote the value.
		if !wholePath.MatchString(path) || parse(path+"="+asText.Replace(values[path]), into) != nil {
			return fmt.Errorf(`%s: %q is not a path such as a.b[0].c, or leads through a value that is no map or list; `+
				`write a dot, a comma or "=" in a key with a backslash before it`, argument, path)
		}
	}
	return nil
}

// Default returns what a dotted path holds with the given values alone, or nil.
func (c *Chart) Default(values Values, path string) any {
	merged, err := values.Merge()
	if err != nil {
		return nil
	}
	all, err := util.CoalesceValues(c.root, merged)
	if err != nil {
		return nil
	}
	value, _ := all.PathValue(path)
	return value
}
