package render

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/helm"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

const (
	vaultType = "terraform.carvel.dev/generated"
	vaultKey  = "vault.json"
)

// vault is what must never reach state. It is stored in a Secret beside the app's record.
type vault struct {
	// Key seals the lookups in state, and keys the digests there.
	Key      string   `json:"key"`
	Releases []madeUp `json:"releases,omitempty"`
	// Masks are of every deploy, as the objects may be from any that failed half way.
	Masks masks `json:"masks,omitempty"`

	// at is where it was read from.
	at object.Ref
}

// madeUp outlives its release, whose volumes may still need the old passwords.
type madeUp struct {
	ReleaseID
	// Digest is that of the chart which last used the values.
	Digest      []byte           `json:"digest"`
	Values      helm.Generated   `json:"values"`
	Pins        pins             `json:"pins,omitempty"`
	Substitutes helm.Substitutes `json:"substitutes,omitempty"`
}

// find returns the index of a release's values, or -1. They follow it to another namespace, but never pass to another chart.
func (v vault) find(id, formerly ReleaseID) int {
	index := func(id ReleaseID) int {
		return slices.IndexFunc(v.Releases, func(m madeUp) bool { return m.ReleaseID == id })
	}
	if i := index(id); i >= 0 || formerly.Chart != id.Chart {
		return i
	}
	return index(formerly)
}

// VaultOf returns the address of the vault that belongs beside an app's record.
func VaultOf(namespace, app string) object.Ref {
	return object.Secrets.Ref(namespace, app+".generated.terraform.carvel.dev")
}

// openVault looks where the vault belongs, and then where it was before the app was renamed. A vault of
// the new name may be from a rename that failed half way, or left by another app.
func openVault(ctx context.Context, cluster helm.Cluster, home, former object.Ref, label object.Label) (vault, error) {
	if former.Name == "" || former == home {
		v, _, err := readVault(ctx, cluster, home)
		return v, err
	}
	v, owner, err := readVault(ctx, cluster, home)
	if err != nil || v.Key != "" && owner == label.Value {
		return v, err
	}
	v, _, err = readVault(ctx, cluster, former)
	return v, err
}

// readVault returns the zero value if there is none, and else the value of its app's label too.
func readVault(ctx context.Context, cluster helm.Cluster, at object.Ref) (v vault, owner string, _ error) {
	secret, err := cluster.Lookup(ctx, helm.Query{APIVersion: "v1", Kind: "Secret", Namespace: at.Namespace, Name: at.Name})
	if err != nil || secret == nil {
		return v, "", err
	}
	data, err := base64.StdEncoding.DecodeString(secret.Text("data", vaultKey))
	if err != nil || json.Unmarshal(data, &v) != nil || v.Key == "" {
		return v, "", fmt.Errorf("%s does not hold what the provider wrote there: restore it, or delete it to have the values read from the app's objects", at)
	}
	v.at = at
	return v, secret.Labels().Text(object.KeptFor), nil
}

func (v vault) secret(at object.Ref) object.Object {
	data, _ := json.Marshal(v) // It holds JSON types only.
	return object.Object{
		"apiVersion": "v1", "kind": "Secret", "type": vaultType,
		"metadata": map[string]any{"namespace": at.Namespace, "name": at.Name},
		"data":     map[string]any{vaultKey: base64.StdEncoding.EncodeToString(data)},
	}
}

// lookups returns none if they were sealed with another key.
func (v vault) lookups(m Memory) (lookups []lookup) {
	if m.Lookups == nil || !ledger.Decrypt(v.Key, m.Lookups, &lookups) {
		return nil
	}
	return lookups
}

func (v vault) digest(value any) string { return (&ledger.Ledger{Salt: v.Key}).Digest(value) }
