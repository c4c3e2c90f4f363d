package schedule

import (
	"fmt"
	"slices"
	"strings"

	ctlconf "carvel.dev/kapp/pkg/kapp/config"
	ctldgraph "carvel.dev/kapp/pkg/kapp/diffgraph"
	"carvel.dev/kapp/pkg/kapp/logger"
)

// bindings say which groups and rules an object has, beside those of its annotations.
type bindings struct {
	groups []ctlconf.ChangeGroupBinding
	rules  []ctlconf.ChangeRuleBinding
}

// build returns kapp's graph, in the order of the changes.
func (b bindings) build(changes ...*change) ([]*ctldgraph.Change, error) {
	actual := make([]ctldgraph.ActualChange, len(changes))
	for i, c := range changes {
		actual[i] = c
	}
	short := b.withShortNames(changes)
	graph, err := ctldgraph.NewChangeGraph(actual, short.groups, short.rules, logger.NewNoopLogger())
	return graph.All(), err
}

func nodeOf(c *ctldgraph.Change) *node { return c.Change.(*change).node }

// traits are all that kapp's graph knows of a change.
type traits struct {
	op     ctldgraph.ActualChangeOp
	groups []ctldgraph.ChangeGroup
	rules  []ctldgraph.ChangeRule
}

func (b bindings) traitsOf(c *change) (traits, error) {
	alone, err := b.build(c)
	if err != nil {
		return traits{}, err
	}
	t := traits{op: c.op}
	if t.groups, err = alone[0].Groups(); err == nil {
		t.rules, err = alone[0].ApplicableRules()
	}
	return t, err
}

// meaning is the same for changes that kapp cannot tell apart.
func (t traits) meaning() string {
	parts := []string{string(t.op)}
	for _, group := range t.groups {
		parts = append(parts, group.Name)
	}
	for _, rule := range t.rules {
		parts = append(parts, fmt.Sprint(rule))
	}
	slices.Sort(parts)
	return strings.Join(parts, "\n")
}

// linkEach takes every edge from kapp's graph of all the nodes.
func (b bindings) linkEach(changes []*change) error {
	ordered, err := b.build(changes...)
	if err != nil {
		return err
	}
	for _, c := range ordered {
		for _, earlier := range c.WaitingFor {
			nodeOf(c).waitsOn = append(nodeOf(c).waitsOn, nodeOf(earlier))
		}
	}
	return nil
}

// linkByClass gives the order of linkEach at a cost that does not grow with the cube of the Namespaces and CRDs.
// Each of those has a group of its own, named by a placeholder. Nodes that differ only in such groups form a class.
// kapp orders the classes, and the edges to those groups are looked up by name.
//
// It links nothing if the two kinds of edge may form a cycle, as only kapp can say which edge then yields.
func (b bindings) linkByClass(changes []*change) (barriers []*node, linked bool) {
	b.groups = slices.DeleteFunc(slices.Clone(b.groups), func(g ctlconf.ChangeGroupBinding) bool { return strings.Contains(g.Name, "{") })
	classes, err := b.classify(changes)
	if err != nil {
		return nil, false
	}
	ordered, err := b.build(classes.representatives...)
	if err != nil {
		return nil, false
	}
	// The check for cycles adds to kapp's edges, which must not hold up a whole class.
	prerequisites := make([][]*ctldgraph.Change, len(ordered))
	for i, class := range ordered {
		prerequisites[i] = slices.Clone(class.WaitingFor)
	}
	named := classes.namedEdges(changes)
	for _, e := range named {
		later, earlier := ordered[classes.of[e.later]], ordered[classes.of[e.earlier]]
		if later == earlier || earlier.IsTransitivelyWaitingFor(later) {
			return nil, false
		}
		if !later.IsDirectlyWaitingFor(earlier) {
			later.WaitingFor = append(later.WaitingFor, earlier)
		}
	}

	for range ordered {
		barriers = append(barriers, &node{})
	}
	for _, c := range changes {
		class := classes.of[c.node]
		barriers[class].waitsOn = append(barriers[class].waitsOn, c.node)
		for _, earlier := range prerequisites[class] {
			c.node.waitsOn = append(c.node.waitsOn, barriers[classes.of[nodeOf(earlier)]])
		}
	}
	for _, e := range named {
		e.later.waitsOn = append(e.later.waitsOn, e.earlier)
	}
	return barriers, true
}

type classes struct {
	representatives []*change
	// of gives each node's class, as an index of representatives.
	of map[*node]int
	// placeholders holds the nodes in each group that only a placeholder names.
	placeholders map[ctldgraph.ChangeGroup][]*change
}

// classify groups changes by what they mean under bindings that have no placeholders in their groups.
func (b bindings) classify(changes []*change) (classes, error) {
	result := classes{of: map[*node]int{}, placeholders: map[ctldgraph.ChangeGroup][]*change{}}
	general, shared := make([]traits, len(changes)), map[ctldgraph.ChangeGroup]bool{}
	for i, c := range changes {
		var err error
		if general[i], err = b.traitsOf(c); err != nil {
			return result, err
		}
		for _, group := range c.groups {
			if slices.Contains(general[i].groups, group) {
				shared[group] = true
			} else {
				result.placeholders[group] = append(result.placeholders[group], c)
			}
		}
	}
	byMeaning := map[string]int{}
	for i, c := range changes {
		general[i].rules = slices.DeleteFunc(general[i].rules, func(rule ctldgraph.ChangeRule) bool { return !shared[rule.TargetGroup] })
		meaning := general[i].meaning()
		if _, known := byMeaning[meaning]; !known {
			byMeaning[meaning], result.representatives = len(result.representatives), append(result.representatives, c)
		}
		result.of[c.node] = byMeaning[meaning]
	}
	return result, nil
}

type edge struct{ later, earlier *node }

// namedEdges returns the edges of the rules that name a placeholder's group.
func (cs classes) namedEdges(changes []*change) (edges []edge) {
	for _, c := range changes {
		for _, rule := range c.rules {
			for _, target := range cs.placeholders[rule.TargetGroup] {
				deleted := target.op == ctldgraph.ActualChangeOpDelete
				switch {
				case deleted != (rule.TargetAction == ctldgraph.ChangeRuleTargetActionDeleting):
				case rule.Order == ctldgraph.ChangeRuleOrderAfter:
					edges = append(edges, edge{later: c.node, earlier: target.node})
				default:
					edges = append(edges, edge{later: target.node, earlier: c.node})
				}
			}
		}
	}
	return edges
}
