package merge

import (
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// KeptAnnotation lists, a path to a line, what an update kept although managedFields will not
// tell why: what the object had when it was adopted, and controllers' additions to an atomic value, which
// becomes the provider's once it changes any part. It is on the object, not in state, so that it is written
// with those fields even by an apply that then fails.
const KeptAnnotation = "terraform.carvel.dev/kept"

// maxKeptBytes leaves room for other annotations. A path beyond it is still kept while its value stays the same.
const maxKeptBytes = 32 << 10

// readKept returns the listed paths, unless another writer has changed the list.
func readKept(live object.Object, own owners) map[string]bool {
	if own.field("metadata", "annotations", KeptAnnotation).all().includes(^self) {
		return nil
	}
	paths := map[string]bool{}
	for path := range strings.Lines(live.Annotations().Text(KeptAnnotation)) {
		paths[strings.TrimSuffix(path, "\n")] = true
	}
	return paths
}

func writeKept(target object.Object, paths []string) {
	slices.Sort(paths)
	var text strings.Builder
	for _, path := range slices.Compact(paths) {
		if text.Len()+len(path) < maxKeptBytes {
			text.WriteString(path + "\n")
		}
	}
	if text.Len() > 0 {
		target.Ensure("metadata", "annotations")[KeptAnnotation] = text.String()
	}
}

// isBookkeeping reports whether a label or an annotation steers kapp or the provider, or records their work.
// Only a manifest may set one.
func isBookkeeping(key string) bool {
	return strings.HasPrefix(key, "kapp.k14s.io/") || key == KeptAnnotation || key == object.LeftBy || key == object.LastApplied
}

// isClaim reports whether a label or an annotation lets another deploy tool update or prune the object.
func isClaim(key string) bool {
	return slices.Contains([]string{
		"meta.helm.sh/release-name", "meta.helm.sh/release-namespace",
		"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance", "applyset.kubernetes.io/part-of", "objectset.rio.cattle.io/hash",
		"kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace",
		"helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace",
	}, key)
}
