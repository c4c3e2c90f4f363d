package provider

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/go-cty/cty"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/preview"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// previewedFrom are the arguments that `objects` depends on, beside those that name files.
var previewedFrom = []string{"app", "namespace", "config_yaml", "ignore_fields", "restart_triggers", "show_values"}

// kappPlan is one plan of one resource. What it plans depends only on prior state, configuration and files:
// Terraform plans again during apply, and stops if a known value differs.
type kappPlan struct {
	*exchange
	provider *providerConfig
	d        *schema.ResourceDiff
	config   *kappConfig
	// exists is false for a create, and for the second half of a replacement.
	exists bool
	prior  *ledger.Ledger
	// refreshed is zero unless the app has just been refreshed.
	refreshed refreshed
	// settled tells the other apps of the run that this one has said which objects it wants.
	settled   func()
	announced bool
	// shown is nil where `objects` cannot be planned.
	shown *preview.Plan
}

func planKapp(ctx context.Context, d *schema.ResourceDiff, meta any) (err error) {
	p := &kappPlan{exchange: exchangeIn(ctx), provider: configOf(meta), d: d, exists: d.Id() != ""}
	planned := d.GetRawPlan()
	if p.config, err = readKappConfig(planned, d.GetRawConfig()); err != nil {
		return err
	}
	if err := errors.Join(p.config.deployErr, p.config.deleteErr); err != nil {
		return err
	}
	_, _ = p.provider.connect(p.config, false) // A plan needs no cluster.
	p.refreshed = p.provider.run.takeRefresh(p.config)
	p.settled = p.provider.run.wants.expect()
	defer p.settled()
	stored, err := p.ledger()
	if err != nil {
		return err
	}
	if p.exists {
		p.prior = stored
		if timeouts := planned.GetAttr("timeouts"); !timeouts.RawEquals(d.GetRawState().GetAttr("timeouts")) {
			p.overrides["timeouts"] = timeouts
		}
		if err := p.rename(); err != nil {
			return err
		}
	} else if err := p.planSuccession(stored); err != nil {
		return err
	}
	if app := p.config.app; app.Name != "" && app.Namespace != "" && (stored != nil || d.Id() == "") {
		if err := p.provider.run.claim(p.config, stored); err != nil {
			return err
		}
	}
	if err := p.checkCluster(); err != nil || p.awaitsManifests() {
		return err
	}

	if name := cmp.Or(firstUnknown(planned, "files", "deploy"), unknownLocation(planned)); name != "" {
		return errors.Join(p.unknown(name+" is not known until apply"), d.SetNewComputed(digestAttribute))
	}
	in, err := p.config.readInputs(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		// Another resource may be about to write it.
		p.warn("A file does not exist yet", err.Error()+". The apply will fail, and change nothing, unless it exists by then.")
		return errors.Join(p.unknown("a file does not exist yet"), d.SetNewComputed(digestAttribute))
	}
	if err != nil {
		return err
	}
	if name := cmp.Or(firstUnknown(planned, previewedFrom...), unknownSetting(asStored(planned))); name != "" {
		return errors.Join(p.unknown(name+" is not known until apply"), p.bind(in, false))
	}
	if p.config.sources.HasUnknowns() {
		return p.planAround(ctx, in)
	}
	return p.plan(ctx, in)
}

func firstUnknown(values cty.Value, names ...string) string {
	for _, name := range names {
		if !values.GetAttr(name).IsWhollyKnown() {
			return name
		}
	}
	return ""
}

// rename plans the id of an app whose name or namespace changes.
func (p *kappPlan) rename() error {
	switch app := p.config.app; {
	case app.Name == "" || app.Namespace == "":
		p.overrides["id"] = cty.UnknownVal(cty.String)
	case app.String() != p.d.Id():
		p.overrides["id"] = cty.StringVal(app.String())
	default:
		return nil
	}
	if p.prior == nil {
		return errors.New("this state has not been refreshed since v0.11, so the app cannot be renamed yet: plan without -refresh=false")
	}
	return nil
}

