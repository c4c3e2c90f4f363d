package plantest

import (
	"context"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// App is a carvel_kapp resource: its arguments, which a test may change between calls, and its state.
// Prior is the ledger in state, and is nil until the first deploy or refresh.
type App struct {
	plan.Spec
	Cluster *Cluster
	// Objects is the attribute of that name in state.
	Objects map[string]string
	// WantedBy, if set, names another app of the same run that is about to deploy an object, or returns "".
	WantedBy func(object.ID) string
	// Left holds, by key, the reason for each object that the last deploy or destroy left in place.
	Left map[string]string
}

// App returns a resource that is not in state yet.
func (c *Cluster) App(name string, manifests ...string) *App {
	a := &App{Cluster: c, Spec: plan.Spec{App: record.App{Namespace: Namespace, Name: name}}}
	return a.Flags().Manifests(manifests...)
}

// Flags sets deploy.raw_options, which apply to the manifests that are set afterwards. An app may always be empty.
func (a *App) Flags(flags ...string) *App {
	var err error
	a.Options, err = bundle.DeployOptions(append([]string{"--dangerous-allow-empty-list-of-resources"}, flags...))
	require.NoError(a.Cluster.t, err)
	return a
}

// Manifests sets the app's manifests.
func (a *App) Manifests(manifests ...string) *App {
	text := []byte(strings.Join(manifests, "\n---\n"))
	b, err := bundle.Load(context.Background(), bundle.Spec{Namespace: a.App.Namespace, Options: a.Options, Files: []source.File{{Name: "app.yml", Data: text}}})
	require.NoError(a.Cluster.t, err)
	a.Bundle, a.Input = b, [][]byte{text}
	return a
}

// TakesFrom sets adopt_from.
func (a *App) TakesFrom(names ...string) *App {
	a.AdoptFrom = nil
	for _, name := range names {
		giver, err := record.ParseRelative(name, a.App.Namespace)
		require.NoError(a.Cluster.t, err)
		a.AdoptFrom = append(a.AdoptFrom, giver)
	}
	return a
}

// spec returns what one verb is told.
func (a *App) spec() plan.Spec {
	spec, serial := a.Spec, a.Cluster.next()
	spec.Fresh = plan.Fresh{Label: object.Label{Key: object.AppLabel, Value: serial}, Salt: "salt" + serial, Nonce: serial, SealKey: "key" + serial}
	return spec.Renamed()
}

// Refresh brings state up to date. With no state it is an import.
func (a *App) Refresh() *plan.Status {
	spec := a.spec()
	spec.Bundle = nil
	status, err := plan.Refresh(context.Background(), spec, a.Cluster.Snapshot(spec))
	require.NoError(a.Cluster.t, err)
	switch a.Objects = status.Objects; {
	case status.Gone:
		a.Prior, a.Objects = nil, nil
	case status.Ledger != nil:
		a.Prior = status.Ledger
	}
	return status
}

// Plan decides on a deploy, and writes nothing.
func (a *App) Plan() (*plan.ChangeSet, error) {
	spec := a.spec()
	spec.New = a.Prior == nil
	return plan.Deploy(context.Background(), spec, a.Cluster.Snapshot(spec))
}

// Deploy deploys with no refresh, as the apply of a saved plan does. A failure leaves state as it was.
func (a *App) Deploy() error {
	cs, err := a.Plan()
	if err != nil {
		return err
	}
	return a.CarryOut(cs)
}

// Apply refreshes an app that is in state, and deploys it, which must succeed.
func (a *App) Apply() *App {
	if a.Prior != nil {
		a.Refresh()
	}
	require.NoError(a.Cluster.t, a.Deploy())
	return a
}

// PlanDestroy decides on a destroy, and writes nothing.
func (a *App) PlanDestroy() (*plan.ChangeSet, error) {
	spec := a.spec()
	spec.Bundle = nil
	return plan.Destroy(spec, a.Cluster.Snapshot(spec))
}

// Destroy destroys the app with no refresh.
func (a *App) Destroy() error {
	cs, err := a.PlanDestroy()
	if err != nil {
		return err
	}
	if err := a.removeAll(cs); err != nil {
		return err
	}
	if cs.Record != nil {
		a.Cluster.Delete(cs.Record.ConfigMap())
	}
	a.Prior, a.Objects = nil, nil
	return nil
}
