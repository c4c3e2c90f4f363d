package schedule_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	ctldgraph "carvel.dev/kapp/pkg/kapp/diffgraph"
	"carvel.dev/kapp/pkg/kapp/logger"
	ctlres "carvel.dev/kapp/pkg/kapp/resources"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/schedule"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func parse(t require.TestingT, text string) object.Object {
	var obj map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(text), &obj))
	return obj
}

func order(t require.TestingT, tasks ...schedule.Task) (*schedule.Graph, error) {
	defaults, err := rules.New(nil)
	require.NoError(t, err)
	return schedule.Order(tasks, defaults)
}

func stopEarly(error) bool { return false }

func randomTask(t *rapid.T, i int) schedule.Task {
	namespace := rapid.SampledFrom([]string{"ns0", "ns1", "ns2"}).Draw(t, "namespace")
	obj := parse(t, rapid.SampledFrom([]string{
		"{apiVersion: v1, kind: Namespace}",
		"{apiVersion: v1, kind: ConfigMap}",
		"{apiVersion: v1, kind: Secret}",
		"{apiVersion: v1, kind: Secret, metadata: {annotations: {kubernetes.io/service-account.name: a}}}",
		"{apiVersion: v1, kind: ServiceAccount}",
		"{apiVersion: v1, kind: PersistentVolumeClaim}",
		"{apiVersion: apps/v1, kind: Deployment}",
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: Role}",
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding}",
		"{apiVersion: example.com/v1, kind: Widget}",
		"{apiVersion: example.com/v1, kind: Gadget}",
		"{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: example.com, names: {kind: Widget}}}",
		"{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: example.com, names: {kind: Gadget}}}",
	}).Draw(t, "object"))
	obj.Ensure("metadata")["name"] = fmt.Sprint("ns", i)
	if !object.BuiltInClusterScoped(obj.GroupKind()) {
		obj.Map("metadata")["namespace"] = namespace
	}
	switch rapid.IntRange(0, 10).Draw(t, "annotation") {
	case 10:
		obj.Ensure("metadata", "annotations")["kapp.k14s.io/change-rule"] = "upsert before upserting change-groups.kapp.k14s.io/namespaces-ns1"
	case 7:
		obj.Ensure("metadata", "annotations")["kapp.k14s.io/change-group"] = "example.com/first"
	case 8:
		obj.Ensure("metadata", "annotations")["kapp.k14s.io/change-rule"] = "upsert after upserting example.com/first"
	case 9:
		obj.Ensure("metadata", "annotations")["kapp.k14s.io/disable-default-change-group-and-rules"] = ""
	}
	return schedule.Task{Object: obj, Delete: rapid.IntRange(0, 3).Draw(t, "operation") == 3}
}

type kappChange struct {
	schedule.Task
	index int
}

func (c kappChange) Resource() ctlres.Resource { return c.Object.Resource() }

func (c kappChange) Op() ctldgraph.ActualChangeOp {
	if c.Delete {
		return ctldgraph.ActualChangeOpDelete
	}
	return ctldgraph.ActualChangeOpUpsert
}

