package merge

import "github.com/carvel-dev/terraform-provider-carvel/pkg/object"

// verdict is what becomes of a value that the live object has and no manifest set.
type verdict int

const (
	drop verdict = iota
	keep
	// keepAndNote also lists the path on the object, as the next update could not tell why it was kept.
	keepAndNote
)

var (
	secretKeys = anyOf(`^Secret:\.data\.`)
	caBundles  = anyOf(`^(\w+WebhookConfiguration|CustomResourceDefinition|APIService)\.\w+\.k8s\.io:.*\.caBundle$`)
	nodeLabels = anyOf(podSpec + `\.nodeSelector\.`)
	inMetadata = anyOf(`\.metadata\.`)
)

func (k *keeper) judge(p place, from lineage) verdict {
	by := p.own.creators()
	switch {
	case k.Guest:
		return keep
	case isBookkeeping(p.key) && (p.key != object.DeleteStrategy || !p.isUnchanged()):
		// An adopted object that is marked to be kept stays so.
		return drop
	case p.grantsAccess() && !k.isAccepted(p, from):
		return drop
	case caBundles.MatchString(p.shape):
		return keep
	case secretKeys.MatchString(p.shape) && k.keepsSecretKey(p):
		return keep
	case from.listed && (p.observed.present || k.Observed == nil || by == self):
		return keepAndNote
	case by == nobody && k.changesVersion() && !inMetadata.MatchString(p.shape):
		// The owners are noted under the names that the fields had in the earlier version.
		return drop
	case by == nobody, by.includes(controllers):
		if p.atomic && k.tracked {
			return keepAndNote
		}
		return keep
	case from.foreign && (from.fresh || p.observed.present):
		// The value from before the edit is not known, and the rest may not be valid without one.
		return keep
	case k.wasAdmitted(p):
		return keepAndNote
	case by.includes(self) && !k.Adopting, isClaim(p.key):
		// The server fills in its defaults again.
		return drop
	case p.isUnchanged() || p.observed.present && p.live.fields() != nil:
		// It was there when the object was adopted or imported, so no plan has named it.
		return keepAndNote
	}
	return drop
}

func (p place) isUnchanged() bool { return p.observed.equals(p.live) }

// isAccepted reports whether a value that grants access was there at the last update, or is admission's.
func (k *keeper) isAccepted(p place, from lineage) bool {
	byAdmission := k.tracked && len(p.own) == 0
	switch {
	case k.Observed == nil:
		return from.listed || len(p.own) == 0
	case byAdmission, containers.MatchString(p.shape):
		// A container's fields are weighed one by one.
		return p.observed.present
	}
	return p.isUnchanged()
}

// wasAdmitted reports whether admission added an entry to an atomic value of the manifest's, perhaps on
// creation only. The provider is its manager, as it is of defaults, but no default is such an entry.
func (k *keeper) wasAdmitted(p place) bool {
	isEntry := p.key == "" && p.live.fields() != nil || nodeLabels.MatchString(p.shape)
	return p.atomic && isEntry && k.Previous != nil && p.own.all() == self && p.isUnchanged()
}

// keepsSecretKey keeps a key whoever added it, as it may exist nowhere else. A replacement makes the
// provider the manager of every key, so its own are those that the last manifest or a failed apply set.
func (k *keeper) keepsSecretKey(p place) bool {
	return !p.own.all().includes(self) || k.Previous != nil && (p.observed.present || k.Observed == nil)
}

func (k *keeper) changesVersion() bool {
	return k.Previous.Has("apiVersion") && k.Previous.APIVersion() != k.Manifest.APIVersion()
}
