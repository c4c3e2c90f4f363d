package preview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/mask"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Objects returns the entries of an app that is in sync, by key. With namesOnly they hold only revisions.
func Objects(l *ledger.Ledger, namesOnly bool) map[string]string {
	objects := make(map[string]string, len(l.Entries))
	for _, entry := range l.Entries {
		summary := fmt.Sprintf("r%d", entry.Revision)
		switch {
		case namesOnly:
		case entry.Values != "":
			summary = entry.Values
		case entry.Changed != "":
			summary += ": " + entry.Changed
		}
		objects[entry.Key] = summary
	}
	return objects
}

// versionLabels change on every object of a chart, at every upgrade.
var versionLabels = []string{"helm.sh/chart", "app.kubernetes.io/version", "chart"}

// listChanges names the paths that matter first, and gives version labels two words.
func listChanges(paths []fieldpath.Path) string {
	var labels string
	paths = slices.DeleteFunc(slices.Clone(paths), func(path fieldpath.Path) bool {
		key, _ := path[len(path)-1].AsKey()
		isLabel := len(path) > 2 && path[len(path)-2] == fieldpath.Key("labels") && slices.Contains(versionLabels, key)
		switch {
		case isLabel && len(path) > 3:
			// New labels on a pod template restart the pods.
			labels = "version labels, on its pods too"
		case isLabel:
			labels = cmp.Or(labels, "version labels")
		}
		return isLabel
	})
	slices.SortStableFunc(paths, func(a, b fieldpath.Path) int { return cmp.Compare(rank(a), rank(b)) })
	return strings.Trim(ListPaths(paths)+", "+labels, ", ")
}

func rank(path fieldpath.Path) int {
	switch {
	case slices.Contains(path, fieldpath.Key("metadata")):
		return 2
	case path[len(path)-1] == fieldpath.Key("image"):
		return 0
	}
	return 1
}

// MostPaths is how many paths ListPaths names.
const MostPaths = 12

// ListPaths names paths on one line.
func ListPaths(paths []fieldpath.Path) string {
	texts := make([]string, 0, MostPaths+1)
	for _, path := range paths[:min(len(paths), MostPaths)] {
		texts = append(texts, path.String())
	}
	if len(paths) > MostPaths {
		texts = append(texts, fmt.Sprintf("and %d more", len(paths)-MostPaths))
	}
	return strings.Join(texts, ", ")
}

// Drifted returns the entry of an object that differs from its manifest at the paths.
func Drifted(entry *ledger.Entry, live object.Object, paths []fieldpath.Path, secrets mask.Fields) string {
	view := identified(ledger.View(live), live)
	names := ListPaths(secrets.Shorten(view, paths))
	shown := object.Decode([]byte(entry.Values))
	if shown == nil {
		return "drifted: " + names
	}
	masked := view.Copy()
	for _, secret := range secrets.In(masked) {
		secret.Replace("(sensitive, as in the cluster)")
	}
	abridge(masked)
	for _, path := range secrets.Shorten(view, paths) {
		path.CopyFrom(shown, masked)
	}
	// A value may have become secret by what was edited around it.
	for _, secret := range secrets.In(shown) {
		if text, _ := secret.Value.(string); !strings.HasPrefix(text, "(sensitive") {
			secret.Replace(mask.Hidden)
		}
	}
	shown["(drifted)"] = names
	return encode(shown)
}

// ManifestView returns what a manifest's print is taken of. Empty metadata is left out, because kapp's
// labels fill it, and an import could not tell that it was there.
func ManifestView(manifest object.Object) object.Object {
	view := ledger.View(manifest).Copy()
	if !manifest.IsPatch() {
		dropEmptyMetadata(map[string]any(view))
	}
	view.Ensure("metadata")
	return view
}

func dropEmptyMetadata(value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			dropEmptyMetadata(child)
			if (key == "metadata" || key == "labels" || key == "annotations" || key == "matchLabels") && child != "" && object.IsEmpty(child) {
				delete(value, key)
			}
		}
	case []any:
		for _, child := range value {
			dropEmptyMetadata(child)
		}
	}
}

func secretRevisions(secrets []mask.Secret, changed []fieldpath.Path, entry *ledger.Entry) map[string]int {
	revisions := map[string]int{}
	for _, secret := range secrets {
		key := secret.Path.String()
		if slices.ContainsFunc(changed, secret.Path.Overlaps) {
			revisions[key] = entry.Revision
		} else if earlier, found := entry.SecretRevisions[key]; found {
			revisions[key] = earlier
		}
	}
	return revisions
}
