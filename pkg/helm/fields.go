package helm

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/manifest"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// field is a text in an object.
type field struct {
	object Query
	path   string
}

func (f field) String() string {
	return strings.Join([]string{f.object.Kind, f.object.Namespace, f.object.Name, f.path}, " ")
}

// read returns the decodings of what the cluster has in the field.
func (f field) read(ctx context.Context, cluster Cluster) ([]string, error) {
	live, err := cluster.Lookup(ctx, f.object)
	return decodings(textsIn(live)[f.path]), err
}

// fieldsOf returns the decodings of each text. It has none for manifests that cannot be read, which others report.
func fieldsOf(ctx context.Context, files []source.File, namespace string) map[field][]string {
	parsed, _, _ := manifest.Parse(ctx, files)
	fields := map[field][]string{}
	for _, p := range parsed {
		p.Content.FoldStringData()
		query := Query{p.Content.APIVersion(), p.Content.Kind(), cmp.Or(p.Content.Namespace(), namespace), p.Content.Name()}
		for path, text := range textsIn(p.Content) {
			fields[field{query, path}] = decodings(text)
		}
	}
	return fields
}

// textsIn returns an object's texts by their paths.
func textsIn(obj object.Object) map[string]string {
	texts := map[string]string{}
	eachText(nil, map[string]any(obj), nil, func(at fieldpath.Path, text string, _ func(string)) { texts[at.String()] = text })
	return texts
}

func eachText(at fieldpath.Path, value any, set func(string), visit func(at fieldpath.Path, text string, set func(string))) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			eachText(at.Child(fieldpath.Key(key)), value[key], func(text string) { value[key] = text }, visit)
		}
	case []any:
		for i, step := range fieldpath.Elements(value) {
			eachText(at.Child(step), value[i], func(text string) { value[i] = text }, visit)
		}
	case string:
		visit(at, value, set)
	}
}

// decodings returns a text, and what it says after each round of base64.
func decodings(text string) []string {
	decoded, err := base64.StdEncoding.DecodeString(text)
	if err != nil || text == "" {
		return []string{text}
	}
	return append([]string{text}, decodings(string(decoded))...)
}
