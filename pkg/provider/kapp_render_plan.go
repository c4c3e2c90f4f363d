package provider

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-cty/cty"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/helm"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/preview"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/render"
)

// trialLimit is how long a plan waits for a cluster that it can do without.
const trialLimit = 20 * time.Second

// unplannableError says why `objects` cannot be planned, although the apply may well succeed.
type unplannableError string

func (e unplannableError) Error() string { return string(e) }

// chartsOutdated reports whether a chart may render differently although its inputs are the same. A changed answer
// does not deploy a write-only app, as its values may have changed without being meant to be deployed.
func (p *kappPlan) chartsOutdated() bool {
	memory, err := render.Remembered(p.prior)
	return err != nil || !memory.RenewBy.IsZero() || memory.Outdated && !p.config.spec.WriteOnly
}

// load returns the bundle to plan, and notes its rendering in the inputs.
func (p *kappPlan) load(ctx context.Context, in *inputs) (_ *bundle.Bundle, err error) {
	if err := p.compareWithHelm(ctx); err != nil {
		return nil, err
	}
	// The diff of an app that gives up its charts has to hide what they made up.
	diffsCharts := p.config.diff.Lines && p.prior != nil && p.prior.Charts != nil
	if p.config.sources.Empty() && !diffsCharts {
		return p.config.load(ctx, *in)
	}
	if in.planned, err = p.render(ctx, *in); err != nil {
		return nil, err
	}
	return in.planned.bundle, nil
}

func (p *kappPlan) render(ctx context.Context, in inputs) (*rendering, error) {
	var cluster helm.Cluster
	if p.exists {
		cluster = planCluster{p}
	}
	r, err := p.config.render(ctx, in, render.Plan, cluster, p.prior, nil)
	if !render.DependsOnCluster(err) {
		return r, err
	}
	if _, live := p.trial(ctx, in, nil); live != nil {
		p.warn("A chart of app "+p.config.app.String()+" does not render yet",
			err.Error()+"\n\nThe apply will fail, and change nothing, unless the cluster has what the chart needs by then.")
	}
	return nil, unplannableError("a chart needs the cluster to render")
}

// planCluster connects only when it is asked, and makes a failure one that a plan survives.
type planCluster struct{ *kappPlan }

func (planCluster) Capabilities(context.Context) (helm.Capabilities, error) {
	return helm.Capabilities{}, errors.ErrUnsupported
}

func (c planCluster) Lookup(ctx context.Context, query helm.Query) (found object.Object, _ error) {
	ctx, cancel := context.WithTimeout(ctx, c.config.timeout("read"))
	defer cancel()
	client, err := c.provider.kappClient(c.config.connection)
	if err == nil {
		found, err = client.ForCharts(time.Time{}).Lookup(ctx, query)
	}
	if err != nil {
		return nil, unplannableError("the values that its charts made up cannot be read (" + err.Error() + ")")
	}
	return found, nil
}

// trial renders as an apply would now.
func (p *kappPlan) trial(ctx context.Context, in inputs, planned *rendering) (*rendering, error) {
	ctx, cancel := context.WithTimeout(ctx, trialLimit)
	defer cancel()
	client, err := p.provider.kappClient(p.config.connection)
	if err != nil {
		return nil, err
	}
	return p.config.render(ctx, in, render.Trial, client.ForCharts(time.Time{}), p.prior, planned)
}

func (in inputs) isForecast() bool { return in.planned != nil && in.planned.Forecast }

// hide takes the values of the blocks out of an error about the manifests.
func (in inputs) hide(err error) error {
	if in.planned == nil {
		return err
	}
	return in.planned.Hide(err)
}

// warnOfChartCRDs says what becomes of the CRDs that leave a chart's crds/, for which no cluster is needed.
func (p *kappPlan) warnOfChartCRDs(objects map[string]string) {
	if p.prior == nil || objects == nil || p.config.spec.ForceDestroy {
		return
	}
	var keys []string
	for _, entry := range p.prior.Entries {
		if _, stays := objects[entry.Key]; entry.ChartCRD && !stays {
			keys = append(keys, entry.Key)
		}
	}
	if len(keys) > 0 {
		p.warn("Will be left in place (app "+p.config.app.String()+")", "These leave the app and stay in the cluster, because they are from a chart's crds/:"+bullets(keys))
	}
}

