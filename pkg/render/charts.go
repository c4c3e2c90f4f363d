package render

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/helm"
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
	defaultName bool
	chart       *helm.Chart
	// before is the zero value for a new release.
	before Deployed
	// kept is the release's index in the vault, or -1.
	kept        int
	pins        pins
	substitutes helm.Substitutes

	request   helm.Request
	questions *questions
	output    *helm.Output
}

func (in *Inputs) renderCharts(ctx context.Context, req Request, before []Deployed) (_ *charts, err error) {
	c := &charts{Request: req}
	if len(in.Releases) == 0 && req.Memory.Vault.Name == "" {
		return c, nil
	}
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
			if req.Mode != Plan && len(in.Releases) > 0 {
				live.anticipate(ctx, cmp.Or(req.Earlier, &Result{}).asked)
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
	for i, settings := range in.Releases {
		r := &release{ReleaseID: in.id(i), defaultName: settings.DefaultName, chart: in.charts[i], before: before[i]}
		r.request = helm.Request{Release: settings.Release, RenewBy: req.Memory.RenewBy, StandIn: 1, SkipSchema: in.HasUnknowns()}
		r.kept = c.vault.find(r.ReleaseID, r.before.ReleaseID)
		if req.Memory.Absent {
			r.before = Deployed{}
		}
		if r.kept >= 0 {
			kept := c.vault.Releases[r.kept]
			r.request.Generated, r.pins, r.substitutes = kept.Values, kept.Pins, kept.Substitutes
			if !bytes.Equal(kept.Digest, r.chart.Digest) {
				r.request.Generated = kept.Values.ForAnotherChart()
			}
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
		if err == nil {
			r.amend(ctx)
		}
		unchanged := err == nil && !r.questions.guessed && !r.output.Made && r.before.Output == r.outputDigest(c.vault)
		if unchanged || keepRevision {
			return err
		}
	}
	r.pins = nil
	// A release that is taken over from Helm is no upgrade.
	if !r.isHelms() {
		r.request.Revision++
	}
	err := c.renderAnew(ctx, r)
	if err == nil && r.isHelms() {
		r.amend(ctx)
		r.pins, err = c.findPins(ctx, r)
	}
	if err == nil {
		r.amend(ctx)
	}
	return err
}

func (r *release) isHelms() bool { return r.before.Revision > 0 && r.before.Output == "" }

func (r *release) run(ctx context.Context, cluster *answers) (err error) {
	r.questions = cluster.ask()
	r.request.Cluster = r.questions
	r.output, err = r.chart.Render(ctx, r.request)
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
