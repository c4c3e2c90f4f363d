package schedule

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	ctlconf "carvel.dev/kapp/pkg/kapp/config"
	ctldgraph "carvel.dev/kapp/pkg/kapp/diffgraph"
	ctlres "carvel.dev/kapp/pkg/kapp/resources"
)

// kapp means to allow group names of any length, but knows the length error only as older Kubernetes libraries
// word it. Long CRDs and Namespaces give such names, so they are shortened before kapp checks them.
var tooLong = regexp.MustCompile(`[^\s/{}]{64,}`)

func shorten(text string) string {
	return tooLong.ReplaceAllStringFunc(text, func(name string) string {
		return fmt.Sprintf("%.46s-%.8x", name, sha256.Sum256([]byte(name)))
	})
}

// shortenFor fills in the placeholders of a group or rule if that makes it too long.
func shortenFor(text string, res ctlres.Resource) string {
	full, err := ctldgraph.NewChangeGroupNameForResource(text, res).AsString()
	if err != nil || !tooLong.MatchString(full) {
		// kapp reports the error, with its context.
		return text
	}
	return shorten(full)
}

// variant is a binding's groups or rules for the objects that match.
type variant struct {
	texts    []string
	matchers []ctlconf.ResourceMatcher
}

// split gives a variant of its own to each change for which v would name too long a group.
func (v variant) split(changes []*change) (variants []variant) {
	if !slices.ContainsFunc(v.texts, func(text string) bool { return strings.Contains(text, "{") || tooLong.MatchString(text) }) {
		return []variant{v}
	}
	bound := ctlconf.ResourceMatcher{AnyMatcher: &ctlconf.AnyMatcher{Matchers: v.matchers}}
	matcher, rest := bound.AsResourceMatcher(), []ctlconf.ResourceMatcher{bound}
	for _, c := range changes {
		if !matcher.Matches(c.res) {
			continue
		}
		texts := make([]string, len(v.texts))
		for i, text := range v.texts {
			texts[i] = shortenFor(text, c.res)
		}
		if slices.Equal(texts, v.texts) {
			continue
		}
		only := allOf(
			ctlconf.ResourceMatcher{APIGroupKindMatcher: &ctlconf.APIGroupKindMatcher{APIGroup: c.res.APIGroup(), Kind: c.res.Kind()}},
			ctlconf.ResourceMatcher{KindNamespaceNameMatcher: &ctlconf.KindNamespaceNameMatcher{Kind: c.res.Kind(), Namespace: c.res.Namespace(), Name: c.res.Name()}},
		)
		variants = append(variants, variant{texts, only})
		rest = append(rest, ctlconf.ResourceMatcher{NotMatcher: &ctlconf.NotMatcher{Matcher: only[0]}})
	}
	return append(variants, variant{v.texts, allOf(rest...)})
}

func allOf(matchers ...ctlconf.ResourceMatcher) []ctlconf.ResourceMatcher {
	return []ctlconf.ResourceMatcher{{AndMatcher: &ctlconf.AndMatcher{Matchers: matchers}}}
}

// withShortNames returns bindings that order the changes as b does, by names that kapp accepts.
func (b bindings) withShortNames(changes []*change) (short bindings) {
	for _, group := range b.groups {
		for _, v := range (variant{[]string{group.Name}, group.ResourceMatchers}).split(changes) {
			short.groups = append(short.groups, ctlconf.ChangeGroupBinding{Name: v.texts[0], ResourceMatchers: v.matchers})
		}
	}
	for _, rule := range b.rules {
		for _, v := range (variant{rule.Rules, rule.ResourceMatchers}).split(changes) {
			rule.Rules, rule.ResourceMatchers = v.texts, v.matchers
			short.rules = append(short.rules, rule)
		}
	}
	return short
}
