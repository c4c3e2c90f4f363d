package validate

import (
	"maps"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
)

// checkCustom takes a custom resource through the server's steps: pruning, defaulting, then the schema.
func (c *checker) checkCustom(d *definition) {
	manifest := map[string]any(c.Item.Manifest)
	c.checkTyped(metadataPath, manifest["metadata"], objectMeta)
	version, served := d.served[c.Item.Manifest.GVK().Version]
	if !served {
		// With no version at all, the fault is the CRD's.
		if len(d.served) > 0 {
			c.report(certain, fieldpath.Keys("apiVersion"), "is not served by its CRD, which has %s", strings.Join(slices.Sorted(maps.Keys(d.served)), ", "))
		}
		return
	}
	schema := version.schema()
	if schema == nil {
		return
	}

	stored := runtime.DeepCopyJSON(manifest)
	if d.prunes {
		pruning.Prune(stored, schema, true)
		c.reportPruned(nil, manifest, stored, schema)
	}
	applyDefaults(stored, schema)
	if version.dropsStatus {
		delete(stored, "status")
	}
	w := schemaWalk{checker: c, partial: isPartial(manifest), mutated: d.mutated}
	w.walk(nil, stored, schema)
}

// reportPruned compares, as the paths that the library reports cannot tell a dot in a key from a step.
func (c *checker) reportPruned(at fieldpath.Path, written, kept any, schema *structural.Structural) {
	if schema == nil {
		schema = &structural.Structural{}
	}
	switch written := written.(type) {
	case []any:
		for i, element := range kept.([]any) {
			c.reportPruned(at.Child(fieldpath.Index(i)), written[i], element, schema.Items)
		}
	case map[string]any:
		// A map where none belongs is one fault, which the schema reports.
		if schema.XIntOrString || schema.Type != "" && schema.Type != "object" {
			return
		}
		for key, value := range written {
			field := at.Child(fieldpath.Key(key))
			if rest, stays := kept.(map[string]any)[key]; stays {
				c.reportPruned(field, value, rest, schemaOf(key, schema))
			} else if meant := nearMiss(key, maps.Keys(schema.Properties)); meant != "" {
				c.reportUnknown(certain, field, value, "did you mean "+meant+"?")
			} else {
				c.reportUnknown(certain, field, value, "its CRD does not have it")
			}
		}
	}
}

// schemaOf returns the schema of a map's entry, or nil.
func schemaOf(key string, parent *structural.Structural) *structural.Structural {
	if property, found := parent.Properties[key]; found {
		return &property
	}
	if parent.AdditionalProperties != nil {
		return parent.AdditionalProperties.Structural
	}
	return nil
}

// applyDefaults fills in a value as the server does. A null that the schema does not allow counts as absent.
// The library's own defaulting is in a package that would link CEL and most of the API server.
func applyDefaults(value any, schema *structural.Structural) any {
	if schema == nil {
		return value
	}
	if value == nil && !schema.Nullable {
		value = runtime.DeepCopyJSONValue(schema.Default.Object)
	}
	switch value := value.(type) {
	case []any:
		for i, element := range value {
			value[i] = applyDefaults(element, schema.Items)
		}
	case map[string]any:
		for key, property := range schema.Properties {
			if _, given := value[key]; !given && property.Default.Object != nil {
				value[key] = runtime.DeepCopyJSONValue(property.Default.Object)
			}
		}
		for key, entry := range value {
			child := schemaOf(key, schema)
			value[key] = applyDefaults(entry, child)
			if value[key] == nil && child != nil && !child.Nullable {
				delete(value, key)
			}
		}
	}
	return value
}
