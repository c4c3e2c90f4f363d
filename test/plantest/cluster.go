// Package plantest is a cluster made of values, for tests of pkg/kapp/plan. It gives a Snapshot as observe would,
// and carries out a ChangeSet as apply would, one write at a time. Nothing in it waits, and no controller runs.
package plantest

import (
	"errors"
	"maps"
	"strconv"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/stored"
)

// Namespace is where apps and objects are unless they say otherwise.
const Namespace = "ns"

// ErrInjected is what a write fails with once FailAfter's count has run out.
var ErrInjected = errors.New("injected failure")

// Cluster holds objects, which are replaced and never changed in place.
type Cluster struct {
	ID ledger.Cluster
	// Admission, if set, edits each object before it is stored.
	Admission func(object.Object)

	t       require.TestingT
	objects plan.Objects
	// serial numbers UIDs, labels and creation times.
	serial int
	// writesLeft is negative unless a failure is to come.
	writesLeft int
}

// NewCluster returns an empty cluster.
func NewCluster(t require.TestingT) *Cluster {
	return &Cluster{ID: ledger.Cluster{Server: "https://cluster.test", UID: "one"}, t: t, objects: plan.Objects{}, writesLeft: -1}
}

// Clone returns a cluster that can be changed without changing this one.
func (c *Cluster) Clone() *Cluster {
	clone := *c
	clone.objects = maps.Clone(c.objects)
	return &clone
}

// Parse reads one manifest.
func Parse(t require.TestingT, manifest string) object.Object {
	var obj map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(manifest), &obj))
	return obj
}

// Exact serves Kubernetes' own kinds in v1, and those of the CRDs in the cluster.
func (c *Cluster) Exact(gvk schema.GroupVersionKind) (object.Type, bool) {
	t := TypeOf(gvk)
	if object.BuiltIn(gvk.GroupKind()) {
		return t, gvk.Version == "v1"
	}
	for _, defined := range object.DefinedBy(c.objects[object.CRDs.Ref("", t.CRDName()).ID()].Object) {
		if defined.GVK() == gvk {
			return defined, true
		}
	}
	return object.Type{}, false
}

// Preferred serves a kind in v1.
func (c *Cluster) Preferred(kind schema.GroupKind) (object.Type, bool) {
	return c.Exact(kind.WithVersion("v1"))
}

// TypeOf guesses a kind's resource, and takes a custom kind to be namespaced.
func TypeOf(gvk schema.GroupVersionKind) object.Type {
	plural, _ := meta.UnsafeGuessKindToResource(gvk)
	return object.Type{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind, Resource: plural.Resource, Namespaced: !object.BuiltInClusterScoped(gvk.GroupKind())}
}

// All returns the objects in a stable order.
func (c *Cluster) All() []plan.Live { return c.objects.Sorted() }

// Get returns an object by a key such as "ConfigMap/name" or "ConfigMap/elsewhere/name", or nil.
func (c *Cluster) Get(key string) object.Object {
	for id, live := range c.objects {
		if id.Key(Namespace) == key {
			return live.Object
		}
	}
	return nil
}

// Create stores a manifest under a field manager's name.
func (c *Cluster) Create(manager, manifest string) object.Object {
	obj := Parse(c.t, manifest)
	if obj.Namespace() == "" && TypeOf(obj.GVK()).Namespaced {
		obj.Map("metadata")["namespace"] = Namespace
	}
	return c.Put(manager, obj)
}

// Edit changes an object under a field manager's name.
func (c *Cluster) Edit(manager, key string, change func(object.Object)) object.Object {
	edited := c.Get(key).Copy()
	require.NotEmpty(c.t, edited, "there is no %s", key)
	change(edited)
	return c.Put(manager, edited)
}

// Put creates or updates an object, with defaults and managedFields as the server would give them.
func (c *Cluster) Put(manager string, obj object.Object) object.Object {
	live := c.objects[obj.ID()].Object
	obj = obj.Copy()
	obj.FoldStringData()
	if c.Admission != nil {
		c.Admission(obj)
	}
	obj = stored.Write(c.t, live, obj, manager)
	metadata := obj.Map("metadata")
	metadata["uid"], metadata["creationTimestamp"] = live.UID(), live.Get("metadata", "creationTimestamp")
	if live == nil {
		metadata["uid"] = "uid-" + c.next()
		metadata["creationTimestamp"] = time.Unix(int64(c.serial), 0).UTC().Format(time.RFC3339)
	}
	c.objects.Add(TypeOf(obj.GVK()), obj)
	return obj
}

// Delete deletes an object at once, and what a Namespace or a CRD holds with it.
func (c *Cluster) Delete(obj object.Object) {
	delete(c.objects, obj.ID())
	for _, held := range c.contents(obj) {
		delete(c.objects, held.ID())
	}
}

func (c *Cluster) contents(container object.Object) (held []object.Object) {
	kind := container.GroupKind()
	if kind != object.Namespace && kind != object.CRD {
		return nil
	}
	for _, live := range c.All() {
		if kind == object.Namespace && live.Ref.Namespace == container.Name() || kind == object.CRD && live.Ref.CRDName() == container.Name() {
			held = append(held, live.Object)
		}
	}
	return held
}

// Holdings returns what deleting an object would take with it, or wait for.
func (c *Cluster) Holdings(obj object.Object) plan.Holdings {
	held := plan.Holdings{Objects: c.contents(obj), Owners: map[string]object.Object{}}
	kind := obj.GroupKind()
	for _, live := range c.All() {
		held.Owners[live.UID()] = live.Object
		beside := kind != object.Namespace && kind != object.CRD && live.Namespace() == obj.Namespace()
		bound := live.Name() == obj.Text("spec", "claimRef", "name")
		if live.GroupKind() == object.PersistentVolumeClaim && (beside || bound) {
			held.Objects = append(held.Objects, live.Object)
		}
	}
	return held
}

// FailAfter lets apps make this many more writes, after which each fails. A negative count ends the failure.
func (c *Cluster) FailAfter(writes int) { c.writesLeft = writes }

// Failing reports whether the next write would fail.
func (c *Cluster) Failing() bool { return c.writesLeft == 0 }

// admit counts one write of an app's.
func (c *Cluster) admit() error {
	if c.Failing() {
		return ErrInjected
	}
	c.writesLeft--
	return nil
}

func (c *Cluster) next() string {
	c.serial++
	return strconv.Itoa(c.serial)
}
