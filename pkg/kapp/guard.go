package kapp

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// holdsOthers says why deleting an object would take with it what is not the app's to delete, or returns "".
// What cannot be checked counts as a reason.
func (r *removal) holdsOthers(ctx context.Context, st *step) (string, error) {
	switch st.ref.GroupKind() {
	case object.CRD:
		return r.crdInUse(ctx, st.ref)
	case object.Namespace:
		return r.namespaceInUse(ctx, st.ref.Name)
	}
	return "", nil
}

// stayingClaim names the claim that a PersistentVolume is bound to, if that outlives the removal.
// Kubernetes would hold the volume's deletion for as long as the claim is there.
func (r *removal) stayingClaim(ctx context.Context, ref object.Ref) (string, error) {
	volume, err := r.conn.Get(ctx, ref, cluster.Whole)
	bound := volume.Map("spec", "claimRef")
	if err != nil || bound.Text("uid") == "" || r.doomed[bound.Text("uid")] {
		return "", err
	}
	claim, err := r.conn.Get(ctx, object.Claims.Ref(bound.Text("namespace"), bound.Text("name")), cluster.MetadataOnly)
	if err != nil || claim.UID() != bound.Text("uid") || claim.Terminating() || claim.OwnedOnlyBy(r.doomed) {
		return "", err
	}
	return r.key(claim.ID()), nil
}

func (r *removal) crdInUse(ctx context.Context, ref object.Ref) (string, error) {
	t, reason, err := r.typeDefinedBy(ctx, ref)
	if t.Resource == "" {
		return reason, err
	}
	q := cluster.Query{Type: t, Detail: cluster.MetadataOnly, Optional: true}
	results, err := r.conn.Search(ctx, q, nil)
	// Only a dead conversion webhook is a lasting failure. Any other must not decide that the CRD stays.
	unconvertible := cluster.Says(err, "conversion webhook")
	if q.Optional = false; cluster.IsBroken(err) && !unconvertible {
		results, err = r.conn.Search(ctx, q, nil)
	}
	if unconvertible || len(results) > 0 && results[0].Forbidden {
		return "its objects cannot be listed", nil
	}
	if err != nil {
		return "", err
	}
	return r.foreign(ctx, results, func(ref object.Ref) bool { return ref.GroupKind() == t.GroupKind() }, func(object.Object) bool { return true })
}

// typeDefinedBy returns no type if the CRD serves none, with a reason if it may hold objects all the same.
func (r *removal) typeDefinedBy(ctx context.Context, ref object.Ref) (_ object.Type, reason string, _ error) {
	catalog, err := r.conn.Catalog(ctx, time.Time{})
	if err != nil {
		return object.Type{}, "", err
	}
	for _, t := range catalog.Listable() {
		if t.Resource+"."+t.Group == ref.Name {
			return t, "", nil
		}
	}
	crd, err := r.conn.Get(ctx, ref, cluster.Whole)
	if err != nil || crd.Condition("Established").Text("status") != "True" {
		return object.Type{}, "", err
	}
	if served := object.DefinedBy(crd); len(served) > 0 {
		return served[0], "", nil
	}
	return object.Type{}, "it serves no version, so its objects cannot be listed", nil
}

func (r *removal) namespaceInUse(ctx context.Context, name string) (string, error) {
	results, err := r.contents(ctx, name)
	if err != nil {
		return "", err
	}
	for _, result := range results {
		if kind := result.Query.Type.GroupKind(); result.Forbidden && (object.IsWorkload(kind) || kind == object.PersistentVolumeClaim || kind == object.ConfigMap) {
			return "this user may not list its " + result.Query.Type.Resource, nil
		}
	}
	return r.foreign(ctx, results, func(ref object.Ref) bool { return ref.Namespace == name }, func(obj object.Object) bool {
		labels := obj.Labels()
		return object.IsWorkload(obj.GroupKind()) || obj.GroupKind() == object.PersistentVolumeClaim ||
			labels.Has(object.IsAppLabel) && obj.UID() != r.recordUID ||
			labels.Has(object.OrphanedLabel) || obj.Deployed() && !r.label.On(labels) ||
			labels.Text("owner") == "helm" || obj.Annotations().Has("meta.helm.sh/release-name")
	})
}

