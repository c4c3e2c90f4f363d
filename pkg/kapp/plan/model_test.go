package plan_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/preview"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/model"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

var (
	modelSequences = flag.Uint64("model.sequences", 100, "how many sequences TestModel runs")
	modelSteps     = flag.Int("model.steps", 3, "how many steps each has")
)

// Each subtest is named for its seed. make test runs thousands more without the race detector, which makes each far slower.
func TestModel(t *testing.T) {
	for seed := range *modelSequences {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			model.Run(t, &valueWorld{t: t, cluster: plantest.NewCluster(t), state: map[string]resource{}}, seed, *modelSteps)
		})
	}
}

// valueWorld plays Terraform and pkg/provider over a cluster of values.
type valueWorld struct {
	t       *testing.T
	cluster *plantest.Cluster
	state   map[string]resource
	// planned holds the saved plan's resources that change, and refreshed the state that it was made from.
	planned   []resource
	refreshed map[string]resource
}

// resource is an app, and the arguments that it was last given.
type resource struct {
	app       plantest.App
	arguments model.App
}

func (*valueWorld) Namespaces() [2]string { return [2]string{"ns", "other"} }

func (w *valueWorld) Fork() model.World {
	return &valueWorld{t: w.t, cluster: w.cluster.Clone(), state: maps.Clone(w.state)}
}

func (w *valueWorld) Plan(config model.Config) model.Plan {
	shown := model.Plan{Leaving: map[string][]string{}}
	w.planned, w.refreshed = nil, map[string]resource{}
	for _, arguments := range config {
		prior := w.refresh(arguments.Resource)
		next := w.configure(prior, arguments)
		objects := w.preview(next, arguments.Unknown)
		for _, key := range slices.Sorted(maps.Keys(prior.app.Objects)) {
			if _, stays := objects[key]; !stays {
				shown.Leaving[arguments.Resource] = append(shown.Leaving[arguments.Resource], key)
			}
		}
		shown.Creates = shown.Creates || prior.app.Prior == nil
		if prior.app.Prior == nil || arguments.Unknown || !reflect.DeepEqual(prior.arguments, next.arguments) || !maps.Equal(prior.app.Objects, objects) {
			w.planned = append(w.planned, next)
		}
	}
	shown.Empty = len(w.planned) == 0
	return shown
}

func (w *valueWorld) refresh(name string) resource {
	r := w.state[name]
	if r.app.Cluster = w.cluster; r.app.Prior != nil {
		r.app.Refresh()
	}
	w.refreshed[name] = r
	return r
}

func (w *valueWorld) configure(r resource, arguments model.App) resource {
	if r.arguments.Manifests != arguments.Manifests || r.arguments.Namespace != arguments.Namespace {
		r.app.App.Namespace = arguments.Namespace
		r.app.Flags().Manifests(arguments.Manifests)
	}
	r.app.App = record.App{Namespace: arguments.Namespace, Name: arguments.Name}
	r.app.TakesFrom(arguments.AdoptFrom...)
	r.app.Adopt, r.app.ForceDestroy, r.arguments = arguments.Adopt, arguments.ForceDestroy, arguments
	// State holds the value that an unknown turned out to have.
	r.arguments.Unknown = false
	return r
}

// preview returns the planned `objects`, or nil if they are unknown.
func (w *valueWorld) preview(r resource, unknown bool) map[string]string {
	if unknown || r.app.Prior == nil {
		return nil
	}
	shown, err := preview.New(w.t.Context(), r.app.Bundle, r.app.Prior, preview.Options{})
	require.NoError(w.t, err)
	return preview.Objects(shown.Ledger, false)
}

func (w *valueWorld) Apply(trouble model.Trouble) *model.Failure {
	if trouble.Kind != model.None {
		w.cluster.FailAfter(trouble.After)
		defer w.cluster.FailAfter(-1)
	}
	w.state = maps.Clone(w.refreshed)
	for _, r := range w.planned {
		err := r.app.Deploy()
		switch refused, isRefusal := errors.AsType[*plan.RefusalError](err); {
		case isRefusal:
			return &model.Failure{Resource: r.arguments.Resource, Text: fmt.Sprint(refused.Reason, refused.Objects)}
		case err != nil:
			require.ErrorIs(w.t, err, plantest.ErrInjected)
			return &model.Failure{Text: err.Error()}
		case trouble.Kind == model.Kill && w.cluster.Failing():
			return &model.Failure{Text: "killed"}
		}
		w.state[r.arguments.Resource] = r
	}
	return nil
}

func (w *valueWorld) Objects() (objects []object.Object) {
	for _, live := range w.cluster.All() {
		objects = append(objects, live.Object)
	}
	return objects
}

func (w *valueWorld) Write(manager string, obj object.Object) { w.cluster.Put(manager, obj) }
func (w *valueWorld) Delete(obj object.Object)                { w.cluster.Delete(obj) }
