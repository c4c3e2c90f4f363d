package helm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Recover reads what a chart made up from objects that exist already, as they do if Helm deployed them. out is
// a render with stand-ins: wherever one of them shows in a field, the live object has the real value.
func Recover(ctx context.Context, out *Output, namespace string, cluster Cluster) (Generated, error) {
	r := recovery{standIns: slices.DeleteFunc(out.Generated.Texts(), func(text string) bool { return len(text) < shortestRecovered }), found: map[string]string{}}
	fields := fieldsOf(ctx, out.Manifests, namespace)
	maps.DeleteFunc(fields, func(_ field, layers []string) bool {
		return !slices.ContainsFunc(layers, func(text string) bool { return len(r.within(text)) > 0 })
	})
	for _, at := range slices.SortedFunc(maps.Keys(fields), func(a, b field) int { return cmp.Compare(a.String(), b.String()) }) {
		live, err := at.read(ctx, cluster)
		if err != nil {
			return nil, err
		}
		for i := range min(len(fields[at]), len(live)) {
			r.extract(fields[at][i], live[i])
		}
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

func (r recovery) within(text string) []string {
	return slices.DeleteFunc(slices.Clone(r.standIns), func(standIn string) bool { return !strings.Contains(text, strings.TrimSpace(standIn)) })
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
