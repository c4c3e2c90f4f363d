package plan

import (
	"context"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// claim decides the app's relation to a change's object, or refuses it.
func (cs *ChangeSet) claim(c *Change) (ledger.Role, error) {
	live, options := c.Live, cs.Options
	otherLabel := live.Labels().Text(object.AppLabel)
	other := cs.appLabelled(otherLabel)
	switch {
	case live.Labels().Has(object.IsAppLabel):
		return "", refusef("it is the record of a kapp app; give the ConfigMap another name")
	case cs.label.On(live.Labels()):
		return ledger.Owned, nil
	case madeByKubernetes(c):
		return ledger.Guest, nil
	case live == nil, live.Terminating(), otherLabel != "" && options.TakeFromAny,
		other != nil && slices.Contains(options.TakeFrom, other.App):
		return ledger.Owned, nil
	case otherLabel == "" && (live.Annotations().Text(object.LeftBy) == cs.App.String() || cs.owned[live.UID()]):
		return ledger.Owned, nil
	case c.Ref.GroupKind() == object.Namespace:
		return ledger.Guest, nil
	case otherLabel != "" && (other != nil || !cs.snapshot.AllApps):
		return "", refusef("it belongs to %s. adopt does not take another app's objects: remove it there first, "+
			"or add --dangerous-ownership-override-allowed-apps to deploy.raw_options", describeOwner(live, other))
	case cs.Adopt, options.TakeFromAny, c.Manifest.Annotations().Text(object.CreateStrategy) != "":
		return ledger.Owned, nil
	}
	return "", refusef("it belongs to %s; set adopt = true to take it over", describeOwner(live, nil))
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

// mayContinue refuses to create a resource over an app that exists, unless it is this resource's own
// earlier attempt: one that failed, or one that finished just before Terraform was killed.
func (cs *ChangeSet) mayContinue() error {
	found, labelled := cs.snapshot.Record, cs.snapshot.Labelled
	if cs.moved && cs.Record == nil && !cs.Adopt && len(labelled) > 0 {
		return refusef("Nothing was changed, because objects in this other cluster already carry the label %s. "+
			"Set adopt = true if they are this app's", cs.label.Selector())
	}
	if !cs.New || cs.Adopt || cs.Record != nil && !cs.Record.Stored() {
		return nil
	}
	shared := slices.ContainsFunc(cs.Upserts, func(c Change) bool { return labelled[c.Ref.ID()].Object != nil })
	equal := len(cs.Removals) == 0 && !slices.ContainsFunc(cs.Upserts, cs.differs)
	switch {
	case found == nil && len(cs.Removals) == 0:
		return nil
	case found == nil:
		return refusef("Nothing was changed, because other objects carry the label %s and would be pruned, such as %s. "+
			"Set adopt = true to take the app over", cs.label.Selector(), cs.Removals[0].Key)
	case found.Pending && (shared || len(cs.Removals) == 0), found.Owner != "" && equal:
		return nil
	}
	owner := "the kapp program or a v0.11 provider"
	if found.Owner != "" || found.Pending {
		owner = "another carvel_kapp resource"
	}
	return refusef("Nothing was changed, because the app %s already exists: it was deployed by %s. "+
		"Set adopt = true to take it over, or import it, or give this app another name", cs.App, owner)
}

// differs reports whether a change's object is not as its manifest has it. Objects too large for kapp's
// history, and Jobs that may have expired, are deployed again without differing.
func (cs *ChangeSet) differs(c Change) bool {
	hasHistory := c.Live.Annotations().Has(object.Original) && !c.Manifest.Annotations().Has(object.Nonce)
	return c.Op == Create && c.Manifest.Get("spec", "ttlSecondsAfterFinished") == nil ||
		c.Op == Update && (hasHistory || !merge.Covers(map[string]any(c.Live.Content()), map[string]any(c.Manifest.Content())))
}

func describeOwner(live object.Object, app *record.Record) string {
	annotations := live.Annotations()
	switch owners := live.Owners(); {
	case app != nil:
		return "the kapp app " + app.Ref.Namespace + "/" + app.App
	case live.Labels().Has(object.AppLabel):
		return "a kapp app labelled " + object.AppLabel + "=" + live.Labels().Text(object.AppLabel) + ", whose record was not found"
	case annotations.Has("meta.helm.sh/release-name"):
		return "the Helm release " + annotations.Text("meta.helm.sh/release-namespace") + "/" + annotations.Text("meta.helm.sh/release-name")
	case annotations.Has(object.LeftBy):
		return "no app since " + annotations.Text(object.LeftBy) + " left it behind"
	case len(owners) > 0:
		return owners[0].Text("kind") + "/" + owners[0].Text("name")
	case merge.Author(live) != "":
		return "whoever wrote it with " + merge.Author(live)
	}
	return "someone else"
}
