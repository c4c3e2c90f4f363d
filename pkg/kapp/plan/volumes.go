package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// HoldsData reports whether deleting an object of the kind can delete what is on a disk.
func HoldsData(kind schema.GroupKind) bool {
	return kind == object.PersistentVolumeClaim || kind == object.PersistentVolume
}

// IsStateful reports whether destroying an app with an object of the kind can lose data. A StatefulSet's claims
// go with it, or stay and lose the passwords to what they hold.
func IsStateful(kind schema.GroupKind) bool { return HoldsData(kind) || kind == object.StatefulSet }

// opensData reports whether an object is a Secret of a replaced app whose data stays. A chart that reuses
// a password through lookup has it nowhere else.
func (cs *ChangeSet) opensData(live object.Object) bool {
	return cs.Replacing && !cs.ForceDestroy && live.GroupKind() == object.Secret && live.Deployed() && cs.stateful
}

// needsConsent says why data, or its password, is left in place, or returns "". A destroy deletes the volumes and claims that it lists.
func (cs *ChangeSet) needsConsent(live object.Object) string {
	switch {
	case cs.opensData(live):
		return "it may hold the password to data that stays"
	case !HoldsData(live.GroupKind()) || cs.ForceDestroy:
		return ""
	case cs.Replacing:
		return "the app is being replaced, and it holds data"
	case cs.Bundle == nil && (cs.listed(live) || cs.Options.DeleteGenerated && !live.Deployed()):
		return ""
	}
	return "it holds data. Delete it with kubectl once that is no longer needed"
}

// boundClaim keeps a volume whose claim stays, as Kubernetes would hold its deletion for as long.
func (cs *ChangeSet) boundClaim(held Holdings) string {
	for _, claim := range held.Objects {
		if !cs.isDoomed(claim) && !claim.Terminating() && !claim.OwnedOnlyBy(cs.doomed) {
			return "it is bound to " + cs.Key(claim.ID()) + ", which stays"
		}
	}
	return ""
}

// isEphemeral reports whether a claim is one that lives and dies with a pod.
func isEphemeral(claim object.Object) bool {
	return slices.ContainsFunc(claim.Owners(), func(owner object.Object) bool { return owner.Text("kind") == object.Pod.Kind })
}

// DependentClaims returns the claims that the garbage collector could delete along with a change's object.
func DependentClaims(c Change, held Holdings) []object.Object {
	var reaches func(obj object.Object, trail []string) bool
	reaches = func(obj object.Object, trail []string) bool {
		return slices.ContainsFunc(obj.Owners(), func(reference object.Object) bool {
			uid := reference.Text("uid")
			return uid == c.Live.UID() || !slices.Contains(trail, uid) && reaches(held.Owners[uid], append(trail, uid))
		})
	}
	return slices.DeleteFunc(slices.Clone(held.Objects), func(claim object.Object) bool { return isEphemeral(claim) || !reaches(claim, nil) })
}

const retentionPolicy = "persistentVolumeClaimRetentionPolicy"

// Retaining returns a StatefulSet changed so that its claims outlive it, or nil if it needs no such change
// before it is deleted.
func (cs *ChangeSet) Retaining(c Change) object.Object {
	if c.Ref.GroupKind() != object.StatefulSet || !cs.Guarded(c) || c.Live.Text("spec", retentionPolicy, "whenDeleted") != "Delete" {
		return nil
	}
	retaining := c.Live.Copy()
	retaining.Map("spec", retentionPolicy)["whenDeleted"] = "Retain"
	return retaining
}
