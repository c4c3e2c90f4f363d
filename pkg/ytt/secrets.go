package ytt

import (
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/manifest"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/scrub"
)

var shortestSecret = scrub.Shortest{Value: 3, Line: 3, InWord: 8}

var (
	stringLiteral = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`)
	// A literal after one of these is a name, or a message that was written to be shown.
	publicLiteral = regexp.MustCompile(`(\bload\(.*|(\bfail|\bread|\blibrary\.get|@schema/validation |@assert/validate )\(|\bby=)\s*$`)
)

// addYAML passes the values in YAML text to add.
func addYAML(add func(string), data []byte) {
	for root, err := range syntax(data) {
		if err == nil {
			addScalars(add, root)
		}
	}
}

func addScalars(add func(string), n *yaml.Node) {
	if n.Kind == yaml.ScalarNode && n.Tag != "!!bool" && n.Tag != "!!null" {
		add(n.Value)
	}
	for i, child := range n.Content {
		isKey := n.Kind == yaml.MappingNode && i%2 == 0
		// In {password: ab,cd}, the second key is the rest of the value.
		if !isKey || n.Style == yaml.FlowStyle && manifest.IsEmptyNode(n.Content[i+1]) {
			addScalars(add, child)
		}
	}
}

// addLiterals passes to add the strings in Starlark code, which starts at marker.
func addLiterals(add func(string), text, marker string) {
	for line := range strings.Lines(text) {
		start := strings.Index(line, marker)
		if start < 0 {
			continue
		}
		code := line[start:]
		for _, at := range stringLiteral.FindAllStringIndex(code, -1) {
			literal, isKey := code[at[0]:at[1]], strings.HasPrefix(code[at[1]:], ":")
			if isKey && !strings.Contains(code, "if ") || publicLiteral.MatchString(code[:at[0]]) {
				continue
			}
			add(literal[1 : len(literal)-1])
			if value, err := strconv.Unquote(literal); err == nil {
				add(value)
			}
		}
	}
}
