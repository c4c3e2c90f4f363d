package ledger

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Fingerprint stands for an object: the paths of a change can be told from it, but no value.
type Fingerprint struct {
	Digest string `json:"digest"`
	// Shape is the object with each scalar replaced by a salted hash. The names of list elements and
	// empty values stay. It is decoded only when the digests differ.
	Shape json.RawMessage `json:"shape"`
}

// IsZero reports whether the fingerprint is unknown.
func (p Fingerprint) IsZero() bool { return p.Digest == "" }

// Tree returns the decoded shape, or nil.
func (p Fingerprint) Tree() object.Object { return object.Decode(p.Shape) }

// Digest returns a salted digest of a JSON value.
func (l *Ledger) Digest(value any) string { return l.hash(object.Encode(value), 16) }

// DigestBytes returns a salted digest of the parts.
func (l *Ledger) DigestBytes(parts ...[]byte) string {
	var sums []byte
	for _, part := range parts {
		sum := sha256.Sum256(part)
		sums = append(sums, sum[:]...)
	}
	return l.hash(sums, 16)
}

func (l *Ledger) hash(data []byte, size int) string {
	h := sha256.New()
	h.Write([]byte(l.Salt))
	h.Write(data)
	return base64.RawURLEncoding.EncodeToString(h.Sum(nil)[:size])
}

// Fingerprint returns an object's fingerprint. It returns known if that still matches.
func (l *Ledger) Fingerprint(obj object.Object, known Fingerprint) Fingerprint {
	digest := l.Digest(obj)
	if digest == known.Digest {
		return known
	}
	return Fingerprint{Digest: digest, Shape: object.Encode(l.shape(map[string]any(obj)))}
}

const hashMark = "#"

func (l *Ledger) shape(value any) any {
	switch value := value.(type) {
	case map[string]any:
		shaped := make(map[string]any, len(value))
		for key, child := range value {
			shaped[key] = l.shape(child)
		}
		return shaped
	case []any:
		shaped := make([]any, len(value))
		for i, step := range fieldpath.Elements(value) {
			shaped[i] = l.shape(value[i])
			if element, ok := shaped[i].(map[string]any); ok && step != fieldpath.Index(i) {
				element["name"] = object.Object(value[i].(map[string]any))["name"]
			}
		}
		return shaped
	case string:
		if value == "" {
			return value
		}
		return hashMark + l.hash([]byte("\""+value), 6)
	case nil:
		return nil
	}
	return hashMark + l.hash(object.Encode(value), 6)
}

// Restore rebuilds an object from its fingerprint, with the sources' values wherever they are the same.
// Any other value is a hash, which equals nothing in the cluster.
func (l *Ledger) Restore(p Fingerprint, sources ...object.Object) object.Object {
	restored := p.Tree()
	for _, source := range sources {
		l.restore(map[string]any(restored), map[string]any(source))
	}
	return restored
}

func (l *Ledger) restore(shape, live any) any {
	switch shape := shape.(type) {
	case map[string]any:
		liveMap, _ := live.(map[string]any)
		for key, child := range shape {
			shape[key] = l.restore(child, liveMap[key])
		}
	case []any:
		liveList, _ := live.([]any)
		for i, counterpart := range l.pair(shape, liveList) {
			shape[i] = l.restore(shape[i], counterpart)
		}
	case string:
		if strings.HasPrefix(shape, hashMark) && l.shape(live) == any(shape) {
			return live
		}
	}
	return shape
}

// pair also finds the elements of a list without names after someone has inserted or removed others.
func (l *Ledger) pair(shape, live []any) []any {
	paired := fieldpath.Pair(shape, live)
	if fieldpath.IsNamed(shape) && fieldpath.IsNamed(live) {
		return paired
	}
	for i, next := 0, 0; i < len(shape); i++ {
		// A name is hashed only if it did not tell the element from the others at the time.
		same := func(element any) bool {
			return merge.Covers(l.shape(element), shape[i]) || merge.Covers(l.shape([]any{element}), shape[i:i+1])
		}
		if found := slices.IndexFunc(live[next:], same); found >= 0 {
			paired[i], next = live[next+found], next+found+1
		}
	}
	return paired
}
