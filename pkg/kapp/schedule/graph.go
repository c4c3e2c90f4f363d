// Package schedule orders changes by kapp's rules, and starts each the moment that it may.
package schedule

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	ctlconf "carvel.dev/kapp/pkg/kapp/config"
	ctldgraph "carvel.dev/kapp/pkg/kapp/diffgraph"
	ctlres "carvel.dev/kapp/pkg/kapp/resources"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Task is one change.
type Task struct {
	Object object.Object
	Delete bool
	// Stage adds an order of the provider's own: a task follows those of lower stages, among deletes or
	// among the rest. It outranks kapp's optional rules and yields to the app's. Stage 0 is outside it.
	Stage int
	// Run makes the change and waits for it.
	Run func(context.Context, Position) error
}

// Position is what a running task knows of its place in the order.
type Position struct {
	// Unblock lets the tasks that follow start before this one has ended.
	Unblock func()
	// BeforeWrite says that the app's rules put a task that is no delete after this one.
	BeforeWrite bool
}

// Graph is an order of tasks. Tasks that kapp's rules cannot tell apart share a node, because kapp's
// graph takes cubic time in its nodes.
type Graph struct {
	nodes []*node
}

type node struct {
	// tasks is empty in a barrier, which only passes on that all that it waits on have ended.
	tasks   []Task
	waitsOn []*node
	// beforeWrite says that a node of upserts waits on this one, directly or not.
	beforeWrite bool
}

type change struct {
	res  ctlres.Resource
	node *node
	traits
}

func (c *change) Resource() ctlres.Resource    { return c.res }
func (c *change) Op() ctldgraph.ActualChangeOp { return c.op }

// Order builds the graph, and fails if the app's rules are malformed or form a cycle.
func Order(tasks []Task, r *rules.Rules) (*Graph, error) {
	if len(tasks) == 0 {
		return &Graph{}, nil
	}
	stageGroups, stageRules := stageBindings(tasks)
	all := bindings{
		groups: slices.Concat(rules.Defaults().ChangeGroupBindings(), stageGroups, r.Own().ChangeGroupBindings()),
		rules:  slices.Concat(rules.Defaults().ChangeRuleBindings(), stageRules, r.Own().ChangeRuleBindings()),
	}
	onlyDefaults := len(r.Own().ChangeGroupBindings())+len(r.Own().ChangeRuleBindings()) == 0

	g := &Graph{}
	var representatives []*change
	byLook, byMeaning := map[string]*node{}, map[string]*node{}
	for _, task := range tasks {
		look := lookOf(task, onlyDefaults)
		if byLook[look] == nil {
			c := newChange(task)
			var err error
			if c.traits, err = all.traitsOf(c); err != nil {
				return nil, fmt.Errorf("ordering %s: %w", task.Object.ID(), err)
			}
			meaning := c.meaning()
			if byMeaning[meaning] == nil {
				c.node = &node{}
				byMeaning[meaning], g.nodes, representatives = c.node, append(g.nodes, c.node), append(representatives, c)
			}
			byLook[look] = byMeaning[meaning]
		}
		byLook[look].tasks = append(byLook[look].tasks, task)
	}

	barriers, linked := all.linkByClass(representatives)
	if !linked {
		if err := all.linkEach(representatives); err != nil {
			return nil, err
		}
	}
	for _, n := range g.nodes {
		if !n.tasks[0].Delete {
			n.markPrerequisites()
		}
	}
	g.nodes = append(g.nodes, barriers...)
	return g, nil
}

func (n *node) markPrerequisites() {
	for _, earlier := range n.waitsOn {
		if !earlier.beforeWrite {
			earlier.beforeWrite = true
			earlier.markPrerequisites()
		}
	}
}

// lookOf returns all that can matter to a task's order. kapp's default rules use the name only of
// namespaces and CRDs.
func lookOf(task Task, onlyDefaults bool) string {
	id := task.Object.ID()
	usesName := !onlyDefaults || id.GroupKind == object.Namespace || id.GroupKind == object.CRD
	var annotations []string
	for key, value := range task.Object.Annotations() {
		if strings.HasPrefix(key, "kapp.k14s.io/change-") {
			usesName = true
			annotations = append(annotations, fmt.Sprint(key, "=", value))
		} else if key == "kubernetes.io/service-account.name" || strings.HasPrefix(key, "kapp.k14s.io/disable-") {
			annotations = append(annotations, key)
		}
	}
	if !usesName {
		id.Name = ""
	}
	slices.Sort(annotations)
	return fmt.Sprintf("%t %d %s %s %q", task.Delete, task.Stage, task.Object.APIVersion(), id, annotations)
}

func newChange(task Task) *change {
	obj := maps.Clone(task.Object.Outline())
	obj["metadata"] = map[string]any(maps.Clone(obj.Map("metadata")))
	annotations := map[string]any{stageName(task): ""}
	maps.Copy(annotations, obj.Annotations())
	// kapp prints and parses a CRD several times to read its names, and these can hold all of it again.
	delete(obj.Map("metadata"), "managedFields")
	for _, key := range []string{object.Original, object.LastApplied} {
		if _, found := annotations[key]; found {
			annotations[key] = "{}"
		}
	}
	obj.Map("metadata")["annotations"] = annotations
	// kapp wants a CRD's group and kind for its rules. A CRD known by metadata alone is being deleted,
	// and no default rule for deletes uses them.
	if obj.GroupKind() == object.CRD && obj.Text("spec", "names", "kind") == "" {
		plural, group, _ := strings.Cut(obj.Name(), ".")
		obj["spec"] = map[string]any{"group": group, "names": map[string]any{"kind": plural}}
	}
	for key, value := range annotations {
		if text, ok := value.(string); ok && strings.HasPrefix(key, "kapp.k14s.io/change-") {
			annotations[key] = shortenFor(text, obj.Resource())
		}
	}
	if task.Delete {
		return &change{res: obj.Resource(), traits: traits{op: ctldgraph.ActualChangeOpDelete}}
	}
	return &change{res: obj.Resource(), traits: traits{op: ctldgraph.ActualChangeOpUpsert}}
}

func stageName(task Task) string {
	return fmt.Sprintf("stages.terraform.carvel.dev/delete-%t-%d", task.Delete, task.Stage)
}

// stageBindings puts stages in kapp's own terms, so that kapp settles their conflicts with other rules.
func stageBindings(tasks []Task) (groups []ctlconf.ChangeGroupBinding, ruleBindings []ctlconf.ChangeRuleBinding) {
	stages := map[string]Task{}
	for _, task := range tasks {
		if task.Stage != 0 {
			stages[stageName(task)] = task
		}
	}
	names := slices.Sorted(maps.Keys(stages))
	for _, name := range names {
		matchers := []ctlconf.ResourceMatcher{{HasAnnotationMatcher: &ctlconf.HasAnnotationMatcher{Keys: []string{name}}}}
		binding := ctlconf.ChangeRuleBinding{IgnoreIfCyclical: true, ResourceMatchers: matchers}
		rule := "upsert after upserting "
		if stages[name].Delete {
			rule = "delete after deleting "
		}
		for _, earlier := range names {
			if stages[earlier].Delete == stages[name].Delete && stages[earlier].Stage < stages[name].Stage {
				binding.Rules = append(binding.Rules, rule+earlier)
			}
		}
		groups, ruleBindings = append(groups, ctlconf.ChangeGroupBinding{Name: name, ResourceMatchers: matchers}), append(ruleBindings, binding)
	}
	return groups, ruleBindings
}
