package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// Locate returns the "file:line" of a field of the object that Parse found at a place. For a field that
// is absent, it returns that of the nearest parent. The path must select list elements by position.
//
// It parses the object's document again, so that only an error pays for keeping lines.
func Locate(files []source.File, place string, field fieldpath.Path) string {
	files = slices.DeleteFunc(slices.Clone(files), func(f source.File) bool { return !strings.HasPrefix(place, f.Origin+":") })
	for _, d := range split(files) {
		if !d.spans(place) {
			continue
		}
		roots, _ := (&reader{document: d}).syntax() // It has been parsed before.
		if n := d.objectAt(place, roots); n != nil {
			return d.place(lineOf(n, field))
		}
	}
	return place
}

func (d document) spans(place string) bool {
	for line := range d.lineAt(len(d.Data)) {
		if d.place(line+1) == place {
			return true
		}
	}
	return false
}

// objectAt looks inside lists first, as a list may start on the line of its first item.
func (d document) objectAt(place string, nodes []*yaml.Node) *yaml.Node {
	for _, n := range nodes {
		if item := d.objectAt(place, nodeAt(n, "items").Content); item != nil {
			return item
		}
		if d.place(n.Line) == place {
			return n
		}
	}
	return nil
}

func lineOf(n *yaml.Node, field fieldpath.Path) int {
	line := n.Line
	for _, step := range field {
		var start *yaml.Node
		if start, n = child(n, step); n == nil {
			break
		}
		line = start.Line
	}
	return line
}

// child returns the value that a step leads to, and the node that starts it: its key, or itself in a list.
func child(n *yaml.Node, step fieldpath.Step) (start, value *yaml.Node) {
	switch n.Kind {
	case yaml.AliasNode:
		return child(n.Alias, step)
	case yaml.SequenceNode:
		for i, element := range n.Content {
			if step == fieldpath.Index(i) {
				return element, element
			}
		}
	case yaml.MappingNode:
		// The last key counts, whether it is written out or merged.
		for i := len(n.Content) - 2; i >= 0 && value == nil; i -= 2 {
			if n.Content[i].Tag == "!!merge" {
				start, value = mergedChild(n.Content[i+1], step)
			} else if key, err := mapKey(n.Content[i]); err == nil && step == fieldpath.Key(key) {
				start, value = n.Content[i], n.Content[i+1]
			}
		}
	default:
	}
	return start, value
}

func mergedChild(merged *yaml.Node, step fieldpath.Step) (start, value *yaml.Node) {
	if merged.Kind != yaml.SequenceNode {
		return child(merged, step)
	}
	for _, from := range merged.Content {
		if start, value = child(from, step); value != nil {
			break
		}
	}
	return start, value
}
