package preview

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/mask"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// values returns the entry for show_values. It edits the view.
func values(view object.Object, secrets mask.Fields, entry, before *ledger.Entry) string {
	if before != nil && before.Values != "" {
		for _, path := range entry.IgnoredPaths() {
			path.CopyFrom(view, object.Decode([]byte(before.Values)))
		}
	}
	for _, secret := range secrets.In(view) {
		secret.Replace(fmt.Sprintf("(sensitive, r%d)", max(1, entry.SecretRevisions[secret.Path.String()])))
	}
	if view.Annotations().Has(object.Nonce) {
		view.Annotations()[object.Nonce] = fmt.Sprintf("(r%d)", entry.Revision)
	}
	if entry.Reclaimed != "" {
		view["(no longer ignored)"] = entry.Reclaimed
	}
	abridge(view)
	return encode(view)
}

// Diffing a long string or a huge subtree takes Terraform minutes and gigabytes, and nobody reads it.
const (
	maxLines       = 50
	maxStringBytes = 8 << 10
	maxValues      = 10_000
)

func abridge(view object.Object) {
	for key, value := range view {
		view[key], _ = abridged(value)
	}
}

// abridged returns the value with digests for its large parts, and how many values are left in it.
func abridged(value any) (_ any, size int) {
	add := func(child any) any {
		child, n := abridged(child)
		size += n
		return child
	}
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			value[key] = add(child)
		}
	case []any:
		for i, child := range value {
			value[i] = add(child)
		}
	case string:
		if len(value) > maxStringBytes || strings.Count(value, "\n") > maxLines {
			return ledger.PublicDigest(value), 1
		}
	}
	if size > maxValues {
		return ledger.PublicDigest(value), 1
	}
	return value, size + 1
}

func encode(obj object.Object) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(obj); err != nil {
		panic(err) // Views hold JSON types only.
	}
	return strings.TrimSuffix(out.String(), "\n")
}
