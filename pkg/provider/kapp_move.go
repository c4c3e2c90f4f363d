package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/helm"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/preview"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/render"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// stillHelms is the entry by which the plan after a move is an update.
const stillHelms = "still a Helm release"

// MoveResourceState takes only the name of a helm_release. Its objects are taken over by the update that follows.
func (s kappServer) MoveResourceState(ctx context.Context, req *tfprotov5.MoveResourceStateRequest) (*tfprotov5.MoveResourceStateResponse, error) {
	var release struct{ Name, Namespace string }
	movable := req.TargetTypeName == kappType && req.SourceTypeName == "helm_release" && req.SourceState != nil
	if !movable || json.Unmarshal(req.SourceState.JSON, &release) != nil || release.Name == "" {
		return &tfprotov5.MoveResourceStateResponse{Diagnostics: []*tfprotov5.Diagnostic{{
			Severity: tfprotov5.DiagnosticSeverityError, Summary: "Cannot move " + req.SourceTypeName + " to " + req.TargetTypeName,
			Detail: "Only a helm_release can be moved to a carvel_kapp. For other resources, use a removed block and adopt = true.",
		}}}, nil
	}
	app := record.App{Namespace: cmp.Or(release.Namespace, "default"), Name: release.Name}
	state, err := json.Marshal(map[string]any{
		"id": app.String(), "app": app.Name, "namespace": app.Namespace, "debug_logs": false, "objects": map[string]string{plan.AppKey: stillHelms},
	})
	if err != nil {
		return nil, err
	}
	upgraded, err := s.UpgradeResourceState(ctx, &tfprotov5.UpgradeResourceStateRequest{TypeName: kappType, RawState: &tfprotov5.RawState{JSON: state}})
	if err != nil {
		return nil, err
	}
	l := ledger.New()
	l.Charts = render.Memory{FromHelm: render.ReleaseID{Namespace: app.Namespace, Name: app.Name}}.Encode()
	private, err := (&exchange{stored: l.Encode()}).private()
	return &tfprotov5.MoveResourceStateResponse{TargetState: upgraded.UpgradedState, TargetPrivate: private, Diagnostics: upgraded.Diagnostics}, err
}

// helmReleaseOf returns the release that a moved state is still to take over, if any. Such a state has no kubeconfig
// block, so only a plan or an apply knows which cluster that is in.
func helmReleaseOf(prior *ledger.Ledger) (_ render.ReleaseID, moved bool) {
	memory, _ := render.Remembered(prior) // Whoever renders reports a damaged one.
	return memory.FromHelm, memory.FromHelm.Name != ""
}

// compareWithHelm has the plan after a move show how the configuration differs from what Helm deployed.
// Helm's record stays as it is until the takeover has ended, so the plan during the apply finds the same.
func (p *kappPlan) compareWithHelm(ctx context.Context) error {
	if _, moved := helmReleaseOf(p.prior); !moved {
		return nil
	}
	ctx, cancel := context.WithTimeout(cluster.WithPatience(ctx, readPatience), p.config.timeout("read"))
	defer cancel()
	client, err := p.provider.kappClient(p.config.connection)
	if err == nil {
		p.prior, err = kappCall{config: p.config, prior: p.prior, client: client}.readHelmRelease(ctx)
	}
	if err != nil {
		return unplannableError("its Helm release cannot be read (" + err.Error() + ")")
	}
	return nil
}

// readHelmRelease makes a ledger of what Helm deployed. It returns the prior one if there was no move, or with an error.
func (c kappCall) readHelmRelease(ctx context.Context) (*ledger.Ledger, error) {
	release, moved := helmReleaseOf(c.prior)
	if !moved {
		return c.prior, nil
	}
	installed, _, err := latestRevision(ctx, c.client.ForCharts(time.Time{}), release)
	if err != nil {
		return c.prior, err
	}
	l, memory := &ledger.Ledger{Salt: c.prior.Salt}, render.Memory{FromHelm: release}
	if installed.Revision > 0 {
		release.Chart = installed.Chart.Metadata.Name
		memory.Releases = []render.Deployed{{ReleaseID: release, Revision: installed.Revision}}
	}
	// What cannot be read shows in the plan as new.
	if b, err := c.deployedByHelm(ctx, release, installed); err == nil {
		shown, err := preview.New(ctx, b, l, preview.Options{})
		if err != nil {
			return c.prior, err
		}
		l = shown.Ledger
	}
	l.Charts = memory.Encode()
	return l, nil
}

