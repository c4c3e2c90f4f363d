package plan

import (
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Charts is what an app's charts add to a deploy or a destroy.
type Charts struct {
	// Vault is the Secret of the values that they made up, if it has to be written. That comes before any
	// object, so that a deploy that fails and is resumed has the same passwords.
	Vault object.Object
	// Obsolete objects are deleted once all else is done: a vault that has moved or whose app is destroyed,
	// and Helm's records of a release that is taken over.
	Obsolete []object.Ref
	// FromHelm is a release whose objects the app may take. Only its name and namespace count.
	FromHelm bundle.Origin
	// HelmsHooks lets a hook take the place of what Helm's last run of it left, which may be long after the takeover.
	HelmsHooks bool
	// Upgrades says that the manifests are not those that Helm deployed.
	Upgrades bool
	// Left are the objects of that release that the app does not have.
	Left []object.ID
}

// fromHelm reports whether an object that belongs to no app is of the release that is taken over.
func (c Charts) fromHelm(change *Change) bool {
	annotations := change.Live.Annotations()
	switch {
	case change.Item.Hook != nil && bundle.IsHook(change.Live):
		return c.HelmsHooks
	case c.FromHelm.Release == "":
		return false
	case annotations.Has(object.HelmRelease):
		return annotations.Text(object.HelmRelease) == c.FromHelm.Release && annotations.Text(object.HelmNamespace) == c.FromHelm.Namespace
	}
	// Helm does not mark what it installs from crds/.
	return change.Item.Origin.Kind == bundle.FromChartCRDs
}

// takeoverEvents runs no hook for objects that only change their owner.
func (cs *ChangeSet) takeoverEvents() []bundle.Event {
	if !cs.Charts.Upgrades {
		return nil
	}
	return []bundle.Event{bundle.PreUpgrade, bundle.PostUpgrade}
}

// keepsChartCRD says why a CRD is left in place, or returns "". Helm never deletes what is in crds/, so others may rely on it.
func (cs *ChangeSet) keepsChartCRD(live object.Object) string {
	if cs.ForceDestroy || live.GroupKind() != object.CRD || !slices.ContainsFunc(cs.prior.Entries, func(entry *ledger.Entry) bool { return entry.ChartCRD && entry.UID == live.UID() }) {
		return ""
	}
	return "it is from a chart's crds/, which only force_destroy deletes"
}
