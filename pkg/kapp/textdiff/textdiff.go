// Package textdiff prints changes as the kapp program does, with secrets masked.
package textdiff

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/k14s/difflib"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/mask"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Change is one object's change. Before is nil for a create, and After for a delete.
type Change struct {
	Op            string
	Before, After object.Object
}

// Options are kapp's --diff-changes and --diff-context.
type Options struct {
	Lines bool
	// Context is the number of unchanged lines around a change; below zero, all of them.
	Context int
}

// Print returns a line for each change, and its diff if the options ask for one.
func Print(changes []Change, secrets mask.Fields, options Options) string {
	var out strings.Builder
	for _, change := range changes {
		subject := change.After
		if subject == nil {
			subject = change.Before
		}
		fmt.Fprintf(&out, "@@ %s %s @@\n", change.Op, subject.Resource().Description())
		if options.Lines {
			before, after := masked(change.Before, change.After, secrets)
			printLines(&out, difflib.AnchoredDiff(lines(before), lines(after)), options.Context)
		}
	}
	return out.String()
}

// masked numbers the values at each secret path, so that a change shows and nothing else does.
func masked(before, after object.Object, secrets mask.Fields) (_, _ object.Object) {
	earlier := map[string]any{}
	hide := func(obj object.Object) object.Object {
		if obj == nil {
			return nil
		}
		// A mask rule may reach into a schema, which Copy would share.
		obj = runtime.DeepCopyJSON(obj.Content())
		// It may quote fields that only this app's rules mask.
		delete(obj.Annotations(), object.Patched)
		for _, secret := range secrets.In(obj) {
			number, path := 1, secret.Path.String()
			if value, seen := earlier[path]; seen && !reflect.DeepEqual(value, secret.Value) {
				number = 2
			}
			earlier[path] = secret.Value
			secret.Replace(fmt.Sprintf("<-- value not shown (#%d)", number))
		}
		return obj
	}
	before = hide(before)
	return before, hide(after)
}

func lines(obj object.Object) []string {
	if obj == nil {
		return nil
	}
	text, err := yaml.Marshal(obj)
	if err != nil {
		return []string{"(the object cannot be printed)"}
	}
	return strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
}

func printLines(out *strings.Builder, records []difflib.DiffRecord, context int) {
	// distance holds how far each line is from the nearest change.
	distance := make([]int, len(records))
	for i, since := 0, len(records)+context+1; i < len(records); i++ {
		if since++; records[i].Delta != difflib.Common {
			since = 0
		}
		distance[i] = since
	}
	for i := len(records) - 2; i >= 0; i-- {
		distance[i] = min(distance[i], distance[i+1]+1)
	}
	skipped := false
	for i, record := range records {
		if context >= 0 && distance[i] > context {
			skipped = true
			continue
		}
		if skipped {
			out.WriteString("  ...\n")
			skipped = false
		}
		switch record.Delta {
		case difflib.LeftOnly:
			fmt.Fprintf(out, "%3d     - %s\n", record.LineLeft, record.Payload)
		case difflib.RightOnly:
			fmt.Fprintf(out, "    %3d + %s\n", record.LineRight, record.Payload)
		case difflib.Common:
			fmt.Fprintf(out, "%3d,%3d   %s\n", record.LineLeft, record.LineRight, record.Payload)
		}
	}
}
