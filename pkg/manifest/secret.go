package manifest

import (
	"bytes"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// checkSecret refuses keys that are likely to be pieces of a value: {password: ab,cd!} has a second key,
// "cd!". The API server would print it or, if it is valid, store half of the password.
func (r *reader) checkSecret(secret object.Object, n *yaml.Node) error {
	const advice = "put a value that holds a comma or a colon in quotes"
	for _, path := range [][]string{{"data"}, {"stringData"}, {"metadata", "annotations"}} {
		field, entries := strings.Join(path, "."), nodeAt(n, path...)
		for i := 0; i < len(entries.Content) && entries.Kind == yaml.MappingNode; i += 2 {
			if key := entries.Content[i]; IsEmptyNode(entries.Content[i+1]) && r.lacksColon(key) {
				return r.errorf(key.Line, "entry %d of the Secret's %s has no value; %s", i/2+1, field, advice)
			}
		}
	}
	for _, field := range []string{"data", "stringData"} {
		for key := range secret.Map(field) {
			if len(validation.IsConfigMapKey(key)) > 0 {
				return r.errorf(nodeAt(n, field, key).Line, `a key of the Secret's %s is not made of letters, digits, "-", "_" and "."; %s`, field, advice)
			}
		}
	}
	return nil
}

// IsEmptyNode reports whether nothing is written where a value belongs. The key before it may then be
// the rest of an unquoted value, and no message may quote it.
func IsEmptyNode(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Style == 0 && n.Value == ""
}

// RepeatedKey words the warning about a key that a map has twice.
func RepeatedKey(key string, value *yaml.Node) string {
	if IsEmptyNode(value) {
		return "a key with no value is given twice; the last one counts"
	}
	return fmt.Sprintf("key %q is given twice; the last one counts", key)
}

// lacksColon tells {a} from {a: }, which the syntax tree does not.
func (r *reader) lacksColon(key *yaml.Node) bool {
	lines := bytes.SplitN(r.document.Data, []byte("\n"), key.Line+1)
	if key.Style != 0 || key.Line > len(lines) {
		return false
	}
	line := bytes.Runes(lines[key.Line-1])
	rest, found := strings.CutPrefix(string(line[min(key.Column-1, len(line)):]), key.Value)
	return found && !strings.HasPrefix(strings.TrimSpace(rest), ":")
}

// nodeAt follows map keys as far as the tree has them, and gives an empty node at that line if not to the end.
func nodeAt(n *yaml.Node, keys ...string) *yaml.Node {
	if len(keys) == 0 {
		return n
	}
	for i := len(n.Content) - 2; i >= 0; i -= 2 {
		if n.Content[i].Value == keys[0] {
			return nodeAt(n.Content[i+1], keys[1:]...)
		}
	}
	return &yaml.Node{Line: n.Line}
}
