package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestRecordGivesAnAppOneOwner(t *testing.T) {
	for name, advice := range map[string]string{"a": "another carvel_kapp resource", "label:part=one": "already carry the label"} {
		t.Run(name, func(t *testing.T) {
			c := plantest.NewCluster(t)
			c.App(name, configMap("x", ""), claim("data")).Apply()
			before := uids(c)
			second := c.App(name, configMap("x", ""))
			assert.Regexp(t, advice+".*adopt = true.*import", refusal(t, second.Deploy()))

			second.Adopt, second.ForceDestroy = true, true
			require.NoError(t, second.Deploy())
			assert.Equal(t, before, uids(c), "a create deletes nothing")
			assert.Equal(t, "not in the manifests", second.Refresh().Objects["PersistentVolumeClaim/data"])
		})
	}
}

func TestRecordOfAnUnfinishedCreate(t *testing.T) {
	x, y, z := configMap("first", ""), configMap("second", ""), configMap("third", "")
	for name, tc := range map[string]struct {
		next    []string
		refused bool
	}{
		"the same objects carry on": {next: []string{x, y, z}},
		"fewer delete nothing":      {next: []string{x}},
		"others are another app":    {next: []string{z}, refused: true},
	} {
		t.Run(name, func(t *testing.T) {
			c := plantest.NewCluster(t)
			c.FailAfter(3)
			require.ErrorIs(t, c.App("a", x, y, z).Deploy(), plantest.ErrInjected)
			c.FailAfter(-1)
			made := uids(c)
			require.Len(t, made, 2)
			assert.Equal(t, tc.refused, c.App("a", tc.next...).Deploy() != nil)
			assert.Subset(t, uids(c), made)
		})
	}
}

func TestRecordMovesWithTheAppsName(t *testing.T) {
	for name, tc := range map[string]struct {
		from    string
		to      record.App
		records []string
	}{
		"another name":      {"a", record.App{Namespace: "ns", Name: "b"}, []string{"ns/b"}},
		"another namespace": {"a", record.App{Namespace: "other", Name: "a"}, []string{"other/a"}},
		"an object's name":  {"a", record.App{Namespace: "ns", Name: "x"}, []string{"ns/x.apps.k14s.io"}},
		"to a label":        {"a", record.App{Namespace: "ns", Name: "label:part=two"}, nil},
		"from a label":      {"label:part=one", record.App{Namespace: "ns", Name: "b"}, []string{"ns/b"}},
		"between labels":    {"label:part=one", record.App{Namespace: "ns", Name: "label:team=two"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			// The rename is cut short after each of its writes in turn.
			for writes, finished := 0, false; !finished; writes++ {
				c := plantest.NewCluster(t)
				a := c.App(tc.from, deployment("web", "one"), service("web"), claim("data"), configMap("x", "")).Apply()
				before, pods := uids(c), c.Get("Deployment/web").Map("spec")
				a.App = tc.to
				c.FailAfter(writes)
				finished = a.Deploy() == nil
				c.FailAfter(-1)
				require.NoError(t, a.Deploy())
				assert.Equal(t, before, uids(c))
				assert.Equal(t, pods, c.Get("Deployment/web").Map("spec"))
				assert.Equal(t, tc.records, records(c))
				require.NoError(t, a.Destroy())
				assert.Empty(t, c.All())
			}
		})
	}
}

func TestRecordIsWrittenOnlyWhenItChanges(t *testing.T) {
	for name, tc := range map[string]struct {
		change  func(*plantest.App)
		current bool
	}{
		"nothing":    {func(*plantest.App) {}, true},
		"its name":   {func(a *plantest.App) { a.App.Name = "b" }, false},
		"its labels": {func(a *plantest.App) { a.Flags("--labels=team=one") }, false},
		"its key":    {func(a *plantest.App) { a.WriteOnly = true }, false},
		"its owner":  {func(a *plantest.App) { a.Prior = nil; a.Refresh() }, false},
	} {
		t.Run(name, func(t *testing.T) {
			a := plantest.NewCluster(t).App("a", configMap("x", "")).Apply()
			tc.change(a)
			assert.Equal(t, tc.current, planOf(t, a).RecordIsCurrent())
		})
	}
}

func TestRecordDoesNotMoveOntoAnotherApp(t *testing.T) {
	for _, names := range [][2]string{{"a", "b"}, {"label:part=one", "b"}, {"a", "label:part=two"}, {"label:part=one", "label:part=two"}} {
		t.Run(names[0]+" to "+names[1], func(t *testing.T) {
			c := plantest.NewCluster(t)
			a := c.App(names[0], configMap("x", "")).Apply()
			c.App(names[1], claim("theirs")).Apply()
			a.App.Name = names[1]
			assert.Contains(t, refusal(t, a.Deploy()), "Nothing was changed")
		})
	}
}
