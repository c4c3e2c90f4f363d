package record

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	ctlapp "carvel.dev/kapp/pkg/kapp/app"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// clusterScope is how kapp lists objects that have no namespace.
const clusterScope = "(cluster)"

// The labels of history entries.
const (
	isChangeLabel   = "kapp.k14s.io/is-app-change"
	changeOfLabel   = "kapp.k14s.io/app-change-app-label"
	changeNameLabel = "kapp.k14s.io/app-change-app"
)

// Cover records where the app's objects are, so that kapp and the provider know where to look.
// With keep set it adds to what is recorded. It reports whether that has changed.
func (r *Record) Cover(refs []object.Ref, keep bool) (changed bool) {
	before := r.Meta.AsString()
	kinds, versions, namespaces := map[schema.GroupKind]bool{}, map[schema.GroupVersion]bool{}, map[string]bool{}
	for _, ref := range refs {
		kinds[ref.GroupKind()], versions[ref.GVK().GroupVersion()], namespaces[cmp.Or(ref.Namespace, clusterScope)] = true, true, true
	}
	if keep {
		if r.Meta.UsedGKs == nil {
			// Such a record, from an old kapp, stands for every kind.
			kinds = nil
		} else {
			addAll(kinds, *r.Meta.UsedGKs)
		}
		addAll(versions, r.Meta.UsedGVs)
		addAll(namespaces, r.Meta.LastChange.Namespaces)
	}
	if kinds != nil {
		used := append([]schema.GroupKind{}, slices.SortedFunc(maps.Keys(kinds),
			func(a, b schema.GroupKind) int { return cmp.Compare(a.Group+a.Kind, b.Group+b.Kind) })...)
		r.Meta.UsedGKs = &used
	}
	r.Meta.UsedGVs = slices.SortedFunc(maps.Keys(versions),
		func(a, b schema.GroupVersion) int { return cmp.Compare(a.Group+a.Version, b.Group+b.Version) })
	r.Meta.LastChange.Namespaces = slices.Sorted(maps.Keys(namespaces))
	return r.Meta.AsString() != before
}

func addAll[T comparable](set map[T]bool, items []T) {
	for _, item := range items {
		set[item] = true
	}
}

// Begin marks a change as under way.
func (r *Record) Begin(description string, withHistory bool) {
	r.Meta.LastChange = ctlapp.ChangeMeta{StartedAt: time.Now().UTC(), Description: description, Namespaces: r.Meta.LastChange.Namespaces}
	r.Meta.LastChangeName = ""
	if withHistory {
		r.Meta.LastChangeName = r.App[:min(len(r.App), 50)] + "-change-" + rand.String(5)
	}
}

// End notes the outcome of the change, and returns its entry for the history, if one is kept.
func (r *Record) End(successful bool) object.Object {
	r.Meta.LastChange.FinishedAt, r.Meta.LastChange.Successful = time.Now().UTC(), &successful
	if r.Meta.LastChangeName == "" {
		return nil
	}
	labels := map[string]any{isChangeLabel: "", changeOfLabel: r.Meta.LabelValue}
	if len(validation.IsValidLabelValue(r.App)) == 0 {
		labels[changeNameLabel] = r.App
	}
	return object.Object{
		"apiVersion": "v1", "kind": "ConfigMap",
		"metadata": map[string]any{"namespace": r.Ref.Namespace, "name": r.Meta.LastChangeName, "labels": labels},
		"data":     map[string]any{"spec": r.Meta.LastChange.AsString()},
	}
}

// HistorySelector selects the entries of the app's history, which are ConfigMaps beside the record.
func (r *Record) HistorySelector() string {
	label := object.Label{Key: changeOfLabel, Value: r.Meta.LabelValue}
	if r.Stored() && !r.stored.Annotations().Has(ctlapp.KappAppChangesUseAppLabelAnnotationKey) {
		label = object.Label{Key: changeNameLabel, Value: r.App}
	}
	return label.Selector() + "," + isChangeLabel
}

// Covers reports whether an object is the record itself, or an entry of its history.
func (r *Record) Covers(obj object.Object) bool {
	labels := obj.Labels()
	return obj.UID() == r.UID || labels[object.KeptFor] == r.Meta.LabelValue ||
		labels.Has(isChangeLabel) && (labels[changeOfLabel] == r.Meta.LabelValue || labels[changeNameLabel] == r.App)
}

// Rebase takes note of the ConfigMap as the cluster now has it, or that it has none. It fails if the
// name has passed to another app.
func (r *Record) Rebase(stored object.Object) error {
	if other, err := Parse(stored); stored != nil && (err != nil || other.Label() != r.Label()) {
		return fmt.Errorf("someone else made %s, the app's record, during this run", r.Ref)
	}
	r.stored, r.UID = stored, stored.UID()
	return nil
}

// ConfigMap returns what to store.
func (r *Record) ConfigMap() object.Object {
	obj := r.stored.Copy()
	if !r.Stored() {
		obj = object.Object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"namespace": r.Ref.Namespace, "name": r.Ref.Name}}
		obj.Ensure("metadata", "annotations")[ctlapp.KappAppChangesUseAppLabelAnnotationKey] = ""
		if r.Ref.Name != r.App {
			obj.Annotations()[ctlapp.KappIsConfigmapMigratedAnnotationKey] = ""
		}
	}
	labels := obj.Ensure("metadata", "labels")
	labels[object.IsAppLabel] = ""
	for key, value := range r.labels {
		labels[key] = value
	}

	var late []string
	for _, kind := range r.Late {
		late = append(late, kind.String())
	}
	values := map[string]string{ownerKey: r.Owner, sealKey: r.SealKey, lateKey: strings.Join(late, " "), pendingKey: "", patchesKey: r.patchesText()}
	values[patchedFieldsKey] = strings.Join(r.PatchedFields, " ")
	if r.Pending {
		values[pendingKey] = "true"
	}
	annotations := obj.Ensure("metadata", "annotations")
	for key, value := range values {
		if annotations[key] = value; value == "" {
			delete(annotations, key)
		}
	}
	obj.Ensure("data")["spec"] = r.Meta.AsString()
	return obj
}

// AddLabels adds labels to the record when it is next stored.
func (r *Record) AddLabels(labels map[string]string) {
	if r.labels == nil {
		r.labels = map[string]string{}
	}
	maps.Copy(r.labels, labels)
}

// UpToDate reports whether a deploy that changes no object can leave the record as it is.
func (r *Record) UpToDate() bool {
	for key, value := range r.labels {
		if r.stored.Labels()[key] != value {
			return false
		}
	}
	return r.Stored() && !r.Unfinished()
}
