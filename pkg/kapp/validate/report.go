package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
)

// maxReported keeps a mistake that a template repeats from filling the screen.
const maxReported = 10

// WarningSummary is the heading for a report's warnings.
const WarningSummary = "Some manifests may be wrong"

// Report holds a line for each finding, in the order of the objects: "file:line: object: field problem".
type Report struct {
	Errors   []string
	Warnings []string
	// unknownFields says that some of the errors are about unknown fields.
	unknownFields bool
}

// Err returns the errors as one, or nil.
func (r Report) Err() error {
	if len(r.Errors) == 0 {
		return nil
	}
	return &InvalidError{Findings: r.Errors, UnknownFields: r.unknownFields}
}

// InvalidError says that no cluster would store the manifests as they are written.
type InvalidError struct {
	Findings []string
	// UnknownFields says that AllowUnknownFields would waive some of the findings.
	UnknownFields bool
}

func (e *InvalidError) Error() string {
	text := strings.Join(e.Findings, "\n")
	if e.UnknownFields {
		text += "\n\nThe server would drop an unknown field. To deploy all the same, set allow_unknown_fields = true"
	}
	return text
}

type finding struct {
	item  *bundle.Item
	level severity
	// field selects list elements by position.
	field fieldpath.Path
	// problem completes a sentence that starts with the field.
	problem string
	unknown bool
	// secretKey says that the field's own name may be part of a value.
	secretKey bool
}

func newReport(b *bundle.Bundle, findings []finding) Report {
	var errs, warnings []finding
	for _, f := range findings {
		// A versioned object's plain copy comes from the same manifest.
		switch {
		case f.item.Unversioned:
		case f.level == certain:
			errs = append(errs, f)
		default:
			warnings = append(warnings, f)
		}
	}
	return Report{
		Errors: lines(b, errs), Warnings: lines(b, warnings),
		unknownFields: slices.ContainsFunc(errs, func(f finding) bool { return f.unknown }),
	}
}

func lines(b *bundle.Bundle, findings []finding) []string {
	order := make(map[*bundle.Item]int, len(b.Items))
	for i, item := range b.Items {
		order[item] = i
	}
	// Walks go through maps, in no order.
	slices.SortStableFunc(findings, func(x, y finding) int {
		if x.item != y.item {
			return cmp.Compare(order[x.item], order[y.item])
		}
		return cmp.Compare(x.field.String(), y.field.String())
	})
	var texts []string
	for _, f := range findings[:min(len(findings), maxReported)] {
		texts = append(texts, fmt.Sprintf("%s: %s: %s %s", b.Locate(f.item, f.field), f.item.ID.Key(b.Namespace), f.subject(b), f.problem))
	}
	if more := len(findings) - maxReported; more > 0 {
		texts = append(texts, fmt.Sprintf("and %d more", more))
	}
	return texts
}

// subject names the field. Among secret values it stops short of the key, as a slip in YAML's syntax
// turns part of a value into one. The line still says which it is.
func (f finding) subject(b *bundle.Bundle) string {
	shown := len(f.field)
	if f.secretKey {
		shown--
	}
	named := byName(f.item.Manifest, f.field)
	for _, secret := range b.Secrets.In(f.item.Manifest) {
		if named.HasPrefix(secret.Path) {
			shown = min(shown, len(secret.Path)-1)
		}
	}
	switch {
	case len(f.field) == 0:
		return "the object"
	case shown == len(f.field):
		return f.field.String()
	case shown <= 0:
		return "an entry"
	}
	return "an entry of " + f.field[:shown].String()
}
