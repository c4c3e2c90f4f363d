// Package mask is the one place that decides what is secret, for plans, the diff file, errors and logs.
package mask

import (
	"maps"
	"regexp"
	"slices"

	ctlconf "carvel.dev/kapp/pkg/kapp/config"
	ctlres "carvel.dev/kapp/pkg/kapp/resources"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Fields finds the secret fields of objects: a Secret's data and annotations, and what diffMaskRules name.
type Fields struct {
	rules []rule
}

type rule struct {
	matcher ctlres.ResourceMatcher
	path    ctlres.Path
}

var secretPaths = []ctlres.Path{
	ctlres.NewPathFromStrings([]string{"data"}),
	ctlres.NewPathFromStrings([]string{"stringData"}),
	ctlres.NewPathFromStrings([]string{"metadata", "annotations"}),
}

// NewFields adds an app's own rules to the built-in ones.
func NewFields(maskRules []ctlconf.DiffMaskRule) Fields {
	var f Fields
	for _, r := range maskRules {
		f.rules = append(f.rules, rule{matcher: rules.Matcher(r.ResourceMatchers), path: r.Path})
	}
	return f
}

// With returns the fields of both.
func (f Fields) With(other Fields) Fields { return Fields{slices.Concat(f.rules, other.rules)} }

// Secret is a secret value and where it is.
type Secret struct {
	Path  fieldpath.Path
	Value any
	set   func(any)
}

// Replace puts a stand-in where the value was, in the object that was searched.
func (s Secret) Replace(standIn string) { s.set(standIn) }

// In returns an object's secret values. The keys of a secret map are not secret.
func (f Fields) In(obj object.Object) []Secret {
	var paths []ctlres.Path
	// The kind alone decides, so that a mistyped apiVersion hides no less.
	if obj.Kind() == object.Secret.Kind {
		paths = slices.Clone(secretPaths)
	}
	// A rule names a versioned object as its manifest does.
	unversioned := obj
	name, versioned := obj.BaseName()
	if versioned {
		unversioned = maps.Clone(obj)
		unversioned["metadata"] = map[string]any(maps.Clone(obj.Map("metadata")))
		unversioned.Map("metadata")["name"] = name
	}
	for _, r := range f.rules {
		if r.matcher.Matches(obj.Resource()) || versioned && r.matcher.Matches(unversioned.Resource()) {
			paths = append(paths, r.path)
		}
	}
	var found finder
	for _, path := range paths {
		found.walk(nil, map[string]any(obj), path, nil)
	}
	return found
}

// Shorten cuts paths off at the object's secret values, whose inner structure is secret too.
func (f Fields) Shorten(obj object.Object, paths []fieldpath.Path) []fieldpath.Path {
	secrets := f.In(obj)
	var shortened []fieldpath.Path
	for _, path := range paths {
		for _, secret := range secrets {
			if path.HasPrefix(secret.Path) {
				path = secret.Path
			}
		}
		if len(shortened) == 0 || !slices.Equal(shortened[len(shortened)-1], path) {
			shortened = append(shortened, path)
		}
	}
	return shortened
}

type finder []Secret

// walk fails closed: where a rule does not fit the object's structure, the whole value there is secret.
func (f *finder) walk(at fieldpath.Path, value any, rest ctlres.Path, set func(any)) {
	switch value := value.(type) {
	case nil:
		return
	case map[string]any:
		if len(rest) > 0 && rest[0].ArrayIndex != nil && set != nil {
			break
		}
		for key, child := range value {
			path, setChild := at.Child(fieldpath.Key(key)), func(v any) { value[key] = v }
			switch {
			case len(rest) == 0:
				*f = append(*f, Secret{Path: path, Value: child, set: setChild})
			case selectsKey(rest[0], key):
				f.walk(path, child, rest[1:], setChild)
			}
		}
		return
	case []any:
		if len(rest) == 0 || rest[0].ArrayIndex == nil {
			break
		}
		for i, step := range fieldpath.Elements(value) {
			if index := rest[0].ArrayIndex.Index; index == nil || *index == i {
				f.walk(at.Child(step), value[i], rest[1:], func(v any) { value[i] = v })
			}
		}
		return
	}
	*f = append(*f, Secret{Path: at, Value: value, set: set})
}

func selectsKey(part *ctlres.PathPart, key string) bool {
	switch {
	case part.MapKey != nil:
		return *part.MapKey == key
	case part.Regex != nil:
		matches, err := regexp.MatchString(*part.Regex.Regex, key)
		return matches || err != nil
	}
	return true
}