func (c kappCall) deployedByHelm(ctx context.Context, release render.ReleaseID, installed helm.Installed) (*bundle.Bundle, error) {
	part := bundle.Part{
		Origin: bundle.Origin{Kind: bundle.FromChart, Release: release.Name, Namespace: release.Namespace},
		Files:  []source.File{{Origin: "the Helm release", Data: []byte(installed.Manifest)}},
	}
	b, err := bundle.Load(ctx, bundle.Spec{Namespace: c.config.app.Namespace, Rendered: []bundle.Part{part}, Options: c.config.deploy})
	if err != nil {
		return nil, err
	}
	// The manifest lacks the chart's crds/, which say what has no namespace.
	for _, item := range b.Items {
		t, served, err := c.client.ForCharts(time.Time{}).TypeOf(ctx, item.Manifest.GVK())
		if err != nil {
			return nil, err
		}
		if served && !t.Namespaced {
			item.ID.Namespace = ""
		}
	}
	return b, nil
}

// latestRevision returns the zero value if Helm has no record of the release.
func latestRevision(ctx context.Context, cluster kapp.ChartCluster, release render.ReleaseID) (latest helm.Installed, records []object.Ref, _ error) {
	found, err := cluster.HelmRecords(ctx, release.Namespace, release.Name)
	if err != nil || len(found) == 0 {
		return latest, nil, err
	}
	revision := func(record plan.Live) int {
		number, _ := strconv.Atoi(record.Labels().Text("version"))
		return number
	}
	for _, record := range found {
		records = append(records, record.Ref)
	}
	latest, err = helm.ReadRecord(slices.MaxFunc(found, func(a, b plan.Live) int { return revision(a) - revision(b) }).Object)
	return latest, records, err
}

// takeOverFromHelm makes the update that follows a move the create of an app that may take the release's objects.
func takeOverFromHelm(ctx context.Context, req *kapp.Request) error {
	memory, err := render.Remembered(req.Prior)
	req.Charts.HelmsHooks = memory.TookOver || memory.FromHelm.Name != ""
	if err != nil || memory.FromHelm.Name == "" {
		return err
	}
	shown, err := preview.New(ctx, req.Bundle, req.Prior, preview.Options{})
	if err != nil {
		return err
	}
	for i, item := range req.Bundle.Items {
		// Helm's manifest has neither hooks nor crds/.
		inManifest := item.Origin.Kind == bundle.FromChart && item.Hook == nil && !item.Manifest.Annotations().Has(object.DeleteHooks)
		if before := shown.Before[i]; inManifest && (before == nil || before.Revision != shown.Ledger.Entries[i].Revision) {
			req.Charts.Upgrades = true
		}
	}
	req.Prior, req.New = nil, true
	req.Charts.FromHelm = bundle.Origin{Release: memory.FromHelm.Name, Namespace: memory.FromHelm.Namespace}
	return nil
}

// retireHelmRelease has the deploy delete Helm's records, by which `helm uninstall` would delete the objects.
func (c kappCall) retireHelmRelease(ctx context.Context, cluster kapp.ChartCluster, release render.ReleaseID, req *kapp.Request) error {
	installed, records, err := latestRevision(ctx, cluster, release)
	if err != nil {
		return err
	}
	if strings.HasPrefix(installed.Info.Status, "pending") {
		return fmt.Errorf("nothing was changed, because the Helm release %s is %s: let that finish, or roll it back", release.Name, installed.Info.Status)
	}
	if len(records) == 0 {
		// Nothing shows that Helm ever installed it here.
		req.Charts.FromHelm = bundle.Origin{}
	}
	req.Charts.Upgrades = req.Charts.Upgrades || installed.Info.Status != "deployed"
	req.Charts.Obsolete = append(req.Charts.Obsolete, records...)
	if deployed, err := c.deployedByHelm(ctx, release, installed); err == nil {
		req.Charts.Left = missing(deployed, req.Bundle)
	}
	return nil
}
