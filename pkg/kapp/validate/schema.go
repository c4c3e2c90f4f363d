package validate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apimachinery/pkg/util/validation/field"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	openapi "k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
)

// schemaWalk gives the server's validator one value at a time. Its errors then need no parsing for
// their field, and can be worded from the schema alone, where its own words quote the value.
type schemaWalk struct {
	*checker
	partial, mutated bool
}

var typeNames = map[string]string{
	"object": aMap, "array": aList, "string": aText, "boolean": aBoolean, "number": aNumber, "integer": aWholeNumber,
}

func (w schemaWalk) walk(at fieldpath.Path, value any, schema *structural.Structural) {
	if schema == nil || value == nil && w.partial || !w.checkType(at, value, schema) {
		return
	}
	w.checkValue(at, value, schema)
	switch value := value.(type) {
	case []any:
		w.checkUnique(at, value, schema)
		for i, element := range value {
			w.walk(at.Child(fieldpath.Index(i)), element, schema.Items)
		}
	case map[string]any:
		for key, entry := range value {
			w.walk(at.Child(fieldpath.Key(key)), entry, schemaOf(key, schema))
		}
	}
}

func faults(value any, schema spec.SchemaProps) []error {
	return openapi.NewSchemaValidator(&spec.Schema{SchemaProps: schema}, nil, "", strfmt.Default).Validate(value).Errors
}

func (w schemaWalk) checkType(at fieldpath.Path, value any, schema *structural.Structural) bool {
	types, wanted := []string{schema.Type}, typeNames[schema.Type]
	if schema.XIntOrString {
		types, wanted = []string{"integer", "string"}, anIntOrText
	}
	typed := spec.SchemaProps{Type: types, Nullable: schema.Nullable}
	if _, isList := value.([]any); isList && schema.ValueValidation != nil {
		// The server lets a list stand for text that has a format.
		typed.Format = schema.ValueValidation.Format
	}
	if wanted == "" || len(faults(value, typed)) == 0 {
		return true
	}
	w.report(w.ifChanged(at), at, "%s", wrongType(wanted, value))
	return false
}

func (w schemaWalk) checkValue(at fieldpath.Path, value any, schema *structural.Structural) {
	if schema.ValueValidation == nil {
		return
	}
	own := (&structural.Structural{Generic: schema.Generic, ValueValidation: schema.ValueValidation}).ToKubeOpenAPI().SchemaProps
	// The errors of an alternative that was not meant would mislead, so the alternatives are judged as one.
	choices := spec.SchemaProps{AllOf: own.AllOf, AnyOf: own.AnyOf, OneOf: own.OneOf, Not: own.Not}
	own.AllOf, own.AnyOf, own.OneOf, own.Not = nil, nil, nil, nil
	if len(faults(value, choices)) > 0 {
		w.reportLack(at, "does not have one of the forms that its CRD allows")
	}

	for _, err := range faults(value, own) {
		fault, coded := errors.AsType[*openapierrors.Validation](err)
		if !coded {
			// Only the newest servers hold a number to the range of its format.
			w.report(doubtful, at, "is out of range for its type")
			continue
		}
		switch fault.Code() {
		case openapierrors.RequiredFailCode:
			w.reportLack(at.Child(fieldpath.Key(strings.TrimPrefix(fault.Name, "."))), "is required")
		case openapierrors.MinItemsFailCode:
			w.reportLack(at, fmt.Sprintf("has too few elements (the least is %d)", *own.MinItems))
		case openapierrors.TooFewPropertiesCode:
			w.reportLack(at, fmt.Sprintf("has too few entries (the least is %d)", *own.MinProperties))
		default:
			w.reportBreach(at, demand(fault.Code(), own))
		}
	}
}

// demand words the part of a schema that a value breaks.
func demand(code int32, schema spec.SchemaProps) string {
	switch code {
	case openapierrors.EnumFailCode:
		allowed, _ := json.Marshal(schema.Enum) // They came from JSON.
		return fmt.Sprintf("must be one of %s", allowed)
	case openapierrors.PatternFailCode:
		return "must match " + schema.Pattern
	case openapierrors.TooLongFailCode:
		return fmt.Sprintf("is too long (the most is %d)", *schema.MaxLength)
	case openapierrors.TooShortFailCode:
		return fmt.Sprintf("is too short (the least is %d)", *schema.MinLength)
	case openapierrors.MaxItemsFailCode:
		return fmt.Sprintf("has too many elements (the most is %d)", *schema.MaxItems)
	case openapierrors.TooManyPropertiesCode:
		return fmt.Sprintf("has too many entries (the most is %d)", *schema.MaxProperties)
	case openapierrors.MaxFailCode:
		return bound("at most", "below", *schema.Maximum, schema.ExclusiveMaximum)
	case openapierrors.MinFailCode:
		return bound("at least", "above", *schema.Minimum, schema.ExclusiveMinimum)
	case openapierrors.MultipleOfFailCode:
		return "must be a multiple of " + decimal(*schema.MultipleOf)
	case openapierrors.InvalidTypeCode:
		return "must have the format " + cmp.Or(schema.Format, "that its CRD gives")
	}
	return "does not meet its CRD's schema"
}

func bound(inclusive, exclusive string, limit float64, isExclusive bool) string {
	if isExclusive {
		return "must be " + exclusive + " " + decimal(limit)
	}
	return "must be " + inclusive + " " + decimal(limit)
}

func decimal(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

// checkUnique checks a list that its CRD declares a set or a map.
func (w schemaWalk) checkUnique(at fieldpath.Path, list []any, schema *structural.Structural) {
	if schema.XListType == nil {
		return
	}
	// The library starts from a map, and would go on into the elements if it had their schema.
	holder := &structural.Structural{Properties: map[string]structural.Structural{"list": {Extensions: schema.Extensions}}}
	for _, fault := range listtype.ValidateListSetsAndMaps(nil, holder, map[string]any{"list": list}) {
		if fault.Type == field.ErrorTypeDuplicate {
			w.reportBreach(at, "has two elements with the same "+cmp.Or(strings.Join(schema.XListMapKeys, " and "), "value"))
			return
		}
	}
}

// reportLack is for what is missing. Any mutating webhook in the cluster could supply it.
func (w schemaWalk) reportLack(at fieldpath.Path, problem string) {
	if !w.partial {
		w.report(doubtful, at, "%s; the server will refuse the object, unless a webhook completes it", problem)
	}
}

// reportBreach is for a value that the schema rules out. The kind's own webhook may put it right.
func (w schemaWalk) reportBreach(at fieldpath.Path, problem string) {
	level := w.ifChanged(at)
	if w.mutated {
		level = doubtful
	}
	w.report(level, at, "%s", problem)
}
