package model

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// sequence is one run. It is its own TestingT, so that each failure comes with the steps that led to it.
type sequence struct {
	require.TestingT
	random *rand.Rand
	world  World
	config Config
	spaces [2]string
	// serial numbers revisions and names, none of which comes twice.
	serial int
	story  []string
}

// Run deploys some apps to an empty world, takes this many random steps, and ends with an apply that must converge.
func Run(t require.TestingT, world World, seed uint64, steps int) {
	s := &sequence{TestingT: t, random: rand.New(rand.NewPCG(seed, 0)), world: world, spaces: world.Namespaces()}
	s.tell("seed %d", seed)
	for i := range 2 + s.random.IntN(2) {
		s.config = append(s.config, App{Resource: fmt.Sprint("r", i), Name: s.newName(), Namespace: s.spaces[0], parts: map[part]int{}})
	}
	for _, p := range parts {
		if s.oneIn(4) {
			continue
		}
		s.anyApp().parts[p] = s.next()
	}
	s.apply(s.oneIn(8))
	for range steps {
		for range 1 + s.random.IntN(2) {
			pick(s, changes)(s)
		}
		s.apply(s.oneIn(2))
	}
	s.converge()
}

func (s *sequence) Errorf(format string, args ...any) {
	s.TestingT.Errorf("%s\nafter:\n  %s", fmt.Sprintf(format, args...), strings.Join(s.story, "\n  "))
}

func (s *sequence) tell(format string, args ...any) {
	s.story = append(s.story, fmt.Sprintf(format, args...))
}

func (s *sequence) oneIn(n int) bool { return s.random.IntN(n) == 0 }

func pick[T any](s *sequence, from []T) T { return from[s.random.IntN(len(from))] }

func (s *sequence) anyApp() *App { return &s.config[s.random.IntN(len(s.config))] }

func (s *sequence) next() int {
	s.serial++
	return s.serial
}

// newName is now and then a label. Its value is the world's own, as such an app reaches into every namespace.
func (s *sequence) newName() string {
	if s.oneIn(5) {
		return fmt.Sprintf("label:app%d=%s", s.next(), s.spaces[0])
	}
	return fmt.Sprint("app", s.next())
}

// changes are what happens between applies.
var changes = []func(*sequence){
	(*sequence).edit, (*sequence).rename, (*sequence).move, (*sequence).move, (*sequence).adopt, (*sequence).drop, (*sequence).meddle,
	(*sequence).consent, (*sequence).obscure,
}

// edit revises a part, or adds it to an app.
func (s *sequence) edit() {
	p, a := pick(s, parts), s.anyApp()
	if i := s.config.holder(p); i >= 0 {
		a = &s.config[i]
	}
	a.parts[p] = s.next()
	s.tell("edit %s in %s", p, a.Resource)
}

func (s *sequence) rename() {
	a := s.anyApp()
	if s.oneIn(3) {
		a.Namespace = s.spaces[1-slices.Index(s.spaces[:], a.Namespace)]
	} else {
		a.Name = s.newName()
	}
	s.tell("rename %s to %s", a.Resource, a.ID())
}

// move mostly follows the guide. Sometimes it forgets adopt_from, or the order.
func (s *sequence) move() {
	p, taker := pick(s, parts), s.random.IntN(len(s.config))
	giver := s.config.holder(p)
	if giver < 0 || giver == taker {
		return
	}
	s.tell("move %s from %s to %s", p, s.config[giver].Resource, s.config[taker].Resource)
	s.config[taker].parts[p] = s.config[giver].parts[p]
	delete(s.config[giver].parts, p)
	if !s.oneIn(4) {
		s.config[taker].AdoptFrom = append(s.config[taker].AdoptFrom, s.config[giver].ID())
	}
	if giver < taker && !s.oneIn(4) {
		s.config[giver], s.config[taker] = s.config[taker], s.config[giver]
	}
}