func (p *kappPlan) plan(ctx context.Context, in inputs) error {
	state := block{p.d.GetRawState()}.textMap("objects")
	updating := !p.exists || p.argumentsChange()
	sealed := p.prior != nil && p.prior.Sealed != nil
	if p.prior != nil && !updating && sealed == p.config.spec.WriteOnly && !p.chartsOutdated() &&
		p.prior.Input == p.prior.DigestBytes(in.contents...) && maps.Equal(state, preview.Objects(p.prior, sealed)) {
		return nil
	}
	if config := p.d.GetRawConfig(); p.config.spec.WriteOnly && cmp.Or(firstUnknown(config, "config_yaml_wo"), unknownSetting(config)) != "" {
		return errors.Join(p.unknown("a write-only argument is not known until apply"), p.bind(in, false))
	}

	b, err := p.load(ctx, &in)
	if reason, unplannable := errors.AsType[unplannableError](err); unplannable {
		return errors.Join(p.unknown(string(reason)), p.bind(in, false))
	}
	if err != nil {
		return err
	}
	p.provider.run.keep(p.config, in, b)
	if err := p.announce(b); err != nil {
		return err
	}
	if p.exists && hasNonce(b) && !p.argumentsKnown() {
		return errors.Join(p.unknown("it is not known whether objects with kapp's nonce annotation will be rewritten"), p.bind(in, false))
	}
	return p.planChanges(ctx, in, b, state, updating)
}

// planChanges sets `objects`, and checks what changes.
func (p *kappPlan) planChanges(ctx context.Context, in inputs, b *bundle.Bundle, state map[string]string, updating bool) error {
	var objects map[string]string
	var changes bool
	var invalid error
	cluster := p.consultation(in, b)
	err := parallel.Do(ctx,
		func(ctx context.Context) (err error) {
			if objects, changes, err = p.setObjects(ctx, in, b, state, updating); err == nil && changes {
				invalid = p.validate(ctx, b)
			}
			return cmp.Or(err, invalid)
		},
		func(ctx context.Context) error {
			// Where a change is certain, the round trips need not wait for the preview.
			if updating {
				cluster.ask(ctx)
			}
			return nil
		})
	if invalid != nil {
		return in.hide(invalid)
	}
	if err != nil || !changes {
		return err
	}
	if !updating {
		cluster.ask(ctx)
	}

	if warnings := slices.Concat(b.Warnings, b.Options.Warnings, p.config.delete.Warnings); len(warnings) > 0 {
		p.warn("Check the input of app "+p.config.app.String(), strings.Join(warnings, "\n"))
	}
	if p.exists && (b.Options.NoPrune || b.Options.Filtered) && leaves(state, objects) {
		p.warn("Some objects may only leave the plan", "With --patch or a filter in deploy.raw_options, objects shown as removed stay in the cluster.")
	}
	p.warnOfVolumes(state, objects)
	p.warnOfChartCRDs(objects)
	return errors.Join(p.tell(ctx, cluster), p.bind(in, p.argumentsKnown() || objects != nil && !maps.Equal(state, objects)))
}

// setObjects returns nil for `objects` that are unknown, and reports whether an apply follows.
func (p *kappPlan) setObjects(ctx context.Context, in inputs, b *bundle.Bundle, state map[string]string, updating bool) (map[string]string, bool, error) {
	objects, err := p.preview(ctx, b, state, updating)
	switch {
	case err != nil:
	case objects == nil && p.exists && p.prior == nil:
		err = p.unknown("this state has not been refreshed since v0.11")
	case objects == nil:
		err = p.unknown("the manifests are write-only")
	case !updating && maps.Equal(state, objects) && in.isForecast():
		err = p.unknown("a chart asks the cluster something new")
	case !updating && maps.Equal(state, objects):
		return objects, false, nil
	default:
		err = p.d.SetNew("objects", objects)
	}
	return objects, true, err
}

func (p *kappPlan) taker() taker {
	unknownCluster := p.config.connection.unknown || !p.config.connection.own && p.provider.unknown
	unknownGivers := firstUnknown(p.d.GetRawPlan(), "adopt_from") != ""
	return taker{appKey: p.config.place(), adoptFrom: p.config.spec.AdoptFrom, isNew: !p.exists, anywhere: unknownCluster, fromAny: unknownGivers}
}

