// Package bundle reads an app's manifests and settles all that can be known without a cluster.
package bundle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/mask"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/patch"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/manifest"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// Spec is what an app is made from.
type Spec struct {
	// Namespace is for objects that give none.
	Namespace string
	Files     []source.File
	// Rendered comes after Files.
	Rendered []Part
	Options  Options
	Ignore   []Ignore
}

// Bundle is an app's objects. It does not change, so a plan and an apply can share it.
type Bundle struct {
	Namespace string
	Options   Options
	Items     []*Item
	Rules     *rules.Rules
	Secrets   mask.Fields
	Warnings  []string
	parts     []Part
}

// Item is one object to deploy.
type Item struct {
	// ID takes a custom kind that no manifest defines to be namespaced. A deploy finds out for sure.
	ID object.ID
	// Manifest has the namespace of the ID and kapp's additionalLabels.
	Manifest object.Object
	Place    string
	Origin   Origin
	// Unversioned marks the copy of a versioned object that keeps its plain name.
	Unversioned bool
	// Ignored fields are set at creation, then left to others.
	Ignored []fieldpath.Path
	// Hook is nil unless the object is a Helm hook.
	Hook *Hook
	// unplaced says why the object has no namespace, which matters only if its kind turns out to need one.
	unplaced error
}

// Versioned reports whether each change to the item makes a new object.
func (i *Item) Versioned() bool {
	return !i.Unversioned && i.Manifest.Annotations().Has(object.Versioned)
}

// Placed returns a copy of the manifest for a kind that is now known to be namespaced or not.
func (i *Item) Placed(namespaced bool) (object.Object, error) {
	placed := i.Manifest.Copy()
	if !namespaced {
		delete(placed.Map("metadata"), "namespace")
		return placed, nil
	}
	return placed, i.unplaced
}

// Load parses and checks the manifests.
func Load(ctx context.Context, spec Spec) (*Bundle, error) {
	parts := append([]Part{{Files: spec.Files}}, spec.Rendered...)
	parsed, origins, warnings, err := parse(ctx, parts)
	if err != nil {
		return nil, err
	}
	b := &Bundle{Namespace: spec.Namespace, Options: spec.Options, Warnings: warnings, parts: parts}
	if err := b.readRules(parsed); err != nil {
		return nil, err
	}

	clusterScoped := map[schema.GroupKind]bool{}
	for _, p := range parsed {
		if crd := p.Content; crd.GroupKind() == object.CRD {
			kind := schema.GroupKind{Group: crd.Text("spec", "group"), Kind: crd.Text("spec", "names", "kind")}
			clusterScoped[kind] = crd.Text("spec", "scope") == "Cluster"
		}
	}
	seen := map[string]*Item{}
	var skipped []string
	var deleteHooks []*Item
	for i, p := range parsed {
		if p.IsKappConfig() {
			continue
		}
		item, err := b.newItem(p, origins[i], clusterScoped)
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", p.Place, item.ID.Key(b.Namespace), err)
		}
		if item.Hook.On(PreDelete, PostDelete) && item.Origin.Kind == FromChart {
			deleteHooks = append(deleteHooks, item)
		}
		identity := fmt.Sprint(item.ID, item.ID.Group, item.Hook)
		switch first := seen[identity]; {
		case item.Hook != nil && !item.Hook.Deploys():
			if item.Origin.Kind != FromChart {
				skipped = append(skipped, fmt.Sprintf("%s (%s)", item.ID.Key(b.Namespace), item.Manifest.Annotations().Text(object.HelmHook)))
			}
		case first != nil && !reflect.DeepEqual(first.Manifest, item.Manifest):
			return nil, fmt.Errorf("%s is given twice with different content, at %s and %s", item.ID, first.Place, item.Place)
		case first == nil && spec.Options.Selects(item.Manifest):
			seen[identity] = item
			b.add(item)
		}
	}
	if err := b.addDeleteHooks(deleteHooks); err != nil {
		return nil, err
	}
	if len(skipped) > 0 {
		b.Warnings = append(b.Warnings, "Helm hooks for tests, deletion and rollback are not deployed: "+strings.Join(skipped, ", "))
	}
	if len(b.Items) == 0 && !spec.Options.allowEmpty && !spec.Options.NoPrune {
		return nil, fmt.Errorf("%s no objects to deploy, so the whole app would be pruned; "+
			"if that is meant, add --dangerous-allow-empty-list-of-resources to deploy.raw_options", describe(spec))
	}
	b.markIgnored(spec.Ignore)
	return b, nil
}

