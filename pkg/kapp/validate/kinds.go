package validate

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

var apiService = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}

// catalog holds the built-in kinds.
type catalog struct {
	// types has nil for APIService, whose type lives in a module that is not linked.
	types map[schema.GroupVersionKind]reflect.Type
	// usual holds the most mature apiVersion of each kind.
	usual  map[string]schema.GroupVersion
	groups map[string]bool
}

var linked = sync.OnceValue(func() catalog {
	c := catalog{usual: map[string]schema.GroupVersion{}, groups: map[string]bool{}}
	c.types = map[schema.GroupVersionKind]reflect.Type{
		object.CRD.WithVersion("v1"): reflect.TypeFor[apiextensionsv1.CustomResourceDefinition](),
		apiService.WithVersion("v1"): nil,
	}
	for gvk, goType := range scheme.Scheme.AllKnownTypes() {
		// kapp adds types of its own to the scheme. Their CRDs may be of any release.
		if strings.HasPrefix(goType.PkgPath(), "k8s.io/api/") && reflect.PointerTo(goType).Implements(reflect.TypeFor[metav1.Object]()) {
			c.types[gvk] = goType
		}
	}
	for gvk := range c.types {
		c.groups[gvk.Group] = true
		rival, found := c.usual[gvk.Kind]
		maturity := version.CompareKubeAwareVersionStrings(gvk.Version, rival.Version)
		if !found || maturity > 0 || maturity == 0 && gvk.Group < rival.Group {
			c.usual[gvk.Kind] = gvk.GroupVersion()
		}
	}
	return c
})

func (c catalog) has(kind schema.GroupKind) bool {
	for gvk := range c.types {
		if gvk.GroupKind() == kind {
			return true
		}
	}
	return false
}

var kubeVersion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`) })

// checkKind is for an object that has neither a linked type nor a CRD in the bundle.
func (c *checker) checkKind(definitions definitions) {
	gvk, builtIn := c.Item.Manifest.GVK(), linked()
	if _, known := builtIn.types[gvk]; known {
		return
	}
	// The group of a CRD has a dot.
	if strings.Contains(gvk.Group, ".") && !builtIn.groups[gvk.Group] {
		c.checkCustomKind(definitions)
		return
	}
	usual, isKind := builtIn.usual[gvk.Kind]
	meant := nearMiss(gvk.Kind, maps.Keys(builtIn.usual))
	switch {
	case builtIn.has(gvk.GroupKind()) && kubeVersion().MatchString(gvk.Version):
		c.report(doubtful, fieldpath.Keys("apiVersion"), "is one that only an older or newer cluster could serve; the usual one is %s", usual)
	case isKind:
		c.report(certain, fieldpath.Keys("apiVersion"), "does not have this kind; did you mean %s?", usual)
	case meant != "":
		c.report(certain, fieldpath.Keys("kind"), "is not a kind of Kubernetes; did you mean %s?", meant)
	case builtIn.groups[gvk.Group]:
		c.report(doubtful, fieldpath.Keys("kind"), "is one that only an older or newer cluster could serve")
	}
}

// checkCustomKind looks for a slip for one of the bundle's own kinds. Another app may define more of their group.
func (c *checker) checkCustomKind(definitions definitions) {
	var siblings []string
	for kind := range definitions {
		if kind.Group == c.Item.ID.Group {
			siblings = append(siblings, kind.Kind)
		}
	}
	switch meant := nearMiss(c.Item.ID.Kind, slices.Values(siblings)); {
	case strings.EqualFold(meant, c.Item.ID.Kind):
		c.report(certain, fieldpath.Keys("kind"), "is in the wrong case; its CRD has %s", meant)
	case meant != "":
		c.report(doubtful, fieldpath.Keys("kind"), "has no CRD in the app; did you mean %s?", meant)
	}
}
