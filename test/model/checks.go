package model

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// applyChecked applies a plan, and compares the cluster before and after.
func (s *sequence) applyChecked(plan Plan, trouble Trouble) *Failure {
	if plan.Empty {
		return nil
	}
	before := s.world.Objects()
	failure := s.world.Apply(trouble)
	s.tell("apply %v, leaving %v: %v", trouble, plan.Leaving, failure)
	after := s.world.Objects()
	for _, was := range before {
		i := slices.IndexFunc(after, func(live object.Object) bool { return live.UID() == was.UID() })
		switch {
		case isBookkeeping(was):
		case i < 0:
			s.checkDeletion(was, plan, after)
		case was.GroupKind() == object.Deployment:
			s.checkPods(was, after[i], before)
		}
	}
	return failure
}

func isBookkeeping(obj object.Object) bool {
	return obj.Labels().Has(object.IsAppLabel) || obj.Labels().Has("kapp.k14s.io/is-app-change")
}

// checkDeletion requires that the plan named a deleted object, that a claim's app had force_destroy, and that
// no app still wanted the object but one whose turn came later.
func (s *sequence) checkDeletion(was object.Object, plan Plan, after []object.Object) {
	base, isVersion := was.BaseName()
	superseded := isVersion && slices.ContainsFunc(after, func(live object.Object) bool {
		name, _ := live.BaseName()
		return name == base && versionOf(live) > versionOf(was)
	})
	if superseded {
		// Older versions show in a plan as part of the current one.
		return
	}
	var keys []string
	for _, name := range []string{was.Name(), base} {
		keys = append(keys, was.Kind()+"/"+name, was.Kind()+"/"+was.Namespace()+"/"+name)
	}
	p := partOf(was)
	wanted := s.config.holder(p)
	if wanted < 0 || p.namespaceIn(s.config[wanted], s.spaces[0]) != was.Namespace() {
		wanted = len(s.config)
	}
	named, early, consented := false, false, false
	for i, a := range s.config {
		if slices.ContainsFunc(plan.Leaving[a.Resource], func(key string) bool { return slices.Contains(keys, key) }) {
			named, early, consented = true, early || i < wanted, consented || a.ForceDestroy
		}
	}
	require.True(s, named, "%s was deleted, and no plan named it", was.ID())
	require.True(s, early, "%s was deleted, though its app had had its turn", was.ID())
	require.True(s, consented || was.GroupKind() != object.PersistentVolumeClaim, "%s was deleted without consent", was.ID())
}

func versionOf(live object.Object) (version int) {
	_, _ = fmt.Sscanf(live.Name(), "env-ver-%d", &version)
	return version
}

// checkPods requires that pods restart only if the configuration that they use has changed, or is gone.
func (s *sequence) checkPods(was, is object.Object, before []object.Object) {
	used := was.Maps("spec", "template", "spec", "containers")[0].Maps("envFrom")[0].Text("configMapRef", "name")
	holder := s.config.holder(web)
	unchanged := holder >= 0 && slices.ContainsFunc(before, func(live object.Object) bool {
		return live.Name() == used && live.Text("data", "rev") == fmt.Sprint("r", s.config[holder].parts[web])
	})
	if unchanged {
		require.Equal(s, was.Map("spec", "template"), is.Map("spec", "template"), "the pods were restarted")
	}
}

// converge requires that one more apply gives an empty plan, and the cluster that the configuration describes.
// A refusal's advice is followed first. A create prunes nothing, so it may need a second apply.
func (s *sequence) converge() {
	for i := range s.config {
		s.config[i].Unknown = false
	}
	for settled, attempts := false, 0; ; attempts++ {
		plan := s.plan()
		if plan.Empty {
			break
		}
		require.False(s, settled, "the plan is not empty after an apply: %+v", plan)
		require.Less(s, attempts, 10, "following the advice does not help")
		if failure := s.applyChecked(plan, Trouble{}); failure != nil {
			s.follow(failure)
		} else {
			settled = !plan.Creates
		}
	}
	s.checkCluster()
}

var adoptFromAdvice = regexp.MustCompile(`adopt_from = \["([^"]+)"\]`)

// follow does what an error says.
func (s *sequence) follow(failure *Failure) {
	i := slices.IndexFunc(s.config, func(a App) bool { return a.Resource == failure.Resource })
	givers, adopt := adoptFromAdvice.FindAllStringSubmatch(failure.Text, -1), strings.Contains(failure.Text, "adopt = true")
	require.True(s, i >= 0 && (adopt || len(givers) > 0), "the apply failed, with no advice: %s", failure.Text)
	a := &s.config[i]
	a.Adopt = a.Adopt || adopt
	for _, giver := range givers {
		name, err := record.ParseRelative(giver[1], a.Namespace)
		require.NoError(s, err)
		a.AdoptFrom = append(a.AdoptFrom, name.String())
	}
}

// checkCluster requires each app's objects to be there, at their revisions and with the app's label.
func (s *sequence) checkCluster() {
	objects := s.world.Objects()
	for _, a := range s.config {
		label := s.labelOf(a, objects)
		for p, revision := range a.parts {
			for _, name := range p.names() {
				require.True(s, slices.ContainsFunc(objects, func(live object.Object) bool {
					base, _ := live.BaseName()
					placed := base == name && live.Namespace() == p.namespaceIn(a, s.spaces[0])
					return placed && label.On(live.Labels()) && live.Labels().Text("rev") == fmt.Sprint("r", revision)
				}), "%s lacks %s at r%d", a.ID(), name, revision)
			}
		}
		labelled := slices.DeleteFunc(slices.Clone(objects), func(live object.Object) bool { return !label.On(live.Labels()) })
		for _, live := range labelled {
			// With no record, a refresh looks only for the kinds in state, and in their namespaces.
			visible := (record.App{Name: a.Name}).HasRecord() || slices.ContainsFunc(labelled, func(other object.Object) bool {
				return a.parts[partOf(other)] > 0 && other.Kind() == live.Kind() && other.Namespace() == live.Namespace()
			})
			require.False(s, visible && a.parts[partOf(live)] == 0, "%s still has %s", a.ID(), live.ID())
		}
	}
}

func (s *sequence) labelOf(a App, objects []object.Object) object.Label {
	if label, byLabel := (record.App{Name: a.Name}).Label(); byLabel {
		return label
	}
	i := slices.IndexFunc(objects, func(live object.Object) bool { return live.Namespace() == a.Namespace && live.Name() == a.Name })
	require.GreaterOrEqual(s, i, 0, "%s has no record", a.ID())
	r, err := record.Parse(objects[i])
	require.NoError(s, err)
	return r.Label()
}
