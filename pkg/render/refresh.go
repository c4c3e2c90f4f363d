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

// Replies are what the cluster now says to the questions of the last render.
type Replies struct {
	capabilities helm.Capabilities
	vault        vault
	// before holds the recorded lookups, and found the present answer to each.
	before []lookup
	found  []object.Object
}

// Ask repeats the last render's questions. It needs nothing of the app's own refresh, and so can run beside that.
func (m Memory) Ask(ctx context.Context, cluster helm.Cluster) (r Replies, _ error) {
	if len(m.Releases) == 0 {
		return r, nil
	}
	err := parallel.Do(ctx,
		func(ctx context.Context) (err error) {
			r.capabilities, err = cluster.Capabilities(ctx)
			return err
		},
		func(ctx context.Context) (err error) {
			if m.Vault.Name == "" {
				return nil
			}
			if r.vault, _, err = readVault(ctx, cluster, m.Vault); err != nil {
				return err
			}
			r.before = r.vault.lookups(m)
			r.found, err = parallel.Collect(ctx, r.before, func(ctx context.Context, l lookup) ([]object.Object, error) {
				found, err := cluster.Lookup(ctx, l.Query)
				return []object.Object{found}, err
			})
			return err
		})
	return r, err
}

// Refresh takes in the replies to Ask. It also reports whether the vault is gone.
func (m Memory) Refresh(replies Replies, app App, now time.Time) (_ Memory, lost bool) {
	capabilities, v, before := replies.capabilities, replies.vault, replies.before
	var after []lookup
	for i, l := range before {
		after = append(after, lookup{Query: l.Query, Settled: app.settleLookup(l.Settled, replies.found[i]), Current: replies.found[i]})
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
	return m, m.Vault.Name != "" && v.Key == ""
}

// settleLookup keeps the earlier answer while the two differ only in the app's own objects, as it deployed them.
func (app App) settleLookup(earlier, current object.Object) object.Object {
	others := func(found object.Object, counts func(object.Object) bool) (objects []object.Object) {
		for _, obj := range found.WithItems() {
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
