package helm

import (
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Substitutes keeps the passwords that Recover cannot read back, as a chart has hashed them. It goes from what
// the chart makes of a new value to what the objects had. It is stored as JSON, and is secret.
type Substitutes map[string]string

// shortestSubstituted keeps other text from being replaced by chance.
const shortestSubstituted = 6

// FindSubstitutes compares a render with the objects that exist already.
func FindSubstitutes(ctx context.Context, trace Trace, cluster Cluster) (Substitutes, error) {
	found := Substitutes{}
	for _, call := range trace {
		for _, s := range call.sightings {
			if !call.isRandomText() || len(s.text) < shortestSubstituted || found[s.text] != "" {
				continue
			}
			live, err := s.read(ctx, cluster)
			if err != nil {
				return nil, err
			}
			if theirs := s.counterpart(live); theirs != "" && theirs != s.text && isReadable(theirs) {
				found[s.text] = theirs
			}
		}
	}
	return found, nil
}

// counterpart returns what a live field has in the value's place, or "" unless exactly one line fits.
func (s sighting) counterpart(layers []string) string {
	if s.layer >= len(layers) {
		return ""
	}
	var candidates []string
	for line := range strings.SplitSeq(layers[s.layer], "\n") {
		rest, starts := strings.CutPrefix(line, s.before)
		if text, ends := strings.CutSuffix(rest, s.after); starts && ends && text != "" {
			candidates = append(candidates, text)
		}
	}
	if len(candidates) != 1 {
		return ""
	}
	return candidates[0]
}

// Apply changes an object in place, and reports whether it did.
func (s Substitutes) Apply(obj object.Object) (changed bool) {
	if len(s) == 0 {
		return false
	}
	eachText(nil, map[string]any(obj), nil, func(_ fieldpath.Path, text string, set func(string)) {
		if replaced := s.replace(text); replaced != text {
			set(replaced)
			changed = true
		}
	})
	return changed
}

func (s Substitutes) replace(text string) string {
	for layer, decoded := range decodings(text) {
		replaced := decoded
		for _, ours := range slices.Sorted(maps.Keys(s)) {
			replaced = strings.ReplaceAll(replaced, ours, s[ours])
		}
		if replaced == decoded {
			continue
		}
		for range layer {
			replaced = base64.StdEncoding.EncodeToString([]byte(replaced))
		}
		return replaced
	}
	return text
}

// Texts returns the values that the objects keep.
func (s Substitutes) Texts() []string { return slices.Sorted(maps.Values(s)) }
