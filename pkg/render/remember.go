package render

import (
	"cmp"
	"crypto/rand"
	"reflect"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// remember returns what state is to hold after the deploy, and the vault if that has to be written.
func (c *charts) remember(current masks) (m Memory, secret object.Object) {
	m.TookOver = c.Memory.TookOver || c.Memory.FromHelm.Name != ""
	v := c.vault
	v.Releases, v.Masks = slices.Clone(v.Releases), v.Masks.with(current)
	var lookups []lookup
	writeOnly := false
	for _, r := range c.releases {
		switch values := (madeUp{r.ReleaseID, r.chart.Digest, r.output.Generated, r.pins, r.substitutes}); {
		case r.kept >= 0:
			v.Releases[r.kept] = values
		case len(values.Values) > 0 || len(values.Pins) > 0:
			v.Releases = append(v.Releases, values)
		}
		lookups, writeOnly = r.questions.addTo(lookups), writeOnly || r.request.Values.WriteOnly != ""
	}
	if v.Key != "" || len(v.Releases) > 0 || len(lookups) > 0 || writeOnly {
		m.Vault, v.Key = c.Vault, cmp.Or(v.Key, rand.Text())
	}
	if v.Key != "" && (v.at != c.Vault || !reflect.DeepEqual(v, c.vault)) {
		secret = v.secret(c.Vault)
	}
	if len(lookups) > 0 {
		m.Lookups = ledger.Encrypt(v.Key, lookups)
	}

	if len(c.releases) > 0 {
		m.Capabilities = c.Memory.Capabilities
	}
	if c.current != nil && c.current.capabilities.KubeVersion != "" {
		m.Capabilities = c.current.capabilities
	}
	for _, r := range c.releases {
		m.Releases = append(m.Releases, Deployed{r.ReleaseID, r.defaultName, r.request.Revision, r.settingsDigest(v), r.outputDigest(v), r.questions.capabilities})
		if due := r.output.RenewAt; !due.IsZero() && (m.RenewAt.IsZero() || due.Before(m.RenewAt)) {
			m.RenewAt = due
		}
	}
	return m, secret
}
