package ytt

import (
	"bytes"
	"fmt"
	"iter"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/manifest"
)

// findings are what is worth telling about a YAML file, each led by its file and line.
type findings struct {
	repeatedKeys  []string
	nonStringKeys []string
}

// ytt follows YAML 1.1, in which these are booleans too.
var oldBoolean = regexp.MustCompile(`^(?i:y|n|yes|no|on|off)$`)

// inspect enforces the limits that ytt's parser lacks. Syntax errors are left for ytt to report.
func inspect(origin string, data []byte) (findings, error) {
	in := inspector{origin: origin}
	for root, err := range syntax(data) {
		switch {
		case err == nil:
			err = in.walk(root, 0, nil)
		case strings.Contains(err.Error(), "exceeded max depth"):
			err = fmt.Errorf("%s: maps and lists nest deeper than %d levels", origin, manifest.MaxDepth)
		default:
			err = nil
		}
		if err != nil {
			return findings{}, err
		}
	}
	return in.findings, nil
}

// syntax yields each document's tree, with aliases unexpanded. The last item may be an error.
func syntax(data []byte) iter.Seq2[*yaml.Node, error] {
	return func(yield func(*yaml.Node, error) bool) {
		decoder := yaml.NewDecoder(bytes.NewReader(data))
		for {
			var document yaml.Node
			err := decoder.Decode(&document)
			if !yield(&document, err) || err != nil {
				return
			}
		}
	}
}

type inspector struct {
	findings
	origin                  string
	aliasValues, aliasBytes int
}

// walk visits n as ytt will, through its aliases; alias is the outermost of those, if any.
func (in *inspector) walk(n *yaml.Node, depth int, alias *yaml.Node) error {
	line := n.Line
	if alias != nil {
		line = alias.Line
		in.aliasValues++
		in.aliasBytes += len(n.Value)
	}
	switch {
	case in.aliasValues > manifest.MaxAliasValues || in.aliasBytes > manifest.MaxAliasBytes:
		return fmt.Errorf("%s:%d: aliases expand to more than %d values or %d MiB", in.origin, line, manifest.MaxAliasValues, manifest.MaxAliasBytes>>20)
	case depth > manifest.MaxDepth && len(n.Content) > 0:
		return fmt.Errorf("%s:%d: maps and lists nest deeper than %d levels", in.origin, line, manifest.MaxDepth)
	case n.Kind == yaml.AliasNode:
		if alias == nil {
			alias = n
		}
		return in.walk(n.Alias, depth, alias)
	case n.Kind == yaml.MappingNode && alias == nil:
		in.checkKeys(n)
	}
	for _, child := range n.Content {
		if err := in.walk(child, depth+1, alias); err != nil {
			return err
		}
	}
	return nil
}

func (in *inspector) checkKeys(mapping *yaml.Node) {
	type identity struct{ tag, value string }
	seen := make(map[identity]bool, len(mapping.Content)/2)
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if key.Kind != yaml.ScalarNode || key.Tag == "!!merge" {
			continue
		}
		id := identity{key.Tag, key.Value}
		if seen[id] {
			in.repeatedKeys = append(in.repeatedKeys, fmt.Sprintf("%s:%d: %s", in.origin, key.Line, manifest.RepeatedKey(key.Value, value)))
		}
		seen[id] = true
		if key.Tag != "!!str" || key.Style == 0 && len(key.Value) <= len("yes") && oldBoolean.MatchString(key.Value) {
			name := key.Value
			if manifest.IsEmptyNode(value) {
				name = "a key with no value"
			}
			in.nonStringKeys = append(in.nonStringKeys, fmt.Sprintf("%s:%d: %s", in.origin, key.Line, name))
		}
	}
}
