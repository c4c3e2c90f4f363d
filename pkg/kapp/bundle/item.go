package bundle

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/patch"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/manifest"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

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