// contents lists all that is in a namespace. Types that cannot be listed come back as Forbidden.
func (s *session) contents(ctx context.Context, namespace string) ([]cluster.Result, error) {
	catalog, err := s.conn.Catalog(ctx, time.Time{})
	if err != nil {
		return nil, err
	}
	types := slices.DeleteFunc(catalog.Sweepable(), func(t object.Type) bool { return !t.Namespaced })
	return parallel.Collect(ctx, types, func(ctx context.Context, t object.Type) ([]cluster.Result, error) {
		q := cluster.Query{Type: t, Namespace: namespace, Detail: cluster.MetadataOnly, Optional: !object.BuiltIn(t.GroupKind())}
		list, err := s.conn.List(ctx, q)
		if apierrors.IsForbidden(err) || q.Optional && cluster.IsBroken(err) {
			return []cluster.Result{{Query: q, Forbidden: true}}, nil
		}
		return []cluster.Result{{Query: q, List: list}}, err
	})
}

// foreign names what a container holds that must survive: the app's objects that stay, and those
// that matter and are not the app's.
func (r *removal) foreign(ctx context.Context, results []cluster.Result, holds func(object.Ref) bool, matters func(object.Object) bool) (string, error) {
	var names []string
	for _, st := range r.staying {
		if holds(st.ref) {
			names = append(names, st.key)
		}
	}
	tracer := &ancestry{removal: r, known: map[string]object.Object{}, verdicts: map[string]bool{}}
	for _, result := range results {
		for _, obj := range result.List.Items {
			tracer.known[obj.UID()] = obj
		}
	}
	const enough = 5
	for _, result := range results {
		for _, obj := range result.List.Items {
			if len(names) > enough || !matters(obj) || r.doomed[obj.UID()] || obj.Terminating() && obj.GroupKind() != object.PersistentVolumeClaim {
				continue
			}
			descends, err := tracer.descends(ctx, obj)
			if err != nil {
				return "", err
			}
			if key := r.key(obj.ID()); (!descends || obj.GroupKind() == object.PersistentVolumeClaim) && !slices.Contains(names, key) {
				names = append(names, key)
			}
		}
	}
	if len(names) == 0 {
		return "", nil
	}
	if len(names) > enough {
		names = append(names[:enough], "more")
	}
	return "it holds " + strings.Join(names, ", "), nil
}

// ancestry follows owner references.
type ancestry struct {
	*removal
	known    map[string]object.Object
	verdicts map[string]bool
}

// descends reports whether all of an object's owners are the app's, or descend from its objects.
// An owner that is gone counts, as the garbage collector is about to delete the object anyway.
func (a *ancestry) descends(ctx context.Context, obj object.Object) (bool, error) {
	if verdict, seen := a.verdicts[obj.UID()]; seen {
		return verdict, nil
	}
	a.verdicts[obj.UID()] = false // Ends a cycle.
	for _, reference := range obj.Owners() {
		if a.own[reference.Text("uid")] {
			continue
		}
		owner, readable, err := a.owner(ctx, obj, reference)
		if err != nil || !readable {
			return false, err
		}
		if owner == nil {
			continue
		}
		if descends, err := a.descends(ctx, owner); err != nil || !descends {
			return false, err
		}
	}
	a.verdicts[obj.UID()] = len(obj.Owners()) > 0
	return a.verdicts[obj.UID()], nil
}

func (a *ancestry) owner(ctx context.Context, child, reference object.Object) (_ object.Object, readable bool, _ error) {
	uid := reference.Text("uid")
	if owner, seen := a.known[uid]; seen {
		return owner, true, nil
	}
	kind := schema.FromAPIVersionAndKind(reference.Text("apiVersion"), reference.Text("kind")).GroupKind()
	catalog, err := a.catalogWith(ctx, func(c *cluster.Catalog) bool { _, served := c.Preferred(kind); return served })
	if err != nil {
		return nil, false, err
	}
	t, served := catalog.Preferred(kind)
	if !served || t.Namespaced && child.Namespace() == "" {
		return nil, false, nil
	}
	owner, err := a.conn.Find(ctx, t.Ref(child.Namespace(), reference.Text("name")), cluster.MetadataOnly)
	switch {
	case apierrors.IsForbidden(err):
		return nil, false, nil
	case err != nil:
		return nil, false, fmt.Errorf("reading the owner of %s: %w", child.ID(), err)
	case owner.UID() != uid:
		owner = nil
	}
	a.known[uid] = owner
	return owner, true, nil
}
