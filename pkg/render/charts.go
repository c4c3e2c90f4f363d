package render

import (
	"cmp"
	"context"
	"crypto/rand"
	"reflect"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/helm"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// charts is the render of all of an app's releases.
type charts struct {
	Request
	vault vault
	// settled is for a release that stays as it is, and current for one that changes.
	settled  map[helm.Query]object.Object
	current  *answers
	releases []*release
}

// release is the render of one.
type release struct {
	ReleaseID
	chart *helm.Chart
	// before is the zero value for a new release.
	before Deployed
	// kept is the release's index in the vault, or -1.
	kept int
	pins pins

	request   helm.Request
	questions *questions
	output    *helm.Output
}

func (in *Inputs) renderCharts(ctx context.Context, req Request) (_ *charts, err error) {
	c := &charts{Request: req}
	if len(in.Releases) == 0 && req.Memory.Vault.Name == "" {
		return c, nil
	}
	ids := in.ids()
	deployed := match(ids, req.Memory.Releases)
	live := &answers{live: req.Cluster, objects: map[helm.Query]object.Object{}}
	err = parallel.Do(ctx,
		func(ctx context.Context) (err error) {
			// An app that is resumed, imported or adopted may have a vault that state does not know of.
			if req.Cluster != nil && (req.Memory.Vault.Name != "" || len(req.Memory.Releases) == 0 || req.Mode == Apply) {
				c.vault, err = openVault(ctx, req.Cluster, req.Vault, req.Memory.Vault, req.Label)
			}
			return err
		},
		func(ctx context.Context) error {
			if req.Mode == Plan || len(in.Releases) == 0 {
				return nil
			}
			// Asking now saves a round trip. After a failure, the chart asks again and reports it.
			if served, err := req.Cluster.Capabilities(ctx); err == nil {
				live.capabilities = served
			}
			return nil
		})
	if err != nil {
		return nil, err
	}
	c.settled, c.current = recorded(req.Memory, c.vault.lookups(req.Memory))
	if req.Mode != Plan {
		c.current = live
	}
	kept := match(ids, c.vault.Releases)
	for i, settings := range in.Releases {
		r := &release{ReleaseID: ids[i], chart: in.charts[i], kept: kept[i]}
		r.request = helm.Request{Release: settings.Release, RenewBy: req.Memory.RenewBy, StandIn: 1, SkipSchema: in.HasUnknowns()}
		if deployed[i] >= 0 && !req.Memory.Absent {
			r.before = req.Memory.Releases[deployed[i]]
		}
		if r.kept >= 0 {
			r.request.Generated, r.pins = c.vault.Releases[r.kept].Values, c.vault.Releases[r.kept].Pins
		}
		if err := c.render(ctx, r, in.keepRevisions); err != nil {
			return nil, inBlock("helm", i, err)
		}
		c.releases = append(c.releases, r)
	}
	return c, nil
}

// render repeats the last deploy's render if that still gives the same, and is else an upgrade. So
// .Release.Revision and IsInstall do not by themselves make a plan.
func (c *charts) render(ctx context.Context, r *release, keepRevision bool) error {
	r.request.Revision = r.before.Revision
	if r.before.Settings == r.settingsDigest(c.vault) || keepRevision && r.before.Output != "" {
		err := r.run(ctx, &answers{capabilities: r.before.Capabilities, objects: c.settled})
		unchanged := err == nil && !r.questions.guessed && !r.output.Made && r.before.Output == r.outputDigest(c.vault)
		if unchanged || keepRevision {
			return err
		}
	}
	r.pins = nil
	if !r.isHelms() {
		r.request.Revision++
		return c.renderAnew(ctx, r)
	}
	// A release that is taken over from Helm is no upgrade.
	err := c.renderAnew(ctx, r)
	if err == nil {
		r.pins, err = c.findPins(ctx, r)
		r.pins.apply(ctx, r.output.Manifests)
	}
	return err
}

func (r *release) isHelms() bool { return r.before.Revision > 0 && r.before.Output == "" }

// renderAnew renders with stand-ins first, so that no value is made that the cluster's objects hold already.
func (c *charts) renderAnew(ctx context.Context, r *release) error {
	recovers := r.kept < 0 && c.Cluster != nil
	// A chart that finds its certificate through a lookup would not ask for one, and that would never be renewed.
	if recovers && r.isHelms() && r.run(ctx, &answers{capabilities: c.Memory.Capabilities}) == nil {
		if err := c.readBack(ctx, r); err != nil {
			return err
		}
	}
	if err := r.run(ctx, c.current); err != nil || !r.output.Made {
		return err
	}
	if recovers && len(r.request.Generated) == 0 {
		if err := c.readBack(ctx, r); err != nil {
			return err
		}
	}
	if c.Mode == Apply {
		r.request.StandIn = 0
	} else if !recovers || len(r.request.Generated) == 0 {
		return nil
	}
	return r.run(ctx, c.current)
}

func (c *charts) readBack(ctx context.Context, r *release) (err error) {
	cluster := c.Cluster
	if c.Mode != Plan {
		// A chart often has looked up the same objects.
		cluster = c.current.ask()
	}
	r.request.Generated, err = helm.Recover(ctx, r.output, r.Namespace, cluster)
	return err
}

func (r *release) run(ctx context.Context, cluster *answers) (err error) {
	r.questions = cluster.ask()
	r.request.Cluster = r.questions
	if r.output, err = r.chart.Render(ctx, r.request); err == nil {
		r.pins.apply(ctx, r.output.Manifests)
	}
	return err
}

func (r *release) settingsDigest(v vault) string {
	return v.digest([]any{r.chart.Digest, r.request.Release})
}

func (r *release) outputDigest(v vault) string { return v.digest(r.output.Manifests) }

// hasSecrets reports whether the manifests may hold what is in neither the configuration nor the charts.
func (c *charts) hasSecrets() bool {
	return slices.ContainsFunc(c.releases, func(r *release) bool { return len(r.output.Generated) > 0 || len(r.questions.asked) > 0 })
}

// remember returns what state is to hold after the deploy, and the vault if that has to be written.
func (c *charts) remember() (m Memory, secret object.Object) {
	m.TookOver = c.Memory.TookOver || c.Memory.FromHelm.Name != ""
	v := c.vault
	v.Releases = slices.Clone(v.Releases)
	var lookups []lookup
	writeOnly := false
	for _, r := range c.releases {
		switch values := (madeUp{r.ReleaseID, r.output.Generated, r.pins}); {
		case r.kept >= 0:
			v.Releases[r.kept] = values
		case len(values.Values) > 0 || len(values.Pins) > 0:
			v.Releases = append(v.Releases, values)
		}
		lookups, writeOnly = r.questions.addTo(lookups), writeOnly || r.request.Values.WriteOnly != ""
	}
	if v.Key != "" || len(v.Releases) > 0 || len(lookups) > 0 || writeOnly {
		m.Vault, v.Key = c.Vault, cmp.Or(v.Key, rand.Text())
	}
	if v.Key != "" && (v.at != c.Vault || !reflect.DeepEqual(v, c.vault)) {
		secret = v.secret(c.Vault)
	}
	if len(lookups) > 0 {
		m.Lookups = ledger.Encrypt(v.Key, lookups)
	}

	if len(c.releases) > 0 {
		m.Capabilities = c.Memory.Capabilities
	}
	if c.current != nil && c.current.capabilities.KubeVersion != "" {
		m.Capabilities = c.current.capabilities
	}
	for _, r := range c.releases {
		m.Releases = append(m.Releases, Deployed{r.ReleaseID, r.request.Revision, r.settingsDigest(v), r.outputDigest(v), r.questions.capabilities})
		if due := r.output.RenewAt; !due.IsZero() && (m.RenewAt.IsZero() || due.Before(m.RenewAt)) {
			m.RenewAt = due
		}
	}
	return m, secret
}
