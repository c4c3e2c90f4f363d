package kapp

import (
	ctldiff "carvel.dev/kapp/pkg/kapp/diff"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/textdiff"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// printDiff fills Report.Diff. With namesOnly it has no lines, whatever the options say.
func (s *session) printDiff(steps []*step, namesOnly bool) {
	var changes []textdiff.Change
	for _, st := range steps {
		switch st.op { //nolint:exhaustive // The other operations write nothing.
		case ctldiff.ChangeOpAdd:
			changes = append(changes, textdiff.Change{Op: "create", After: st.manifest})
		case ctldiff.ChangeOpDelete:
			changes = append(changes, textdiff.Change{Op: "delete", Before: asDeployed(st)})
		case ctldiff.ChangeOpUpdate:
			change := textdiff.Change{Op: "update", Before: asDeployed(st), After: st.manifest}
			if st.entry.Role == ledger.Guest {
				change.After = st.item.Manifest
			}
			if change.After = change.After.Content(); len(st.item.Ignored) > 0 {
				change.After = change.After.Copy()
			}
			for _, path := range st.item.Ignored {
				path.CopyFrom(change.After, change.Before)
			}
			changes = append(changes, change)
		}
	}
	options := *s.Diff
	options.Lines = options.Lines && !namesOnly
	s.report.Diff = textdiff.Print(changes, s.secrets, options)
}

// CreationDiff is the diff of a new app for which no cluster can be asked.
func CreationDiff(req DeployRequest) string {
	s := &session{Common: req.Common, secrets: req.Bundle.Secrets}
	var steps []*step
	for _, item := range req.Bundle.Items {
		steps = append(steps, &step{op: ctldiff.ChangeOpAdd, manifest: item.Manifest})
	}
	s.printDiff(steps, req.WriteOnly)
	return s.report.Diff
}

// asDeployed returns the manifest last deployed with the drift applied to it, so that the diff shows no
// defaults and no fields of other writers. Without that manifest it returns the live object.
func asDeployed(st *step) object.Object {
	deployed, live := st.live.LastDeployed(), st.live.Content()
	if deployed == nil {
		return live
	}
	deployed = deployed.Content()
	for _, path := range st.drifted {
		path.CopyFrom(deployed, live)
	}
	return deployed
}
