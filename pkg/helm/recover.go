package helm

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/manifest"
)

// Recover reads what a chart made up from objects that exist already, as they do if Helm deployed them. out is
// a render with stand-ins: wherever one of them shows in a field, the live object has the real value.
func Recover(ctx context.Context, out *Output, namespace string, cluster Cluster) (Generated, error) {
	parsed, _, err := manifest.Parse(ctx, out.Manifests)
	if err != nil {
		return nil, nil //nolint:nilerr // Whoever reads the manifests reports it, with the values masked.
	}
	r := recovery{standIns: slices.DeleteFunc(out.Generated.Texts(), func(text string) bool { return len(text) < shortestRecovered }), found: map[string]string{}}
	for _, p := range parsed {
		rendered := p.Content
		rendered.FoldStringData()
		if !r.shownIn(map[string]any(rendered)) {
			continue
		}
		live, err := cluster.Lookup(ctx, Query{rendered.APIVersion(), rendered.Kind(), cmp.Or(rendered.Namespace(), namespace), rendered.Name()})
		if err != nil {
			return nil, err
		}
		r.compare(map[string]any(rendered), map[string]any(live))
	}
	return r.values(out.Generated), nil
}

// shortestRecovered keeps a stand-in from being found by chance.
const shortestRecovered = 4

type recovery struct {
	standIns []string
	// found holds the real text of a stand-in.
	found map[string]string
}

func (r recovery) shownIn(value any) bool {
	return slices.ContainsFunc(appendScalars(nil, value), func(text string) bool {
		return slices.ContainsFunc(decodings(text), func(text string) bool { return len(r.within(text)) > 0 })
	})
}

func (r recovery) within(text string) []string {
	return slices.DeleteFunc(slices.Clone(r.standIns), func(standIn string) bool { return !strings.Contains(text, strings.TrimSpace(standIn)) })
}

// decodings returns a text, and what it says after each round of base64.
func decodings(text string) []string {
	decoded, err := base64.StdEncoding.DecodeString(text)
	if err != nil || text == "" {
		return []string{text}
	}
	return append([]string{text}, decodings(string(decoded))...)
}

func (r recovery) compare(rendered, live any) {
	switch rendered := rendered.(type) {
	case map[string]any:
		fields, _ := live.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(rendered)) {
			r.compare(rendered[key], fields[key])
		}
	case []any:
		elements, _ := live.([]any)
		for i, counterpart := range fieldpath.Pair(rendered, elements) {
			r.compare(rendered[i], counterpart)
		}
	case string:
		text, _ := live.(string)
		ours, theirs := decodings(rendered), decodings(text)
		for i := range min(len(ours), len(theirs)) {
			r.extract(ours[i], theirs[i])
		}
	}
}

// extract matches the live text against the rendered one, with a gap for each stand-in.
func (r recovery) extract(rendered, live string) {
	shown := r.within(rendered)
	if len(shown) == 0 {
		return
	}
	pattern := regexp.QuoteMeta(rendered)
	for i, standIn := range shown {
		gap := fmt.Sprintf(".{%d}", min(len(standIn), maxRepeat))
		if strings.HasPrefix(standIn, "-----BEGIN") {
			gap = `-----BEGIN[^-]*-----[^-]*-----END[^-]*-----`
		}
		pattern = strings.ReplaceAll(pattern, regexp.QuoteMeta(strings.TrimSpace(standIn)), fmt.Sprintf("(?P<s%d>%s)", i, gap))
	}
	expression, err := regexp.Compile("^" + pattern + "$")
	if err != nil {
		return // The text is binary.
	}
	match := expression.FindStringSubmatch(live)
	for i, standIn := range shown {
		if _, known := r.found[standIn]; !known && match != nil {
			r.found[standIn] = match[expression.SubexpIndex(fmt.Sprint("s", i))] + standIn[len(strings.TrimSpace(standIn)):]
		}
	}
}

// maxRepeat is the most that a regular expression can count.
const maxRepeat = 1000

// values replaces the stand-ins. A certificate is of use without its key if no object has that, as is usual for an authority.
func (r recovery) values(standIns Generated) (recovered Generated) {
	for _, value := range standIns {
		texts := value.texts()
		if len(texts) == 0 || r.found[texts[0]] == "" {
			continue
		}
		var result any = r.found[texts[0]]
		if len(texts) > 1 {
			result = certificate{Cert: r.found[texts[0]], Key: r.found[texts[1]]}
		}
		value.Result, _ = json.Marshal(result) // Strings have a JSON form.
		value.RenewAt = renewalTime(value.certificate().Cert)
		// Its arguments may have been stand-ins too, so it takes those of its next call.
		value.Arguments = ""
		recovered = append(recovered, value)
	}
	return recovered
}