// adopt adds to an app what someone has made by hand.
func (s *sequence) adopt() {
	p, a := pick(s, []part{pinnedClaim, settings, login}), s.anyApp()
	if s.config.holder(p) >= 0 || slices.ContainsFunc(s.world.Objects(), func(live object.Object) bool { return partOf(live) == p }) {
		return
	}
	var obj map[string]any
	require.NoError(s, yaml.Unmarshal([]byte(p.render(s.next(), s.spaces[0])), &obj))
	object.Object(obj).Map("metadata")["namespace"] = p.namespaceIn(*a, s.spaces[0])
	s.world.Write("kubectl-create", obj)
	a.parts[p], a.Adopt = s.next(), !s.oneIn(4)
	s.tell("adopt %s into %s", p, a.Resource)
}

func (s *sequence) drop() {
	p := pick(s, parts)
	if i := s.config.holder(p); i >= 0 {
		delete(s.config[i].parts, p)
		s.tell("drop %s from %s", p, s.config[i].Resource)
	}
}

func (s *sequence) consent() {
	a := s.anyApp()
	a.ForceDestroy = !a.ForceDestroy
}

func (s *sequence) obscure() {
	a := s.anyApp()
	a.Unknown = !a.Unknown
}

var managers = []string{"kubectl-edit", "curl", "helm", "some-controller", "kube-controller-manager"}

// meddle changes the cluster behind Terraform's back.
func (s *sequence) meddle() {
	objects := slices.DeleteFunc(s.world.Objects(), func(live object.Object) bool { return partOf(live) == "" })
	if len(objects) == 0 {
		return
	}
	obj, manager := pick(s, objects).Copy(), pick(s, managers)
	switch action := s.random.IntN(4); {
	case action == 0 && obj.GroupKind() != object.PersistentVolumeClaim:
		s.tell("someone deletes %s", obj.ID())
		s.world.Delete(obj)
		return
	case action == 1 && obj.GroupKind() == object.ConfigMap:
		obj = s.sibling(obj)
		s.tell("%s deploys %s to the same app", manager, obj.ID())
	case action == 2:
		obj.Labels()["rev"] = "edited"
		s.tell("%s edits %s", manager, obj.ID())
	default:
		obj.Labels()[manager] = "was-here"
		s.tell("%s adds to %s", manager, obj.ID())
	}
	s.world.Write(manager, obj)
}

// sibling returns a new object that is in the same app as another, as if the kapp program had deployed it.
// It is of a kind and in a namespace that the record already covers.
func (s *sequence) sibling(of object.Object) object.Object {
	name := fmt.Sprint("extra", s.next())
	return object.Object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{
		"name": name, "namespace": of.Namespace(), "labels": map[string]any(of.Labels()),
		"annotations": map[string]any{object.Identity: fmt.Sprintf("v1;%s//ConfigMap/%s;v1", of.Namespace(), name)},
	}}
}

// apply plans and applies. A rough one has a stale plan, a failure or a kill.
func (s *sequence) apply(rough bool) {
	plan, trouble := s.plan(), Trouble{}
	switch {
	case !rough:
	case s.oneIn(3):
		s.meddle()
	default:
		trouble = Trouble{Kind: pick(s, []TroubleKind{Fail, Kill}), After: 1 + s.random.IntN(7)}
	}
	s.applyChecked(plan, trouble)
	if forker, can := s.world.(Forker); can {
		fork := *s
		fork.world, fork.config, fork.story = forker.Fork(), s.config.clone(), append(slices.Clone(s.story), "in a fork:")
		fork.converge()
	}
}

func (s *sequence) plan() Plan {
	for _, a := range s.config {
		s.tell("  %s = %s %v adopt_from=%v adopt=%t force=%t unknown=%t", a.Resource, a.ID(), a.parts, a.AdoptFrom, a.Adopt, a.ForceDestroy, a.Unknown)
	}
	return s.world.Plan(s.config.rendered(s.spaces[0]))
}
