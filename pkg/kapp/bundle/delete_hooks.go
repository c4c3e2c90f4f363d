package bundle

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// A destroy has no configuration, so a release's delete hooks are deployed with it, inside a Secret.
const deleteHooksKey = "hooks.json"

// addDeleteHooks adds that Secret for each release that has such hooks.
func (b *Bundle) addDeleteHooks(hooks []*Item) error {
	byRelease := map[Origin][]object.Object{}
	for _, item := range hooks {
		byRelease[item.Origin] = append(byRelease[item.Origin], item.Manifest)
	}
	for _, item := range hooks {
		manifests, pending := byRelease[item.Origin]
		if !pending {
			continue
		}
		delete(byRelease, item.Origin)
		text, err := json.Marshal(manifests)
		if err != nil {
			return err
		}
		secret := object.Object{
			"apiVersion": "v1", "kind": object.Secret.Kind, "stringData": map[string]any{deleteHooksKey: string(text)},
			"metadata": map[string]any{
				"name": item.Origin.Release + ".delete-hooks", "namespace": cmp.Or(item.Origin.Namespace, b.Namespace),
				"annotations": map[string]any{object.DeleteHooks: ""},
			},
		}
		b.Items = append(b.Items, &Item{ID: secret.ID(), Manifest: secret, Place: item.Place, Origin: item.Origin})
	}
	return nil
}

// DeleteHooks returns the hooks that such a Secret holds.
func DeleteHooks(secret object.Object) ([]*Item, error) {
	var manifests []any
	text, err := base64.StdEncoding.DecodeString(secret.Text("data", deleteHooksKey))
	if err != nil || kubejson.Unmarshal(text, &manifests) != nil {
		return nil, fmt.Errorf("%s does not hold delete hooks as they were stored", secret.ID())
	}
	var items []*Item
	for _, manifest := range (object.Object{"items": manifests}).Maps("items") {
		items = append(items, &Item{ID: manifest.ID(), Manifest: manifest, Hook: readHook(manifest)})
	}
	return items, nil
}
