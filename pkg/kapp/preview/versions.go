package preview

import (
	"context"
	"fmt"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// followVersions revises the entries so that a new version of an object shows in each that refers to it.
// References are numbered by revision here, as only the cluster knows the real version.
func (p *previewer) followVersions(ctx context.Context, manifests []object.Object) error {
	if !slices.ContainsFunc(p.bundle.Items, (*bundle.Item).Versioned) {
		return p.revise(ctx, manifests)
	}
	revisions := make([]int, len(manifests))
	for i, before := range p.Before {
		revisions[i] = 1
		if before != nil {
			revisions[i] = before.Revision
		}
	}
	// Versioned objects can refer to each other, so repeat until no revision moves.
	for moved := true; moved; {
		linked, err := link(ctx, p.bundle, manifests, revisions)
		if err != nil {
			return err
		}
		if err := p.revise(ctx, linked); err != nil {
			return err
		}
		moved = false
		for i, item := range p.bundle.Items {
			if revision := p.Ledger.Entries[i].Revision; item.Versioned() && revision > revisions[i] {
				revisions[i], moved = revision, true
			}
		}
	}
	return nil
}

func link(ctx context.Context, b *bundle.Bundle, manifests []object.Object, revisions []int) ([]object.Object, error) {
	linked := slices.Clone(manifests)
	var referring, predecessors []object.Object
	for i, item := range b.Items {
		if item.Unversioned {
			continue
		}
		linked[i] = manifests[i].Copy()
		referring = append(referring, linked[i])
		if item.Versioned() {
			// kapp numbers an object one above a predecessor that differs from it.
			predecessor := manifests[i].Copy()
			predecessor.Map("metadata")["name"] = fmt.Sprintf("%s-ver-%d", item.ID.Name, revisions[i]-1)
			predecessor["superseded"] = true
			predecessors = append(predecessors, predecessor)
		}
	}
	none, err := rules.New(nil)
	if err != nil {
		return nil, err
	}
	_, err = b.Rules.Version(referring, predecessors, none.Differ(ctx))
	return linked, err
}
