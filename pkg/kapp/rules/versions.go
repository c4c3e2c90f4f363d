package rules

import (
	"slices"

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
//
// kapp searches all that it is given once for each versioned object, so it is given one at a time,
// with only the manifests that refer to that one.
func (r *Rules) Version(manifests, existing []object.Object, differ ctldiff.ChangeFactory) (Versions, error) {
	templates := both(r, ctlconf.Conf.TemplateRules)
	subjects, err := findReferences(manifests, templates)
	if err != nil {
		return Versions{}, err
	}
	n := numbering{
		Versions:  Versions{Current: map[object.ID]string{}, Retained: map[object.ID]bool{}},
		templates: templates, differ: differ, existing: map[object.ID][]ctlres.Resource{},
	}
	for _, obj := range existing {
		id := obj.ID()
		id.Name, _ = obj.BaseName()
		n.existing[id] = append(n.existing[id], obj.Resource())
	}
	// As in kapp, a second round takes account of the references that the first rewrote in versioned objects.
	rewritten := slices.DeleteFunc(slices.Clone(subjects), func(s *subject) bool { return !s.refers })
	for _, s := range slices.Concat(subjects, rewritten) {
		if err := n.number(s); err != nil {
			return Versions{}, err
		}
	}
	return n.Versions, nil
}

type numbering struct {
	Versions
	templates []ctlconf.TemplateRule
	differ    ctldiff.ChangeFactory
	// existing holds the versions in the cluster, by the ID of their manifest.
	existing map[object.ID][]ctlres.Resource
}

func (n numbering) number(s *subject) error {
	id := s.manifest.ID()
	defer func() { s.manifest.Map("metadata")["name"] = id.Name }()

	desired := []ctlres.Resource{s.manifest.Outline().Resource()}
	for _, referrer := range s.referrers {
		// A versioned referrer passes for a plain one here, as it is numbered in its own turn.
		if mark, versioned := referrer.Annotations()[object.Versioned]; versioned {
			delete(referrer.Annotations(), object.Versioned)
			defer func() { referrer.Annotations()[object.Versioned] = mark }()
		}
		desired = append(desired, referrer.Outline().Resource())
	}
	changes, err := ctldiff.NewChangeSetWithVersionedRs(n.existing[id], desired, n.templates,
		ctldiff.ChangeSetOpts{AgainstLastApplied: true}, n.differ).Calculate()
	for _, change := range changes {
		obj := object.Object(change.NewOrExistingResource().UnstructuredObject())
		base, versioned := obj.BaseName()
		switch op := change.Op(); {
		case !versioned, base != id.Name, op == ctldiff.ChangeOpDelete:
		case op == ctldiff.ChangeOpNoop:
			n.Retained[obj.ID()] = true
		default:
			n.Current[id] = obj.Name()
		}
	}
	return err
}
