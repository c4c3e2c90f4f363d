package object

import "k8s.io/apimachinery/pkg/runtime/schema"

// ID identifies an object whatever API version it is read through.
type ID struct {
	schema.GroupKind
	Namespace string
	Name      string
}

// String returns "Kind/name" or "Kind/namespace/name".
func (id ID) String() string { return id.Key("") }

// Key is String without the namespace if that is the app's own.
func (id ID) Key(appNamespace string) string {
	if id.Namespace == "" || id.Namespace == appNamespace {
		return id.Kind + "/" + id.Name
	}
	return id.Kind + "/" + id.Namespace + "/" + id.Name
}

// UniqueKey is Key, with the group after the kind if the short form is taken.
func (id ID) UniqueKey(appNamespace string, taken func(key string) bool) string {
	key := id.Key(appNamespace)
	if taken(key) {
		id.Kind = id.GroupKind.String()
		key = id.Key(appNamespace)
	}
	for taken(key) {
		key += "'"
	}
	return key
}