func describe(spec Spec) string {
	if len(spec.Rendered) > 0 {
		return "the app's sources render"
	}
	files := spec.Files
	switch len(files) {
	case 0:
		return "config_yaml and files give"
	case 1:
		return files[0].Origin + " holds"
	}
	return fmt.Sprintf("%s and %d more files hold", files[0].Origin, len(files)-1)
}

func (b *Bundle) readRules(parsed []manifest.Object) (err error) {
	var documents []object.Object
	for _, p := range parsed {
		if p.IsKappConfig() || rules.IsConfigMap(p.Content) {
			document := p.Content.Copy()
			if _, err := rules.New([]object.Object{document}); err != nil {
				return fmt.Errorf("%s: %w", p.Place, err)
			}
			documents = append(documents, document)
		}
	}
	if b.Rules, err = rules.New(documents); err != nil {
		return err
	}
	b.Secrets = mask.NewFields(b.Rules.Own().DiffMaskRules())
	for _, rule := range b.Rules.Own().PreflightRules() {
		switch {
		case b.Options.preflightGiven:
		case rule.Name == "CRDUpgradeSafety":
			b.Options.CRDUpgradeSafety = true
		default:
			return fmt.Errorf("the preflight rule %s is not supported; CRDUpgradeSafety is", rule.Name)
		}
	}
	return nil
}

func (b *Bundle) newItem(p manifest.Object, origin Origin, clusterScoped map[schema.GroupKind]bool) (*Item, error) {
	item := &Item{Manifest: p.Content, Place: p.Place, Origin: origin}
	kind, metadata := item.Manifest.GroupKind(), item.Manifest.Map("metadata")
	// Exported objects carry these, and a create with them would be refused.
	for _, key := range []string{"resourceVersion", "uid", "managedFields"} {
		delete(metadata, key)
	}
	maps.DeleteFunc(item.Manifest.Annotations(), func(key string, _ any) bool {
		return key == object.Original || key == object.OriginalMD5 || key == object.Identity
	})
	if object.BuiltInClusterScoped(kind) || clusterScoped[kind] {
		delete(metadata, "namespace")
	} else {
		metadata["namespace"], item.unplaced = b.place(cmp.Or(item.Manifest.Namespace(), origin.Namespace))
	}
	item.ID = item.Manifest.ID()

	// No cluster can ever serve such a kind, and a deploy would wait for one to.
	if len(validation.IsDNS1035Label(strings.ToLower(kind.Kind))) > 0 {
		return item, errors.New("a kind consists of the letters A to Z, digits and hyphens")
	}
	item.Hook = readHook(item.Manifest)
	if item.unplaced != nil && object.BuiltIn(kind) {
		return item, item.unplaced
	}
	if item.Manifest.IsPatch() {
		return item, patch.Check(item.Manifest)
	}
	if err := checkAnnotations(item.Manifest); err != nil {
		return item, err
	}
	if labels := b.Rules.Own().AdditionalLabels(); len(labels) > 0 {
		if err := b.Rules.AddOwnership(item.Manifest, labels); err != nil {
			return item, err
		}
	}
	return item, b.Rules.StripUnapplied(item.Manifest)
}

// place follows kapp's --into-ns and --map-ns. kapp's own code for it needs a cluster.
func (b *Bundle) place(namespace string) (string, error) {
	options := b.Options.placement
	namespace = cmp.Or(options.IntoNamespace, namespace, b.Namespace)
	if len(options.MapNamespaces) == 0 {
		return namespace, nil
	}
	for _, mapping := range slices.Backward(options.MapNamespaces) {
		if to, found := strings.CutPrefix(mapping, namespace+"="); found {
			return to, nil
		}
	}
	return namespace, fmt.Errorf("--map-ns has no entry for the namespace %s", namespace)
}

func (b *Bundle) add(item *Item) {
	b.Items = append(b.Items, item)
	if item.Versioned() && item.Manifest.Annotations().Has(object.KeepOriginal) {
		twin := *item
		twin.Unversioned = true
		b.Items = append(b.Items, &twin)
	}
}
