package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// claim decides the app's relation to a change's object, or refuses it.
func (cs *ChangeSet) claim(c *Change) (ledger.Role, error) {
	live := c.Live
	otherLabel := live.Labels().Text(object.AppLabel)
	other := cs.appLabelled(otherLabel)
	switch {
	case live.Labels().Has(object.IsAppLabel):
		return "", refusef("it is the record of a kapp app; give the ConfigMap another name")
	case cs.isOurs(live):
		return ledger.Owned, nil
	case madeByKubernetes(c):
		return ledger.Guest, nil
	case live == nil, live.Terminating():
		return ledger.Owned, nil
	case cs.mayTake(live, other):
		return ledger.Owned, cs.checkHandover(c)
	case c.Ref.GroupKind() == object.Namespace:
		return ledger.Guest, nil
	case otherLabel == "" && bundle.IsHook(live) && c.Item.Runs() && c.Event != "", otherLabel == "" && bundle.IsHook(live) && live.Deployed():
		// Helm, and a destroy, leave what hooks made for the next run to replace.
		return ledger.Owned, nil
	}
	// A restored copy has the label of the original's app, and is not that app's.
	unowned := otherLabel == "" || other == nil && cs.snapshot.AllApps || live.Restored()
	leftBy, _ := record.ParseID(live.Annotations().Text(object.LeftBy))
	switch advice := cs.labelledGivers(c); {
	case len(advice) > 0 && !cs.Options.TakeFromAny:
		return "", refusef("it belongs to an app that is named by a label. To move it here in place, remove it from that app's manifests, add %s "+
			"to this resource, and add this resource to that one's depends_on", strings.Join(advice, " or "))
	case unowned && (cs.Adopt || cs.Charts.fromHelm(c) || cs.Options.TakeFromAny || c.Manifest.Annotations().Text(object.CreateStrategy) != ""):
		return ledger.Owned, nil
	case !unowned && other != nil:
		return "", refusef("it belongs to the kapp app %s. To move it here in place, remove it from that app's manifests, add %s "+
			"to this resource, and add this resource to that one's depends_on%s", other.Name(), cs.adoptFromAdvice(other.Name()), patchAdvice(c))
	case !unowned:
		return "", refusef("it belongs to %s. adopt does not take another app's objects: name that app in adopt_from, "+
			"and let this user read its record", describeOwner(live))
	case leftBy.Name != "":
		return "", refusef("the app %s left it behind; add %s to take it over", leftBy, cs.adoptFromAdvice(leftBy))
	}
	return "", refusef("it belongs to %s; set adopt = true to take it over, and to delete it with the app%s", describeOwner(live), patchAdvice(c))
}

// patchAdvice is for a manifest that was meant as a patch, and would otherwise be made to take the whole object.
func patchAdvice(c *Change) string {
	if c.Item.Hook != nil || c.Item.Versioned() {
		return ""
	}
	return fmt.Sprintf(`. To only set some of its fields, annotate the manifest %s: ""`, object.Patch)
}

// mayTake reports whether an object that lacks the app's label was the app's, or has been given to it.
// other is the app that it belongs to, if that is known.
func (cs *ChangeSet) mayTake(live object.Object, other *record.Record) bool {
	leftBy, labelled := live.Annotations().Text(object.LeftBy), live.Labels().Has(object.AppLabel)
	given := slices.ContainsFunc(cs.AdoptFrom, func(giver record.App) bool {
		label, byLabel := giver.Label()
		return other != nil && other.Name() == giver || byLabel && label.On(live.Labels()) || !labelled && leftBy == giver.String()
	})
	if labelled {
		return given || cs.Options.TakeFromAny || other != nil && slices.Contains(cs.Options.TakeFrom, other.App)
	}
	return given || leftBy == cs.App.String() || cs.owned[live.UID()]
}

func (cs *ChangeSet) adoptFromAdvice(giver record.App) string {
	name := giver.String()
	if giver.Namespace == cs.App.Namespace {
		name = giver.Name
	}
	return fmt.Sprintf("adopt_from = [%q]", name)
}

func (cs *ChangeSet) appLabelled(value string) *record.Record {
	for _, r := range cs.snapshot.Apps {
		if r.Meta.LabelValue == value {
			return r
		}
	}
	return nil
}

// madeByKubernetes reports whether the object is one that the control plane makes and keeps up by itself.
func madeByKubernetes(c *Change) bool {
	kind, name := c.Ref.GroupKind(), c.Ref.Name
	return kind == object.ServiceAccount && name == "default" || kind == object.ConfigMap && name == "kube-root-ca.crt" ||
		c.Live.Labels().Has("kubernetes.io/bootstrapping") || merge.Author(c.Live) == "kube-apiserver"
}

// guestOperation lets an object that the app does not own gain what the manifest sets. Overwriting what it
// had before, such as the rules of one of Kubernetes' own roles, takes adopt.
func (cs *ChangeSet) guestOperation(ctx context.Context, c *Change) (Op, error) {
	target, err := cs.target(ctx, *c)
	if err != nil {
		return Skip, err
	}
	live := map[string]any(c.Live.Content())
	changed := fieldpath.Changed(map[string]any(target.Content()), live)
	if len(changed) == 0 {
		return Keep, nil
	}
	for _, path := range changed {
		if c.Before == nil && !cs.Adopt && path[0] != fieldpath.Key("metadata") && len(path.Get(live)) > 0 {
			return Skip, refusef("the manifest would overwrite its %s; set adopt = true to allow that", path)
		}
	}
	return Update, nil
}

func describeOwner(live object.Object) string {
	annotations := live.Annotations()
	switch owners := live.Owners(); {
	case live.Restored():
		return "whoever restored it from another namespace"
	case live.Labels().Has(object.AppLabel):
		return "a kapp app labelled " + object.AppLabel + "=" + live.Labels().Text(object.AppLabel) + ", whose record was not found"
	case annotations.Has("meta.helm.sh/release-name"):
		return "the Helm release " + annotations.Text("meta.helm.sh/release-namespace") + "/" + annotations.Text("meta.helm.sh/release-name")
	case len(owners) > 0:
		return owners[0].Text("kind") + "/" + owners[0].Text("name")
	case merge.Author(live) != "":
		return "whoever wrote it with " + merge.Author(live)
	}
	return "someone else"
}
