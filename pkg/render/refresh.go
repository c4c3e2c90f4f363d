package render

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/helm"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// App is what a refresh has found of the app that the charts are part of.
type App struct {
	Ledger *ledger.Ledger
	// Drifted holds the UIDs of the objects that someone has edited.
	Drifted map[string]bool
	// Absent says that the cluster has none of its objects.
	Absent bool
}

// Refresh asks the cluster again what the last render asked. It also reports whether the vault is gone.
func (m Memory) Refresh(ctx context.Context, cluster helm.Cluster, app App, now time.Time) (_ Memory, lost bool, _ error) {
	if len(m.Releases) == 0 {
		return m, false, nil
	}
	var capabilities helm.Capabilities
	var v vault
	var before, after []lookup
	err := parallel.Do(ctx,
		func(ctx context.Context) (err error) {
			capabilities, err = cluster.Capabilities(ctx)
			return err
		},
		func(ctx context.Context) (err error) {
			if m.Vault.Name == "" {
				return nil
			}
			if v, _, err = readVault(ctx, cluster, m.Vault); err != nil {
				return err
			}
			before = v.lookups(m)
			after, err = parallel.Collect(ctx, before, func(ctx context.Context, l lookup) ([]lookup, error) {
				found, err := cluster.Lookup(ctx, l.Query)
				return []lookup{{Query: l.Query, Settled: app.settleLookup(l.Settled, found), Current: found}}, err
			})
			return err
		})
	if err != nil {
		return m, false, err
	}

	m.Capabilities, m.Releases, m.Absent = capabilities, slices.Clone(m.Releases), app.Absent
	for i, release := range m.Releases {
		m.Releases[i].Capabilities = app.settleCapabilities(release.Capabilities, capabilities)
		m.Outdated = m.Outdated || !reflect.DeepEqual(m.Releases[i], release)
	}
	m.Outdated = m.Outdated || !slices.EqualFunc(before, after, func(a, b lookup) bool { return reflect.DeepEqual(a.Settled, b.Settled) })
	if !reflect.DeepEqual(before, after) {
		m.Lookups = ledger.Encrypt(v.Key, after)
	}
	if !m.RenewAt.IsZero() && now.After(m.RenewAt) {
		m.RenewBy = now
	}
	return m, m.Vault.Name != "" && v.Key == "", nil
}

// settleLookup keeps the earlier answer while the two differ only in the app's own objects, as it deployed them.
func (app App) settleLookup(earlier, current object.Object) object.Object {
	others := func(found object.Object, counts func(object.Object) bool) (objects []object.Object) {
		for _, obj := range append(found.Maps("items"), found) {
			if obj.Name() != "" && (!app.Ledger.Label.On(obj.Labels()) || counts(obj)) {
				objects = append(objects, obj)
			}
		}
		return objects
	}
	edited := func(obj object.Object) bool { return app.Drifted[obj.UID()] }
	if reflect.DeepEqual(others(earlier, func(object.Object) bool { return false }), others(current, edited)) {
		return earlier
	}
	return current
}

// settleCapabilities keeps the earlier answer for the API groups that the app itself adds to the cluster.
func (app App) settleCapabilities(earlier, current helm.Capabilities) helm.Capabilities {
	own := map[string]bool{}
	for _, entry := range app.Ledger.Entries {
		// The names of both kinds end in their group.
		if _, group, found := strings.Cut(entry.Ref.Name, "."); found && (entry.Ref.GroupKind() == object.CRD || entry.Ref.Kind == "APIService") {
			own[group] = true
		}
	}
	served := map[string]bool{}
	for wantOwn, names := range map[bool][]string{true: earlier.APIVersions, false: current.APIVersions} {
		for _, name := range names {
			if group, _, _ := strings.Cut(name, "/"); own[group] == wantOwn {
				served[name] = true
			}
		}
	}
	return helm.Capabilities{KubeVersion: current.KubeVersion, APIVersions: slices.Sorted(maps.Keys(served))}
}
