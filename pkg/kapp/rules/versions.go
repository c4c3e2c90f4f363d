package rules

import (
	ctlconf "carvel.dev/kapp/pkg/kapp/config"
	ctldiff "carvel.dev/kapp/pkg/kapp/diff"
	ctlres "carvel.dev/kapp/pkg/kapp/resources"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Versions is how kapp numbers the versioned objects of a deploy.
type Versions struct {
	// Current holds each versioned manifest's name in the cluster, by the ID that the manifest gives it.
	Current map[object.ID]string
	// Retained are older versions that stay.
	Retained map[object.ID]bool
}

// Version numbers the versioned manifests against the versions that exist, and rewrites references to
// them in place. The manifests keep their own names.
func (r *Rules) Version(manifests, existing []object.Object, differ ctldiff.ChangeFactory) (Versions, error) {
	var desired, live []ctlres.Resource
	renamed := map[object.ID]object.Object{}
	for _, manifest := range manifests {
		if manifest.Annotations().Has(object.Versioned) {
			renamed[manifest.ID()] = manifest
		}
		desired = append(desired, manifest.Outline().Resource())
	}
	for _, obj := range existing {
		live = append(live, obj.Resource())
	}
	changes, err := ctldiff.NewChangeSetWithVersionedRs(live, desired, both(r, ctlconf.Conf.TemplateRules),
		ctldiff.ChangeSetOpts{AgainstLastApplied: true}, differ).Calculate()
	for id, manifest := range renamed {
		manifest.Map("metadata")["name"] = id.Name
	}

	versions := Versions{Current: map[object.ID]string{}, Retained: map[object.ID]bool{}}
	for _, change := range changes {
		obj := object.Object(change.NewOrExistingResource().UnstructuredObject())
		id := obj.ID()
		base, versioned := obj.BaseName()
		switch op := change.Op(); {
		case !versioned, op == ctldiff.ChangeOpDelete:
		case op == ctldiff.ChangeOpNoop:
			versions.Retained[id] = true
		default:
			id.Name = base
			versions.Current[id] = obj.Name()
		}
	}
	return versions, err
}
