package render

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/helm"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Memory is what state holds of an app's charts, as JSON in the ledger. Every released form must stay readable.
type Memory struct {
	Releases []Deployed `json:"releases,omitempty"`
	// FromHelm is set from a move of a helm_release until the first deploy.
	FromHelm ReleaseID `json:"fromHelm,omitzero"`
	// TookOver is set from then on.
	TookOver bool `json:"tookOver,omitempty"`
	// Vault is where the app's vault is, if it has one.
	Vault object.Ref `json:"vault,omitzero"`
	// Capabilities, and Lookups sealed with the vault's key, are what the cluster has answered.
	Capabilities helm.Capabilities `json:"capabilities,omitzero"`
	Lookups      []byte            `json:"lookups,omitempty"`
	// Absent says that the cluster has none of the app's objects, so that the next deploy is an install.
	Absent bool `json:"absent,omitempty"`
	// Outdated says that an answer has changed since the last deploy.
	Outdated bool `json:"outdated,omitempty"`
	// RenewAt is when the first certificate is due, and RenewBy the time of the refresh that found it so.
	RenewAt time.Time `json:"renewAt,omitzero"`
	RenewBy time.Time `json:"renewBy,omitzero"`
}

// lookup is what the cluster says to one query.
type lookup struct {
	Query helm.Query `json:"query"`
	// Settled leaves out what the deploy itself changed. A chart that asks for its own objects would
	// otherwise render differently in the very next plan.
	Settled object.Object `json:"settled"`
	// Current is for an upgrade.
	Current object.Object `json:"current"`
}

// Deployed is a release as it was last deployed.
type Deployed struct {
	ReleaseID
	// DefaultName says that its block gave no name.
	DefaultName bool `json:"defaultName,omitempty"`
	Revision    int  `json:"revision"`
	// Settings and Output are digests of what went into the render and of what came out. They are
	// empty for a release that Helm deployed.
	Settings string `json:"settings,omitempty"`
	Output   string `json:"output,omitempty"`
	// Capabilities are settled, as a lookup is.
	Capabilities helm.Capabilities `json:"capabilities,omitzero"`
}

// ReleaseID tells an app's releases apart.
type ReleaseID struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Chart     string `json:"chart"`
}

// Remembered returns a ledger's memory, which is empty if the ledger is nil or has none.
func Remembered(l *ledger.Ledger) (m Memory, _ error) {
	if l == nil || l.Charts == nil {
		return m, nil
	}
	if err := json.Unmarshal(l.Charts, &m); err != nil {
		return m, fmt.Errorf("the resource's private state is damaged: %w", err)
	}
	return m, nil
}

// Encode returns nil for an app that never had a chart.
func (m Memory) Encode() json.RawMessage {
	if len(m.Releases) == 0 && m.Vault.Name == "" && m.FromHelm.Name == "" {
		return nil
	}
	data, _ := json.Marshal(m) // It holds JSON types only.
	return data
}
