// Package record is the format of an app's name, record and history: the ConfigMaps that the kapp program keeps.
// It sends no request.
package record

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	ctlapp "carvel.dev/kapp/pkg/kapp/app"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// The provider's annotations on a record. The kapp program keeps them.
const (
	// ownerKey holds a token of the Terraform resource that made the app.
	ownerKey = "terraform.carvel.dev/owner"
	// pendingKey is there until the first deploy succeeds.
	pendingKey = "terraform.carvel.dev/create-pending"
	// sealKey holds the key to a write-only app's fingerprints in state.
	sealKey = "terraform.carvel.dev/state-key"
	// lateKey lists the kinds that a deploy had to wait for.
	lateKey = "terraform.carvel.dev/late-kinds"
)

// Record is an app's ConfigMap.
type Record struct {
	// App is the app's name, which the ConfigMap's may have a suffix to.
	App     string
	Ref     object.Ref
	UID     string
	Meta    ctlapp.Meta
	Owner   string
	Pending bool
	SealKey string
	// Late are the kinds that a controller installed while a deploy waited for them.
	Late []schema.GroupKind
	// Patches are the objects that the app may have patched.
	Patches []object.Ref
	// PatchedFields holds a FieldDigest for each field that it may have patched in them.
	PatchedFields []string

	// labels are added to those that the ConfigMap has.
	labels map[string]string
	stored object.Object
}

var lastLabel atomic.Int64

// NewLabel returns a label in kapp's form, the time in nanoseconds, that no other app of this process
// has. On a coarse clock kapp can give two apps the same one, and they then prune each other.
func NewLabel() object.Label {
	for {
		last := lastLabel.Load()
		if next := max(time.Now().UnixNano(), last+1); lastLabel.CompareAndSwap(last, next) {
			return object.Label{Key: object.AppLabel, Value: strconv.FormatInt(next, 10)}
		}
	}
}

// New returns a record that is not stored yet. If nameTaken is set it gets kapp's longer name, which
// leaves the app's own name to an ordinary ConfigMap.
func New(namespace, app string, label object.Label, nameTaken bool) *Record {
	name := app
	if nameTaken {
		name += ctlapp.AppSuffix
	}
	return &Record{
		App: app, Ref: object.ConfigMaps.Ref(namespace, name),
		Meta: ctlapp.Meta{LabelKey: label.Key, LabelValue: label.Value, UsedGKs: &[]schema.GroupKind{}},
	}
}

// Names returns the names that the app's record may have, in kapp's order of preference.
func Names(app string) []string {
	app = strings.TrimSuffix(app, ctlapp.AppSuffix)
	return []string{app + ctlapp.AppSuffix, app}
}

// Parse reads a ConfigMap that is labelled as a record.
func Parse(stored object.Object) (*Record, error) {
	meta, err := ctlapp.NewAppMetaFromData(map[string]string{"spec": stored.Text("data", "spec")})
	// An empty label would select objects that are not the app's.
	if err != nil || meta.LabelKey == "" || meta.LabelValue == "" {
		return nil, fmt.Errorf("%s is marked as an app's record, but its data.spec does not give the app's label", stored.ID())
	}
	annotations := stored.Annotations()
	r := &Record{
		App: strings.TrimSuffix(stored.Name(), ctlapp.AppSuffix), Ref: object.ConfigMaps.Ref(stored.Namespace(), stored.Name()),
		UID: stored.UID(), Meta: meta, stored: stored, Patches: readPatches(annotations), PatchedFields: strings.Fields(annotations.Text(patchedFieldsKey)),
		Owner: annotations.Text(ownerKey), Pending: annotations.Has(pendingKey), SealKey: annotations.Text(sealKey),
	}
	for kind := range strings.FieldsSeq(annotations.Text(lateKey)) {
		r.Late = append(r.Late, schema.ParseGroupKind(kind))
	}
	return r, nil
}

// Label returns the label of the app's objects.
func (r *Record) Label() object.Label {
	return object.Label{Key: r.Meta.LabelKey, Value: r.Meta.LabelValue}
}

// Clone returns a record that can be changed without changing this one.
func (r *Record) Clone() *Record {
	clone := *r
	clone.labels, clone.Late = maps.Clone(r.labels), slices.Clone(r.Late)
	return &clone
}

// Relabel gives the app another label.
func (r *Record) Relabel(label object.Label) {
	r.Meta.LabelKey, r.Meta.LabelValue = label.Key, label.Value
}

// Name returns the name of the app, in the record's namespace.
func (r *Record) Name() App { return App{Namespace: r.Ref.Namespace, Name: r.App} }

// Created returns when the ConfigMap was made, in a form that sorts.
func (r *Record) Created() string { return r.stored.Created() }

// Stored reports whether the record is in the cluster.
func (r *Record) Stored() bool { return r.stored != nil }

// Unfinished reports whether the last change failed or never ended.
func (r *Record) Unfinished() bool {
	last := r.Meta.LastChange
	return r.Pending || !last.StartedAt.IsZero() && (last.Successful == nil || !*last.Successful)
}

// Namespaces returns the namespaces of the last change.
func (r *Record) Namespaces() []string {
	return slices.DeleteFunc(slices.Clone(r.Meta.LastChange.Namespaces), func(name string) bool { return name == clusterScope })
}

// Moved returns an unstored record of the same app under another name.
func (r *Record) Moved(namespace, app string, nameTaken bool) *Record {
	moved := r.Clone()
	fresh := New(namespace, app, r.Label(), nameTaken)
	moved.App, moved.Ref, moved.UID, moved.stored, moved.labels = app, fresh.Ref, "", nil, map[string]string{}
	for key := range r.stored.Labels() {
		moved.labels[key] = r.stored.Labels().Text(key)
	}
	moved.AddLabels(r.labels)
	return moved
}
