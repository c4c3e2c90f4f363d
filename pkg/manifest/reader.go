package manifest

import (
	"fmt"
	"slices"
	"sync/atomic"

	"go.yaml.in/yaml/v3"
)

// Limits on input, far above real use: the deepest CRDs nest under 50 levels.
const (
	// MaxDepth limits how deeply maps and lists nest.
	MaxDepth = 500
	// MaxAliasValues limits the values that aliases add to all documents together.
	MaxAliasValues = 1_000_000
	// MaxAliasBytes limits the text that aliases add to all documents together.
	MaxAliasBytes = 64 << 20
)

type aliasBudget struct{ values, bytes atomic.Int64 }

func (b *aliasBudget) spend(n *yaml.Node) bool {
	return b.values.Add(1) <= MaxAliasValues && b.bytes.Add(int64(len(n.Value))) <= MaxAliasBytes
}

// reader turns one document into JSON values. It works from the syntax tree
// because only the tree has lines, and because the library's own conversion
// follows YAML 1.2 where kubectl follows 1.1.
type reader struct {
	document document
	aliases  *aliasBudget
	// alias is the outermost alias being expanded, if any.
	alias    *yaml.Node
	warnings []string
}

func (r *reader) read(use func(content any, root *yaml.Node) error) error {
	roots, err := r.syntax()
	if err != nil {
		return err
	}
	for _, root := range roots {
		content, err := r.value(root, 0)
		if err != nil {
			return err
		}
		if content == nil {
			continue
		}
		if err := use(content, root); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) value(n *yaml.Node, depth int) (any, error) {
	if r.alias != nil && !r.aliases.spend(n) {
		return nil, r.errorf(r.alias.Line, "aliases expand to more than %d values or %d MiB", MaxAliasValues, MaxAliasBytes>>20)
	}
	switch {
	case n.Kind == yaml.ScalarNode:
		value, err := scalar(n)
		if err != nil {
			return nil, r.errorf(n.Line, "%w", err)
		}
		return value, nil
	case n.Kind == yaml.AliasNode:
		if r.alias == nil {
			r.alias = n
			defer func() { r.alias = nil }()
		}
		return r.value(n.Alias, depth)
	case depth >= MaxDepth:
		return nil, r.tooDeep(n.Line)
	case n.Kind == yaml.MappingNode:
		return r.mapping(n, depth+1)
	default:
		return r.sequence(n, depth+1)
	}
}

func (r *reader) sequence(n *yaml.Node, depth int) ([]any, error) {
	list := make([]any, len(n.Content))
	for i, item := range n.Content {
		var err error
		if list[i], err = r.value(item, depth); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (r *reader) mapping(n *yaml.Node, depth int) (map[string]any, error) {
	m := make(map[string]any, len(n.Content)/2)
	// merged holds the keys that came from "<<", which are there to be overridden.
	var merged map[string]bool
	for i := 0; i < len(n.Content); i += 2 {
		keyNode := n.Content[i]
		value, err := r.value(n.Content[i+1], depth)
		if err != nil {
			return nil, err
		}
		if keyNode.Tag == "!!merge" && keyNode.Value == "<<" {
			if merged == nil {
				merged = map[string]bool{}
			}
			if err := r.merge(m, merged, value, keyNode.Line); err != nil {
				return nil, err
			}
			continue
		}

		key, err := mapKey(keyNode)
		if err != nil {
			return nil, r.errorf(keyNode.Line, "%w", err)
		}
		if r.alias != nil || keyNode.Kind == yaml.AliasNode {
			// The next value that an alias adds meets the limit.
			r.aliases.bytes.Add(int64(len(key)))
		}
		size := len(m)
		m[key] = value
		if len(m) == size && !merged[key] {
			r.warnf(keyNode.Line, "%s", RepeatedKey(key, n.Content[i+1]))
		}
		delete(merged, key)
	}
	return m, nil
}

// merge applies "<<" where it stands, as kubectl does. The YAML specification
// lets an earlier key win instead, so overriding one gets a warning.
func (r *reader) merge(into map[string]any, merged map[string]bool, value any, line int) error {
	sources, ok := value.([]any)
	if !ok {
		sources = []any{value}
	}
	overridden := 0
	for _, item := range slices.Backward(sources) {
		from, ok := item.(map[string]any)
		if !ok {
			return r.errorf(line, "<< takes a map or a list of maps")
		}
		for key, v := range from {
			if _, exists := into[key]; exists && !merged[key] {
				overridden++
			}
			into[key], merged[key] = v, true
		}
	}
	if overridden > 0 {
		r.warnf(line, "<< overrides %d of the keys before it, as in kubectl; put it first to keep them", overridden)
	}
	return nil
}

func (r *reader) tooDeep(line int) error {
	if r.alias != nil {
		return r.errorf(r.alias.Line, "an alias contains itself, or nests deeper than %d levels", MaxDepth)
	}
	return r.errorf(line, "maps and lists nest deeper than %d levels", MaxDepth)
}

func (r *reader) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s: %w", r.document.place(line), fmt.Errorf(format, args...))
}

func (r *reader) warnf(line int, format string, args ...any) {
	// An anchor's content was warned about where it was defined.
	if r.alias == nil {
		r.warnings = append(r.warnings, r.document.place(line)+": "+fmt.Sprintf(format, args...))
	}
}
