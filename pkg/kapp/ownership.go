package kapp

import (
	"context"
	"fmt"
	"slices"
	"sync"

	ctldiff "carvel.dev/kapp/pkg/kapp/diff"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// claim decides the app's relation to a step's object, or refuses it.
func (d *deployment) claim(ctx context.Context, st *step) (ledger.Role, error) {
	live, flags := st.live, d.req.Bundle.Flags.DeployFlags
	otherLabel := live.Labels().Text(object.AppLabel)
	switch {
	case live.Labels().Has(object.IsAppLabel):
		return "", refusef("it is the record of a kapp app; give the ConfigMap another name")
	case d.label.On(live.Labels()):
		return ledger.Owned, nil
	case madeByKubernetes(st):
		return ledger.Guest, nil
	case live == nil, live.Terminating(), otherLabel != "" && flags.OverrideOwnershipOfExistingResources:
		return ledger.Owned, nil
	case otherLabel == "" && live.Annotations().Text(object.LeftBy) == d.App.String(),
		otherLabel == "" && st.before != nil && st.before.Role == ledger.Owned && st.before.UID == live.UID():
		return ledger.Owned, nil
	}

	owner, abandoned := describeOwner(live), otherLabel == ""
	if otherLabel != "" && (st.ref.GroupKind() != object.Namespace || len(flags.OwnershipOverrideAllowedApps) > 0) {
		app, complete, err := d.owners.lookUp(ctx, d, otherLabel)
		switch {
		case err != nil:
			return "", err
		case app != nil && slices.Contains(flags.OwnershipOverrideAllowedApps, app.App):
			return ledger.Owned, nil
		case app != nil:
			owner = fmt.Sprintf("the kapp app %s/%s", app.Ref.Namespace, app.App)
		}
		abandoned = app == nil && complete
	}
	switch {
	case st.ref.GroupKind() == object.Namespace:
		return ledger.Guest, nil
	case !abandoned:
		return "", refusef("it belongs to %s. adopt does not take another app's objects: remove it there first, "+
			"or add --dangerous-ownership-override-allowed-apps to deploy.raw_options", owner)
	case d.req.Adopt, flags.OverrideOwnershipOfExistingResources, st.manifest.Annotations().Text(object.CreateStrategy) != "":
		return ledger.Owned, nil
	}
	return "", refusef("it belongs to %s; set adopt = true to take it over", owner)
}

// madeByKubernetes reports whether the object is one that the control plane makes and keeps up by itself.
func madeByKubernetes(st *step) bool {
	kind, name := st.ref.GroupKind(), st.ref.Name
	return kind == object.ServiceAccount && name == "default" || kind == object.ConfigMap && name == "kube-root-ca.crt" ||
		st.live.Labels().Has("kubernetes.io/bootstrapping") || merge.Author(st.live) == "kube-apiserver"
}

func describeOwner(live object.Object) string {
	annotations := live.Annotations()
	switch owners := live.Owners(); {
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

// ownerNames finds apps by label, with one list however many objects ask.
type ownerNames struct {
	once     sync.Once
	records  []*record.Record
	complete bool
	err      error
}

func (o *ownerNames) lookUp(ctx context.Context, d *deployment, labelValue string) (_ *record.Record, complete bool, _ error) {
	o.once.Do(func() { o.records, o.complete, o.err = record.All(ctx, d.conn, []string{d.recordNamespace()}) })
	for _, r := range o.records {
		if r.Meta.LabelValue == labelValue {
			return r, true, nil
		}
	}
	return nil, o.complete, o.err
}

// mayContinue refuses to create a resource over an app that exists, unless it is this resource's own
// earlier attempt: one that failed, or one that finished just before Terraform was killed.
func (d *deployment) mayContinue(labelled inventory) error {
	if d.standing.moved && d.record == nil && !d.req.Adopt && len(labelled) > 0 {
		return refusef("Nothing was changed, because objects in this other cluster already carry the label %s. "+
			"Set adopt = true if they are this app's", d.label.Selector())
	}
	if !d.req.New || d.req.Adopt || d.record != nil && !d.record.Stored() {
		return nil
	}
	shared := slices.ContainsFunc(d.upserts, func(st *step) bool { _, found := labelled[st.ref.ID()]; return found })
	equal := len(d.prunes) == 0 && !slices.ContainsFunc(d.upserts, differs)
	switch {
	case d.record == nil && len(d.prunes) == 0:
		return nil
	case d.record == nil:
		return refusef("Nothing was changed, because other objects carry the label %s and would be pruned, such as %s. "+
			"Set adopt = true to take the app over", d.label.Selector(), d.prunes[0].key)
	case d.record.Pending && (shared || len(d.prunes) == 0), d.record.Owner != "" && equal:
		return nil
	}
	owner := "the kapp program or a v0.11 provider"
	if d.record.Owner != "" || d.record.Pending {
		owner = "another carvel_kapp resource"
	}
	return refusef("Nothing was changed, because the app %s already exists: it was deployed by %s. "+
		"Set adopt = true to take it over, or import it, or give this app another name", d.App, owner)
}

// differs reports whether a step's object is not as its manifest has it. Objects too large for kapp's
// history, and Jobs that may have expired, are deployed again without differing.
func differs(st *step) bool {
	switch st.op { //nolint:exhaustive // The other operations write nothing.
	case ctldiff.ChangeOpAdd:
		return st.manifest.Get("spec", "ttlSecondsAfterFinished") == nil
	case ctldiff.ChangeOpUpdate:
		return len(st.drifted) > 0 || st.live.Annotations().Has(object.Original) && !st.manifest.Annotations().Has(object.Nonce) ||
			!merge.Covers(map[string]any(st.live.Content()), map[string]any(st.manifest.Content()))
	}
	return false
}
