package plan

import (
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

const admissionGroup = "admissionregistration.k8s.io"

// isPolicy reports whether an object may hold rules of admission. Policy engines keep theirs in custom kinds,
// most of which have no namespace.
func isPolicy(ref object.Ref) bool {
	return ref.Group == admissionGroup || !object.BuiltIn(ref.GroupKind()) && (!ref.Namespaced || strings.Contains(ref.Kind, "Policy"))
}

// denial is what admission said of a write. It is free text, so only the names in it mean anything.
type denial struct {
	of object.ID
	// words has each word, and each two that a slash joins, as in namespace/name.
	words map[string]bool
}

func readDenial(of object.ID, text string) denial {
	d := denial{of: of, words: map[string]bool{}}
	for _, field := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(" \t\n\"'`:,;()[]{}=", r) }) {
		parts := strings.Split(strings.TrimSuffix(field, "."), "/")
		for i, part := range parts {
			d.words[part] = true
			if i > 0 {
				d.words[parts[i-1]+"/"+part] = true
			}
		}
	}
	return d
}

// names reports whether the denial speaks of another object. Most denials give the address of the object that
// they are about, and those of a workload its containers, so these names are no sign of another.
func (d denial) names(other object.ID) bool {
	switch {
	case object.IsWorkload(other.GroupKind) && object.IsWorkload(d.of.GroupKind):
		return false
	case other.Name != d.of.Name && other.Name != d.of.Namespace:
		return d.words[other.Name]
	}
	sameAddress := other.Namespace == d.of.Namespace && other.Name == d.of.Name
	return !sameAddress && d.words[other.Namespace+"/"+other.Name]
}

// misses reports whether the denial says that an object is not there, as in `secret "web" not found`.
func (d denial) misses(other object.ID) bool {
	return other.GroupKind != d.of.GroupKind && d.words[other.Name] && d.words[strings.ToLower(other.Kind)] && d.words["not"]
}

// comesFrom reports whether a change's object is the policy, or has the webhook, that the denial names.
func (d denial) comesFrom(c Change) bool {
	hasWebhook := slices.ContainsFunc(c.Live.Maps("webhooks"), func(webhook object.Object) bool { return d.words[webhook.Text("name")] })
	return isPolicy(c.Ref) && (hasWebhook || d.names(c.Ref.ID()))
}
