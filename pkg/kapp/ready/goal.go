package ready

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Goal is readiness beyond the rule for an object's kind. It has a Condition, a Path, or neither for
// kstatus' conventions.
type Goal struct {
	Condition string
	Path      fieldpath.Path
	// Value is what the field or the condition's status must be. Without it a field must be set,
	// and a condition True.
	Value string
}

// Judge says whether the object has reached the goal.
func (g Goal) Judge(s Subject) Verdict {
	verdict := g.judge(s)
	stalled := s.Live.Condition("Stalled")
	current := !isBehind(s.Live, s.Live.Map("status")) && !isBehind(s.Live, stalled)
	if verdict.State == Waiting && stalled.Text("status") == "True" && current && (!s.isOld("Stalled") || s.Waited > oldFailureGrace) {
		return Verdict{State: Failed, Reason: joinWords("it is stalled", stalled.Text("reason"), stalled.Text("message"))}
	}
	return verdict
}

// IsConventional reports whether the goal is to be ready by kstatus' conventions.
func (g Goal) IsConventional() bool { return g.Condition == "" && g.Path == nil }

func (g Goal) judge(s Subject) Verdict {
	if g.IsConventional() {
		return byConventions(s)
	}
	live := s.Live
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
