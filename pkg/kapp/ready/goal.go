package ready

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Goal is readiness beyond the rule for an object's kind. It has either a Condition or a Path.
type Goal struct {
	Condition string
	Path      fieldpath.Path
	// Value is what the field or the condition's status must be. Without it a field must be set,
	// and a condition True.
	Value string
}

// Judge says whether the object has reached the goal.
func (g Goal) Judge(live object.Object) Verdict {
	condition := live.Condition(g.Condition)
	if isBehind(live, live.Map("status")) || isBehind(live, condition) {
		return unobserved(live)
	}
	if g.Condition != "" {
		if want := cmp.Or(g.Value, "True"); !strings.EqualFold(condition.Text("status"), want) {
			return waitingf("waiting for the condition %s to be %s", g.Condition, want)
		}
		return done
	}
	values := g.Path.Get(map[string]any(live))
	switch {
	case g.Value == "" && (len(values) == 0 || slices.ContainsFunc(values, object.IsEmpty)):
		return waitingf("waiting for %s to be set", g.Path)
	case g.Value != "" && (len(values) == 0 || slices.ContainsFunc(values, func(value any) bool { return fmt.Sprint(value) != g.Value })):
		return waitingf("waiting for %s to have the value that wait_for gives", g.Path)
	}
	return done
}
