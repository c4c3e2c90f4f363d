package plan

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Snapshot is all that a decision needs to know of the cluster. It does not change.
type Snapshot struct {
	Cluster ledger.Cluster
	// Record is nil if the cluster has none, or the app is named by a label. It may be under an earlier name.
	Record *record.Record
	// Occupant is a record that already has the name which Record is to be moved to.
	Occupant *record.Record
	// NameTaken says that an ordinary ConfigMap has the app's name.
	NameTaken bool
	// Catalog is set for a deploy.
	Catalog Catalog
	// Labelled holds the objects that carry the app's label, and those in state that carry its former one.
	Labelled Objects
	// Addressed holds what was read by its address, as the lists lacked it or had it in another version.
	Addressed Objects
	// Patched holds the objects that the record, state or the manifests have a patch for.
	Patched map[object.ID]Patched
	// Vouched is from the records of the apps that patch this one's objects.
	Vouched Vouched
	// CRDs holds the definitions of the custom kinds about which there is a question.
	CRDs map[schema.GroupKind]object.Object
	// Apps holds the records of all apps, if an object is another's or this app is being taken over. AllApps says that none was hidden.
	Apps    []*record.Record
	AllApps bool
}

// Catalog says which types a cluster serves.
type Catalog interface {
	Exact(schema.GroupVersionKind) (object.Type, bool)
	Preferred(schema.GroupKind) (object.Type, bool)
}

// Live is an object in the cluster, with its address.
type Live struct {
	Ref object.Ref
	object.Object
}

// Objects holds live objects by their IDs.
type Objects map[object.ID]Live

// Add files an object of a type.
func (o Objects) Add(t object.Type, obj object.Object) {
	ref := t.Ref(obj.Namespace(), obj.Name())
	o[ref.ID()] = Live{Ref: ref, Object: obj}
}

// Sorted returns the objects in a stable order.
func (o Objects) Sorted() []Live {
	ids := slices.SortedFunc(maps.Keys(o), func(a, b object.ID) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Group, b.Group))
	})
	ordered := make([]Live, len(ids))
	for i, id := range ids {
		ordered[i] = o[id]
	}
	return ordered
}

// At returns the object at an address, or nil. Fingerprints compare only within one API version.
func (s *Snapshot) At(ref object.Ref) object.Object {
	if live, read := s.Addressed[ref.ID()]; read {
		return live.Object
	}
	if live := s.Labelled[ref.ID()]; live.Ref.Version == ref.Version {
		return live.Object
	}
	return nil
}