// announce tells the other apps of the run which objects this one wants.
func (p *kappPlan) announce(b *bundle.Bundle) error {
	defer p.settled()
	p.announced = true
	if t := p.taker(); t.anywhere {
		return p.provider.run.wants.doubt(t)
	}
	return p.provider.run.wants.want(p.taker(), wantedIn(b))
}

func (p *kappPlan) argumentsKnown() bool { return p.d.GetRawConfig().IsWhollyKnown() }

// warnOfVolumes says what becomes of the volumes and claims that leave the app, for which no cluster is needed.
func (p *kappPlan) warnOfVolumes(state, objects map[string]string) {
	var keys []string
	for _, key := range slices.Sorted(maps.Keys(state)) {
		kind, _, _ := strings.Cut(key, "/")
		if _, stays := objects[key]; objects != nil && !stays && plan.HoldsData(kubeschema.GroupKind{Kind: kind}) {
			keys = append(keys, key)
		}
	}
	switch {
	case len(keys) == 0:
	case p.config.spec.ForceDestroy:
		p.warn("Data will be deleted (app "+p.config.app.String()+")", "With force_destroy, these are pruned unless they are marked to be kept:"+bullets(keys))
	default:
		p.warn("Will be left in place (app "+p.config.app.String()+")", "These leave the app and stay in the cluster, because they hold data:"+bullets(keys))
	}
}

// preview returns nil where `objects` cannot be planned.
func (p *kappPlan) preview(ctx context.Context, b *bundle.Bundle, state map[string]string, updating bool) (map[string]string, error) {
	prior := p.prior
	if p.config.spec.WriteOnly || p.exists && (prior == nil || prior.Sealed != nil) {
		return nil, nil
	}
	if prior == nil {
		prior = ledger.New()
	}
	shown, err := preview.New(ctx, b, prior, p.previewOptions(updating))
	if err != nil {
		return nil, err
	}
	p.shown = shown
	objects := preview.Objects(shown.Ledger, false)
	if !updating && !maps.Equal(state, objects) && hasNonce(b) {
		return p.preview(ctx, b, state, true)
	}
	return objects, nil
}

func (p *kappPlan) previewOptions(updating bool) preview.Options {
	return preview.Options{ShowValues: p.config.spec.ShowValues, RestartTriggers: p.config.spec.RestartTriggers, Deploying: updating}
}

func hasNonce(b *bundle.Bundle) bool {
	return slices.ContainsFunc(b.Items, func(item *bundle.Item) bool { return item.Manifest.Annotations().Has(object.Nonce) })
}

// leaves reports whether from has a key that to lacks.
func leaves(from, to map[string]string) bool {
	for key := range from {
		if _, stays := to[key]; !stays && key != plan.AppKey {
			return true
		}
	}
	return false
}

// argumentsChange reports whether Terraform will update the resource whatever `objects` holds.
func (p *kappPlan) argumentsChange() bool {
	planned, state := asStored(p.d.GetRawPlan()), asStored(p.d.GetRawState())
	for name := range planned.Type().AttributeTypes() {
		if name == "id" || name == "objects" || name == digestAttribute || name == "timeouts" || name == "cluster_drift_detected" || name == "config_yaml_wo" {
			continue
		}
		if value := planned.GetAttr(name); !value.IsWhollyKnown() || !value.RawEquals(state.GetAttr(name)) && p.d.HasChange(name) {
			return true
		}
	}
	return len(p.overrides) > 0
}

func (p *kappPlan) unknown(reason string) error {
	if !p.announced {
		if err := p.provider.run.wants.doubt(p.taker()); err != nil {
			return err
		}
	}
	if p.exists {
		p.warn("The objects of app "+p.config.app.String()+" are not known until apply",
			"The plan shows every entry of `objects` as going away because "+reason+". That is not a prune: "+
				"the apply changes only what differs, and deletes only those entries that the manifests no longer have.")
	}
	return p.d.SetNewComputed("objects")
}