// checkForecast warns if a plan that had to guess at the cluster guessed wrong. It returns the bundle that
// an apply would now deploy, as far as that can be told.
func (p *kappPlan) checkForecast(ctx context.Context, in inputs, planned *bundle.Bundle) *bundle.Bundle {
	if !in.isForecast() {
		return planned
	}
	live, err := p.trial(ctx, in, in.planned)
	if fault, isFault := errors.AsType[*helm.Error](err); isFault && ctx.Err() == nil && !strings.Contains(fault.Message, "looking up") {
		p.warn("As the cluster is now, a chart of app "+p.config.app.String()+" does not render", err.Error())
	}
	if err != nil {
		return planned
	}
	var lines []string
	for _, id := range missing(live.bundle, planned) {
		lines = append(lines, "also "+id.Key(p.config.app.Namespace))
	}
	for _, id := range missing(planned, live.bundle) {
		lines = append(lines, "not "+id.Key(p.config.app.Namespace))
	}
	if len(lines) > 0 {
		p.warn("The objects of app "+p.config.app.String()+" are a forecast",
			"State does not hold all that its charts ask of the cluster, so the plan takes the cluster to be new. As it is now, the apply would deploy:\n"+strings.Join(lines, "\n"))
	}
	return live.bundle
}

// planAround plans an app that has values that are not known until apply. Only the entries that they reach are unknown.
func (p *kappPlan) planAround(ctx context.Context, in inputs) error {
	objects, b := p.previewVariants(ctx, in)
	if b == nil {
		return errors.Join(p.unknown("a value is not known until apply, and may decide which objects there are"), p.bind(in, false))
	}
	if err := p.announce(b); err != nil {
		return err
	}
	state, staying, certain := block{p.d.GetRawState()}.textMap("objects"), map[string]string{}, false
	for key, entry := range objects {
		staying[key], certain = textOf(entry), certain || entry.IsKnown() && entry.AsString() != state[key]
	}
	p.warnOfVolumes(state, staying)
	p.warnOfChartCRDs(staying)
	p.overrides["objects"] = cty.MapVal(objects)
	return errors.Join(p.d.SetNewComputed("objects"), p.bind(in, certain || leaves(state, staying) || leaves(staying, state)))
}

// previewVariants also returns one of the bundles, or nil if `objects` cannot be planned.
func (p *kappPlan) previewVariants(ctx context.Context, in inputs) (_ map[string]cty.Value, b *bundle.Bundle) {
	if p.config.spec.WriteOnly || p.exists && (p.prior == nil || p.prior.Sealed != nil) {
		return nil, nil
	}
	if p.compareWithHelm(ctx) != nil {
		return nil, nil
	}
	prior := p.prior
	if prior == nil {
		prior = ledger.New()
	}
	var variants []*ledger.Ledger
	for i, sources := range in.sources.Variants() {
		in.sources = sources
		r, err := p.render(ctx, in)
		if err != nil && i >= render.FirstOptionalVariant {
			continue
		}
		if err != nil || hasNonce(r.bundle) && p.exists {
			return nil, nil
		}
		shown, err := preview.New(ctx, r.bundle, prior, p.previewOptions(true))
		if err != nil {
			return nil, nil
		}
		variants, b = append(variants, shown.Ledger), r.bundle
	}
	if objects, agreed := merged(variants); agreed {
		return objects, b
	}
	return nil, nil
}

// merged returns `objects`, with an unknown for each entry in which the variants differ. They must have the same keys.
func merged(variants []*ledger.Ledger) (_ map[string]cty.Value, agreed bool) {
	var entries map[string]cty.Value
	digests := map[string]string{}
	for _, variant := range variants {
		shown := preview.Objects(variant, false)
		if entries == nil {
			entries = map[string]cty.Value{}
			for _, entry := range variant.Entries {
				entries[entry.Key], digests[entry.Key] = cty.StringVal(shown[entry.Key]), entry.Manifest.Digest
			}
		}
		if !slices.Equal(slices.Sorted(maps.Keys(shown)), slices.Sorted(maps.Keys(entries))) {
			return nil, false
		}
		for _, entry := range variant.Entries {
			if entry.Manifest.Digest != digests[entry.Key] || !entries[entry.Key].RawEquals(cty.StringVal(shown[entry.Key])) {
				entries[entry.Key] = cty.UnknownVal(cty.String)
			}
		}
	}
	return entries, len(entries) > 0
}
