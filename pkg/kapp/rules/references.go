package rules

import (
	"cmp"
	"fmt"
	"strings"

	ctlconf "carvel.dev/kapp/pkg/kapp/config"
	ctldiff "carvel.dev/kapp/pkg/kapp/diff"
	ctlres "carvel.dev/kapp/pkg/kapp/resources"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

const explicitReference = "kapp.k14s.io/versioned-explicit-ref"

// subject is a versioned manifest.
type subject struct {
	manifest object.Object
	// referrers are the other manifests that name it. kapp decides which of them mean it.
	referrers []object.Object
	// refers says that it names a versioned manifest itself.
	refers bool
}

// subjectIndex holds subjects by name and by namespace and name.
type subjectIndex struct {
	named  map[string][]*subject
	placed map[[2]string][]*subject
}

func indexSubjects(subjects []*subject, matchers []ctlconf.ResourceMatcher) subjectIndex {
	index := subjectIndex{named: map[string][]*subject{}, placed: map[[2]string][]*subject{}}
	matcher := Matcher(matchers)
	for _, s := range subjects {
		if matcher.Matches(s.manifest.Resource()) {
			name := s.manifest.Name()
			place := [2]string{s.manifest.Namespace(), name}
			index.named[name], index.placed[place] = append(index.named[name], s), append(index.placed[place], s)
		}
	}
	return index
}

// find prefers the namespace that a reference gives, or else that of the manifest which holds it.
// kapp alone would take the first of the name in any namespace, whose version may not exist in this one.
func (x subjectIndex) find(holder, reference object.Object, nameKey string) []*subject {
	name := reference.Text(cmp.Or(nameKey, "name"))
	namespace := cmp.Or(reference.Text("namespace"), holder.Namespace())
	if found := x.placed[[2]string{namespace, name}]; found != nil {
		return found
	}
	return x.named[name]
}

// findReferences returns the versioned manifests in order, each with its referrers.
func findReferences(manifests []object.Object, templates []ctlconf.TemplateRule) ([]*subject, error) {
	var subjects []*subject
	own := make([]*subject, len(manifests))
	for i, manifest := range manifests {
		if manifest.Annotations().Has(object.Versioned) {
			own[i] = &subject{manifest: manifest}
			subjects = append(subjects, own[i])
		}
	}
	search := newReferenceSearch(subjects, templates)
	for i, manifest := range manifests {
		named, err := search.in(manifest)
		if err != nil {
			return nil, err
		}
		delete(named, own[i])
		for s := range named {
			s.referrers = append(s.referrers, manifest)
		}
		if own[i] != nil {
			own[i].refers = len(named) > 0
		}
	}
	return subjects, nil
}

// referenceSearch looks where kapp's templateRules say that references are.
type referenceSearch struct {
	fields []referenceField
	// ruled holds the subjects that any rule is about. kapp follows no reference to the others.
	ruled subjectIndex
}

type referenceField struct {
	ctlconf.TemplateAffectedObjRef
	holders ctlres.ResourceMatcher
	targets subjectIndex
}

func newReferenceSearch(subjects []*subject, templates []ctlconf.TemplateRule) referenceSearch {
	var fields []referenceField
	var ruled []ctlconf.ResourceMatcher
	for _, rule := range templates {
		targets := indexSubjects(subjects, rule.ResourceMatchers)
		if len(targets.named) == 0 {
			continue
		}
		ruled = append(ruled, rule.ResourceMatchers...)
		for _, field := range rule.AffectedResources.ObjectReferences {
			fields = append(fields, referenceField{field, Matcher(field.ResourceMatchers), targets})
		}
	}
	return referenceSearch{fields: fields, ruled: indexSubjects(subjects, ruled)}
}

// in returns the subjects that a manifest names.
func (r referenceSearch) in(manifest object.Object) (map[*subject]bool, error) {
	if len(r.ruled.named) == 0 {
		return nil, nil
	}
	named, res := map[*subject]bool{}, manifest.Resource()
	note := func(targets subjectIndex, reference object.Object, nameKey string) {
		for _, s := range targets.find(manifest, reference, nameKey) {
			named[s] = true
		}
	}
	for _, field := range r.fields {
		visit := ctlres.ObjectRefSetMod{ResourceMatcher: field.holders, Path: field.Path, ReplacementFunc: func(reference map[string]any) error {
			note(field.targets, reference, field.NameKey)
			return nil
		}}
		if err := visit.Apply(res); err != nil {
			return nil, err
		}
	}
	for key, text := range res.Annotations() {
		if key != explicitReference && !strings.HasPrefix(key, explicitReference+".") {
			continue
		}
		reference, err := readExplicit(res, ctldiff.NewExplicitVersionedRef(key, text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", manifest.ID(), err)
		}
		note(r.ruled, reference, "")
	}
	return named, nil
}

// readExplicit also rewrites the annotation in kapp's layout, which kapp does even to one that names nothing.
func readExplicit(holder ctlres.Resource, annotation *ctldiff.ExplicitVersionedRef) (object.Object, error) {
	reference, err := annotation.AsObjectRef()
	if err != nil {
		return nil, err
	}
	rewrite, err := annotation.AnnotationMod(reference)
	if err != nil {
		return nil, err
	}
	return reference, rewrite.Apply(holder)
}
