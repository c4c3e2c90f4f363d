package object

import "k8s.io/apimachinery/pkg/util/json"

// Encode returns a value's canonical JSON: it sorts keys, and prints 1.0 as 1. Stored digests depend on it.
func Encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // Manifests and answers hold JSON types only.
	}
	return data
}

// Canonical is Encode as text, which can be a map's key.
func Canonical(value any) string { return string(Encode(value)) }

// Decode keeps whole numbers exact. It returns nil for anything but a JSON object.
func Decode(data []byte) Object {
	var obj map[string]any
	if json.Unmarshal(data, &obj) != nil {
		return nil
	}
	return obj
}