// On a simulated clock, a task must start at the very moment that the last one that kapp makes it wait for ends.
func TestTasksStartWhenKappsGraphAllows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tasks := make([]schedule.Task, rapid.IntRange(4, 14).Draw(t, "tasks"))
		started, ended := make([]time.Duration, len(tasks)), make([]time.Duration, len(tasks))
		var changes []ctldgraph.ActualChange
		var begin time.Time
		for i := range tasks {
			tasks[i] = randomTask(t, i)
			takes := time.Duration(rapid.IntRange(1, 50).Draw(t, "seconds")) * time.Second
			tasks[i].Run = func(context.Context, schedule.Position) error {
				started[i] = time.Since(begin)
				time.Sleep(takes)
				ended[i] = time.Since(begin)
				return nil
			}
			changes = append(changes, kappChange{tasks[i], i})
		}
		defaults := rules.Defaults()
		kapps, kappErr := ctldgraph.NewChangeGraph(changes, defaults.ChangeGroupBindings(), defaults.ChangeRuleBindings(), logger.NewNoopLogger())
		graph, err := order(t, tasks...)
		if kappErr != nil {
			require.ErrorContains(t, err, "cycle")
			return
		}
		require.NoError(t, err)

		rapid.SyncTest(t, func(t *rapid.T) {
			begin = time.Now()
			require.NoError(t, graph.Run(t.Context(), stopEarly))
		})
		for _, c := range kapps.All() {
			var free time.Duration
			for _, earlier := range c.WaitingFor {
				free = max(free, ended[earlier.Change.(kappChange).index])
			}
			i := c.Change.(kappChange).index
			require.NotZero(t, ended[i], "%s never ran", tasks[i].Object.ID())
			require.Equal(t, free, started[i], tasks[i].Object.ID())
		}
	})
}

// journal notes which tasks ran to their end.
type journal struct {
	mu    sync.Mutex
	names []string
}

func (j *journal) task(name string, stage int, run func(ctx context.Context, at schedule.Position) error) schedule.Task {
	return schedule.Task{
		Object: object.Object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": name, "namespace": "home"}},
		Stage:  stage,
		Run: func(ctx context.Context, at schedule.Position) error {
			err := run(ctx, at)
			j.mu.Lock()
			defer j.mu.Unlock()
			j.names = append(j.names, name)
			return err
		},
	}
}

func succeed(context.Context, schedule.Position) error { return nil }

// lingering takes a while to notice that the run has ended.
func lingering(ctx context.Context, _ schedule.Position) error {
	time.Sleep(time.Minute)
	return ctx.Err()
}

func TestRunJoinsItsTasksAndStartsNoMoreAfterAFailure(t *testing.T) {
	for _, keepGoing := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var j journal
			var seen error
			refused := errors.New("refused")
			graph, err := order(t,
				j.task("failing", 1, func(context.Context, schedule.Position) error { time.Sleep(time.Second); return refused }),
				j.task("slow", 1, func(ctx context.Context, at schedule.Position) error { seen = lingering(ctx, at); return seen }),
				j.task("later", 2, succeed),
			)
			require.NoError(t, err)

			require.EqualError(t, graph.Run(t.Context(), func(error) bool { return keepGoing }), "refused")
			atReturn := slices.Clone(j.names)
			time.Sleep(time.Hour)
			assert.Equal(t, []string{"failing", "slow"}, atReturn)
			assert.Equal(t, atReturn, j.names)
			assert.Equal(t, keepGoing, seen == nil, "whether the slow task was left to finish")
		})
	}
}

func TestRunStartsNothingOnceItsContextHasEnded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var j journal
	graph, err := order(t, j.task("first", 1, func(context.Context, schedule.Position) error { cancel(); return nil }), j.task("later", 2, succeed))
	require.NoError(t, err)
	require.ErrorIs(t, graph.Run(ctx, stopEarly), context.Canceled)
	assert.Equal(t, []string{"first"}, j.names)
}

func TestUnblockStartsDependantsEarlyAndOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var j journal
		graph, err := order(t,
			j.task("slow", 1, func(ctx context.Context, at schedule.Position) error {
				at.Unblock()
				at.Unblock()
				return lingering(ctx, at)
			}),
			j.task("later", 2, succeed),
		)
		require.NoError(t, err)
		require.NoError(t, graph.Run(t.Context(), stopEarly))
		assert.Equal(t, []string{"later", "slow"}, j.names)
	})
}

func TestAPanicInATaskIsAnError(t *testing.T) {
	var j journal
	graph, err := order(t, j.task("a", 0, func(context.Context, schedule.Position) error { panic("bad matcher") }))
	require.NoError(t, err)
	err = graph.Run(t.Context(), stopEarly)
	require.ErrorContains(t, err, "TestAPanicInATaskIsAnError")
	assert.NotContains(t, err.Error(), "bad matcher")
}
