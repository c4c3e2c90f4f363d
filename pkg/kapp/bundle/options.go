package bundle

import (
	"time"

	ctlapp "carvel.dev/kapp/pkg/kapp/app"
	ctldiff "carvel.dev/kapp/pkg/kapp/diff"
	ctlres "carvel.dev/kapp/pkg/kapp/resources"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/flags"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Options are what kapp's flags ask of a deploy or a destroy. The zero value asks for nothing unusual.
type Options struct {
	Pace
	Files    []string
	Warnings []string
	// DiffLines and DiffContext are for the diff file. DiffContext is nil unless it was given.
	DiffLines   bool
	DiffContext *int

	RecordNamespace, PreviousApp string
	RecordLabels                 map[string]string
	// History is the number of past changes to keep.
	History int

	// NoPrune and Filtered keep some objects in the app that its manifests lack.
	NoPrune, Filtered bool
	// DeleteGenerated also deletes the labelled objects that the app's controllers made.
	DeleteGenerated bool
	// TakeFrom names the apps whose objects may be taken, and TakeFromAny allows that of all.
	TakeFrom    []string
	TakeFromAny bool

	NoSelectorScoping, NoExistenceCheck, CRDUpgradeSafety bool
	// AllKinds, OnlyKnownNamespaces and IgnoreFailingAPIs say where to look for the app's objects.
	AllKinds, OnlyKnownNamespaces, IgnoreFailingAPIs bool

	allowEmpty, preflightGiven bool
	strategy                   UpdateStrategy
	placement                  ctlapp.PrepareResourcesOpts
	filter                     ctlres.ResourceFilter
	changeFilter               *ctldiff.ChangeSetFilterRoot
}

// Pace is how changes are written and awaited. A zero limit is the provider's own.
type Pace struct {
	NoWait, NoWaitForGarbage                     bool
	OutlastFailedWrite, OutlastFailedWait        bool
	Concurrency                                  int
	WriteTimeout, WaitTimeout, ObjectWaitTimeout time.Duration
	WriteInterval, WaitInterval                  time.Duration
}

// DeployOptions reads the arguments of `kapp deploy`.
func DeployOptions(args []string) (Options, error) {
	f, err := flags.ParseDeploy(args)
	o, d := sharedOptions(f.Shared), f.DeployFlags
	o.Files, o.RecordLabels, o.History, o.NoPrune = f.Files, f.Labels, d.AppChangesMaxToKeep, d.Patch
	o.TakeFrom, o.TakeFromAny = d.OwnershipOverrideAllowedApps, d.OverrideOwnershipOfExistingResources
	o.NoSelectorScoping, o.NoExistenceCheck, o.AllKinds = !d.DefaultLabelScopingRules, !d.ExistingNonLabeledResourcesCheck, d.DisableGKScoping
	o.CRDUpgradeSafety, o.preflightGiven = f.CRDUpgradeSafety, f.Given("preflight")
	o.allowEmpty, o.placement = d.AllowEmpty, d.PrepareResourcesOpts
	return o, err
}

// DeleteOptions reads the arguments of `kapp delete`.
func DeleteOptions(args []string) (Options, error) {
	f, err := flags.ParseDelete(args)
	return sharedOptions(f.Shared), err
}

func sharedOptions(f flags.Shared) Options {
	apply := f.ApplyFlags
	writes, waits := apply.ApplyingChangesOpts, apply.WaitingChangesOpts
	return Options{
		Pace: Pace{
			NoWait: !apply.Wait, NoWaitForGarbage: !apply.WaitIgnored,
			OutlastFailedWrite: !apply.ExitEarlyOnApplyError, OutlastFailedWait: !apply.ExitEarlyOnWaitError,
			Concurrency: given(f, "apply-concurrency", writes.Concurrency), ObjectWaitTimeout: waits.ResourceTimeout,
			WriteTimeout: given(f, "apply-timeout", writes.Timeout), WriteInterval: given(f, "apply-check-interval", writes.CheckInterval),
			WaitTimeout: given(f, "wait-timeout", waits.Timeout), WaitInterval: given(f, "wait-check-interval", waits.CheckInterval),
		},
		Warnings: f.Warnings, DiffLines: f.DiffFlags.Changes, DiffContext: given(f, "diff-context", new(f.DiffFlags.Context)),
		RecordNamespace: f.AppNamespace, PreviousApp: f.PrevApp, Filtered: f.Filters(), DeleteGenerated: apply.ApplyIgnored,
		OnlyKnownNamespaces: f.ResourceTypesFlags.ScopeToFallbackAllowedNamespaces, IgnoreFailingAPIs: f.ResourceTypesFlags.IgnoreFailingAPIServices,
		strategy: UpdateStrategy(apply.DefaultUpdateStrategy), filter: f.ResourceFilter, changeFilter: f.DiffFilter,
	}
}

// given drops a default of kapp's, which was chosen for a program that polls.
func given[T any](f flags.Shared, name string, value T) (chosen T) {
	if f.Given(name) {
		return value
	}
	return chosen
}

// CheckPlace refuses a manifest that kapp's --allow flags keep out of its namespace.
func (b *Bundle) CheckPlace(item *Item, placed object.Object) error {
	options := b.Options.placement
	options.DefaultNamespace = b.Namespace
	res := placed.Resource()
	res.SetOrigin(item.Place)
	return ctlapp.NewPreparation(nil, options).ValidateResources([]ctlres.Resource{res})
}

// Selects reports whether an object passes kapp's --filter flags.
func (o Options) Selects(obj object.Object) bool { return o.filter.Matches(obj.Resource()) }

// Allows reports whether kapp's filters let a change through. live is nil for a create, and manifest for a delete.
func (o Options) Allows(live, manifest object.Object) bool {
	c := change{op: ctldiff.ChangeOpAdd}
	if live != nil {
		c.op, c.live = ctldiff.ChangeOpUpdate, live.Resource()
	}
	if manifest == nil {
		c.op = ctldiff.ChangeOpDelete
	} else {
		c.manifest = manifest.Resource()
	}
	return (manifest != nil || o.Selects(live)) && (o.changeFilter == nil || o.changeFilter.Matches(c))
}

// change is as much of kapp's Change as its --diff-filter reads.
type change struct {
	ctldiff.Change
	op             ctldiff.ChangeOp
	live, manifest ctlres.Resource
}

func (c change) Op() ctldiff.ChangeOp              { return c.op }
func (c change) NewResource() ctlres.Resource      { return c.manifest }
func (c change) ExistingResource() ctlres.Resource { return c.live }
