// Package bundle reads an app's manifests and settles all that can be known without a cluster.
package bundle

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/mask"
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

func (b *Bundle) add(item *Item) {
	b.Items = append(b.Items, item)
	if item.Versioned() && item.Manifest.Annotations().Has(object.KeepOriginal) {
		twin := *item
		twin.Unversioned = true
		b.Items = append(b.Items, &twin)
	}
}
