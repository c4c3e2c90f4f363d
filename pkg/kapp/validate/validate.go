// Package validate checks manifests without a cluster: built-in kinds against the linked types, custom
// resources against the bundle's own CRDs, and every object's names.
//
// A finding is an error only if no cluster would store the object as it is written. Findings name
// fields, and never quote a value.
package validate

import (
	"context"
	"fmt"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/patch"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// Options are the settings that a check depends on, beside the bundle.
type Options struct {
	// AllowUnknownFields makes every unknown field a warning.
	AllowUnknownFields bool
}

// Check looks at the changed objects of a bundle. It fails only if it cannot finish.
func Check(ctx context.Context, b *bundle.Bundle, changes []Change, options Options) (Report, error) {
	definitions := definitionsIn(b)
	found := make([][]finding, len(changes))
	err := parallel.Compute(ctx, len(changes), func(i int) error {
		c := checker{Change: changes[i], options: options}
		if c.Item.Manifest.IsPatch() {
			c.Item = new(*c.Item)
			c.Item.Manifest = patch.WithoutDirectives(c.Item.Manifest)
		}
		c.check(definitions)
		found[i] = c.findings
		return nil
	})
	if err != nil {
		return Report{}, err
	}
	return newReport(b, slices.Concat(found...)), nil
}

// checker gathers the findings about one object.
type checker struct {
	Change
	options  Options
	findings []finding
}

func (c *checker) check(definitions definitions) {
	manifest := c.Item.Manifest
	if c.fate == kept {
		// A plan compares only the fields of metadata that it knows, so a misspelt one changes nothing.
		c.checkMetadataKeys()
		return
	}
	if definition := definitions[manifest.GroupKind()]; definition != nil {
		c.checkCustom(definition)
		c.checkMetadata(customNames)
		return
	}
	if goType := linked().types[manifest.GVK()]; goType != nil {
		c.checkTyped(nil, map[string]any(manifest), goType)
		c.checkMetadata(builtInNames(manifest))
		c.checkDataKeys()
		return
	}
	c.checkKind(definitions)
	c.checkTyped(metadataPath, manifest["metadata"], objectMeta)
	c.checkMetadata(unknownNames(manifest))
}

type severity int

const (
	// doubtful is for what some cluster, or a webhook in it, may accept.
	doubtful severity = iota
	certain
)

func (c *checker) report(level severity, at fieldpath.Path, format string, args ...any) {
	c.add(finding{level: level, field: at, problem: fmt.Sprintf(format, args...)})
}

// reportUnknown is for a field that the server would drop.
func (c *checker) reportUnknown(level severity, at fieldpath.Path, value any, hint string) {
	if c.options.AllowUnknownFields || c.fate != written {
		level = doubtful
	}
	if value != nil {
		c.add(finding{level: level, field: at, problem: "is an unknown field; " + hint, unknown: true})
		return
	}
	// In {password: ab,cd} the rest of the value becomes a key, which must not be printed.
	const problem = "is an unknown field with no value; if it is part of a text with a comma, quote that text"
	c.add(finding{level: doubtful, field: at, problem: problem, secretKey: true})
}

func (c *checker) add(f finding) {
	if f.level == doubtful && c.fate == undecided {
		return
	}
	// Walks reuse the memory of their paths.
	f.item, f.field = c.Item, slices.Clone(f.field)
	c.findings = append(c.findings, f)
}

// isPartial reports whether the manifest is less than the object that the cluster will hold.
func isPartial(manifest object.Object) bool {
	return slices.ContainsFunc([]string{object.Patch, object.Exists, object.Noop}, manifest.Annotations().Has)
}
