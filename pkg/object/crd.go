package object

import "maps"

// Outline returns a CRD without its schemas, and any other object as it is. kapp copies and prints
// whole objects to read a few names, which takes seconds on a real add-on's schemas.
// The outline shares its metadata with the object.
func (o Object) Outline() Object {
	if o.GroupKind() != CRD || o.Map("spec") == nil {
		return o
	}
	outline := maps.Clone(o)
	spec := maps.Clone(o.Map("spec"))
	outline["spec"] = map[string]any(spec)
	if !spec.Has("versions") {
		return outline
	}
	var versions []any
	for _, version := range spec.Maps("versions") {
		version = maps.Clone(version)
		delete(version, "schema")
		versions = append(versions, map[string]any(version))
	}
	spec["versions"] = versions
	return outline
}

// Schemas returns what Outline leaves out.
func (o Object) Schemas() []any {
	if o.GroupKind() != CRD {
		return nil
	}
	var schemas []any
	for _, version := range o.Maps("spec", "versions") {
		schemas = append(schemas, version["schema"])
	}
	return schemas
}
