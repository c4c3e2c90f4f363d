package object

import (
	"encoding/base64"
	"maps"
	"strings"
)

// Content returns the object without status and bookkeeping: what a manifest decides, in the form
// that the server stores. Only the top level, metadata and Secret data are new maps.
func (o Object) Content() Object {
	content := maps.Clone(o)
	delete(content, "status")

	metadata := map[string]any{}
	for _, key := range []string{"name", "namespace", "labels", "finalizers", "ownerReferences"} {
		if value := o.Get("metadata", key); !IsEmpty(value) {
			metadata[key] = value
		}
	}
	annotations := maps.Clone(o.Annotations())
	for _, key := range []string{Identity, Original, OriginalMD5, LastApplied, LastRenewed} {
		delete(annotations, key)
	}
	if annotations.Has(Nonce) {
		annotations[Nonce] = ""
	}
	if len(annotations) > 0 {
		metadata["annotations"] = map[string]any(annotations)
	}
	content["metadata"] = metadata

	content.FoldStringData()
	return content
}

// FoldStringData moves a Secret's stringData into a new data map, as the server does.
func (o Object) FoldStringData() {
	plain := o.Map("stringData")
	if plain == nil || o.GroupKind() != Secret {
		return
	}
	data := make(map[string]any, len(plain))
	maps.Copy(data, o.Map("data"))
	for key, value := range plain {
		// Any other type is left for the server to refuse.
		if text, ok := value.(string); ok {
			value = base64.StdEncoding.EncodeToString([]byte(text))
		}
		data[key] = value
	}
	o["data"] = data
	delete(o, "stringData")
}

// LastDeployed returns the manifest that kapp's history annotation holds, or nil.
func (o Object) LastDeployed() Object { return Decode([]byte(o.Annotations().Text(Original))) }

// Deployed reports whether kapp or the provider wrote the object. A controller's objects often copy
// the app label and annotations, but their identity annotation then names another object.
func (o Object) Deployed() bool {
	id := o.ID()
	return strings.HasPrefix(o.Annotations().Text(Identity), "v1;"+id.Namespace+"/"+id.Group+"/"+id.Kind+"/"+id.Name+";")
}

// Restored reports whether the object is a copy of one that was deployed to another namespace, as a backup
// tool restores it.
func (o Object) Restored() bool {
	id := o.ID()
	_, original, _ := strings.Cut(o.Annotations().Text(Identity), "/")
	return strings.HasPrefix(original, id.Group+"/"+id.Kind+"/"+id.Name+";") && !o.Deployed()
}

// BaseName returns a versioned object's name as its manifest gives it, and whether it is versioned.
func (o Object) BaseName() (string, bool) {
	name := o.Name()
	cut := strings.LastIndex(name, "-ver-")
	if cut < 0 || !o.Annotations().Has(Versioned) {
		return name, false
	}
	if version := name[cut+len("-ver-"):]; version == "" || strings.Trim(version, "0123456789") != "" {
		return name, false
	}
	return name[:cut], true
}

// IsEmpty reports whether a JSON value is null, or an empty string, map or list.
func IsEmpty(value any) bool {
	switch value := value.(type) {
	case nil:
		return true
	case string:
		return value == ""
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return false
}
