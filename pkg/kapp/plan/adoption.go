package plan

import (
	"context"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// adopts reports whether a change writes an object that is not the app's yet.
func (cs *ChangeSet) adopts(c Change) bool {
	return !c.compared() && (!cs.label.On(c.Live.Labels()) || cs.adoptsApp())
}

// adoptsApp reports whether a new resource takes over a whole app. One whose last change failed may instead
// be this resource's own first attempt, and what that wrote has to go once the manifests are corrected.
func (cs *ChangeSet) adoptsApp() bool {
	found := cs.snapshot.Record
	return cs.New && cs.Adopt && found != nil && !found.Pending && !found.Unfinished()
}

// warnOfAdoptions names the fields that objects lose as they join the app. Their entries in a plan only show them as new.
func (cs *ChangeSet) warnOfAdoptions(ctx context.Context) error {
	for _, c := range cs.Upserts {
		if c.Op != Update || c.IsPatch() || !cs.adopts(c) {
			continue
		}
		body, err := cs.Content(ctx, c)
		if err != nil {
			return &ObjectError{Change: c, Err: err}
		}
		removed := merge.Removed(c.Live, body)
		if cs.Charts.FromHelm.Release != "" {
			// Removing these is what a takeover is for.
			removed = slices.DeleteFunc(removed, isHelmsMark)
		}
		cs.warnOfFields("Adoption removes these fields", c, removed)
	}
	return nil
}

func isHelmsMark(path fieldpath.Path) bool {
	key, _ := path[len(path)-1].AsKey()
	return key == object.HelmRelease || key == object.HelmNamespace
}
