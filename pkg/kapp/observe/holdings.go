package observe

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/singleflight"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// Holder observes what the deletions of one change set would take with them. It is safe for concurrent use.
type Holder struct {
	*Cluster
	// IsOwn tells the owners beyond which no others are looked for.
	IsOwn func(uid string) bool
	// claims lets deletions that are made together share one list for each namespace.
	claims singleflight.Group
}

// Holdings observes what deleting an object would take with it, or wait for.
func (c *Holder) Holdings(ctx context.Context, ref object.Ref) (held plan.Holdings, err error) {
	switch ref.GroupKind() {
	case object.CRD:
		held, err = c.instances(ctx, ref)
	case object.Namespace:
		held, err = c.contents(ctx, ref.Name)
	case object.PersistentVolume:
		return c.boundClaim(ctx, ref)
	case object.StatefulSet:
		// Its controller makes and owns claims as it goes.
		return c.claimsIn(ctx, ref.Namespace)
	default:
		shared, err, _ := c.claims.Do(ref.Namespace, func() (any, error) { return c.claimsIn(ctx, ref.Namespace) })
		return shared.(plan.Holdings), err
	}
	if err == nil && held.Unknown == "" {
		held.Owners, err = c.ancestors(ctx, held.Objects, c.IsOwn)
	}
	return held, err
}

// claimsIn returns the claims in a namespace, or in all.
func (c *Holder) claimsIn(ctx context.Context, namespace string) (held plan.Holdings, _ error) {
	results, err := c.Conn.Search(ctx, cluster.Query{Type: object.Claims, Namespace: namespace, Detail: cluster.MetadataOnly}, nil)
	if err != nil || len(results) == 0 {
		return held, err
	}
	held.Objects, held.ClaimsHidden = results[0].List.Items, results[0].Forbidden
	held.Owners, err = c.ancestors(ctx, held.Objects, c.IsOwn)
	return held, err
}

func (c *Cluster) boundClaim(ctx context.Context, ref object.Ref) (plan.Holdings, error) {
	volume, err := c.Conn.Get(ctx, ref, cluster.Whole)
	bound := volume.Map("spec", "claimRef")
	if err != nil || bound.Text("uid") == "" {
		return plan.Holdings{}, err
	}
	claim, err := c.Conn.Get(ctx, object.Claims.Ref(bound.Text("namespace"), bound.Text("name")), cluster.MetadataOnly)
	if err != nil || claim.UID() != bound.Text("uid") {
		return plan.Holdings{}, err
	}
	return plan.Holdings{Objects: []object.Object{claim}}, nil
}

func (c *Cluster) instances(ctx context.Context, crd object.Ref) (plan.Holdings, error) {
	t, unknown, err := c.typeDefinedBy(ctx, crd)
	if t.Resource == "" {
		return plan.Holdings{Unknown: unknown}, err
	}
	q := cluster.Query{Type: t, Detail: cluster.MetadataOnly, Optional: true}
	results, err := c.Conn.Search(ctx, q, nil)
	// Only a dead conversion webhook is a lasting failure. Any other must not decide that the CRD stays.
	unconvertible := cluster.Says(err, "conversion webhook")
	if cluster.IsBroken(err) && !unconvertible {
		q.Optional = false
		results, err = c.Conn.Search(ctx, q, nil)
	}
	switch {
	case unconvertible || len(results) > 0 && results[0].Forbidden:
		return plan.Holdings{Unknown: "its objects cannot be listed"}, nil
	case len(results) > 0:
		return plan.Holdings{Objects: results[0].List.Items}, nil
	}
	return plan.Holdings{}, err
}

// typeDefinedBy returns no type if the CRD serves none, with a reason if it may hold objects all the same.
func (c *Cluster) typeDefinedBy(ctx context.Context, ref object.Ref) (_ object.Type, unknown string, _ error) {
	catalog, err := c.Conn.Catalog(ctx, time.Time{})
	if err != nil {
		return object.Type{}, "", err
	}
	for _, t := range catalog.Listable() {
		if t.CRDName() == ref.Name {
			return t, "", nil
		}
	}
	crd, err := c.Conn.Get(ctx, ref, cluster.Whole)
	if err != nil || crd.Condition("Established").Text("status") != "True" {
		return object.Type{}, "", err
	}
	if served := object.DefinedBy(crd); len(served) > 0 {
		return served[0], "", nil
	}
	return object.Type{}, "it serves no version, so its objects cannot be listed", nil
}

// contents lists all that is in a namespace.
func (c *Cluster) contents(ctx context.Context, namespace string) (held plan.Holdings, _ error) {
	// A kind that was added during this run counts as much as any.
	catalog, err := c.Conn.Catalog(ctx, time.Now())
	if err != nil {
		return held, err
	}
	types := slices.DeleteFunc(catalog.Sweepable(), func(t object.Type) bool { return !t.Namespaced })
	results, err := parallel.Collect(ctx, types, func(ctx context.Context, t object.Type) ([]cluster.Result, error) {
		q := cluster.Query{Type: t, Namespace: namespace, Detail: cluster.MetadataOnly, Optional: !object.BuiltIn(t.GroupKind())}
		if t.GroupKind() == object.Secret {
			// Their keys tell a certificate from a password.
			q.Detail = cluster.Whole
		}
		list, err := c.Conn.List(ctx, q)
		if cluster.IsNotServed(err) {
			return nil, nil
		}
		if apierrors.IsForbidden(err) || q.Optional && cluster.IsBroken(err) {
			return []cluster.Result{{Query: q, Forbidden: true}}, nil
		}
		return []cluster.Result{{Query: q, List: list}}, err
	})
	for _, result := range results {
		if result.Forbidden {
			held.Unknown = "its " + result.Query.Type.Resource + " cannot be listed"
		}
		held.Objects = append(held.Objects, result.List.Items...)
	}
	return held, err
}

// ancestors follows owner references, a generation at a time.
func (c *Cluster) ancestors(ctx context.Context, objects []object.Object, isOwn func(uid string) bool) (map[string]object.Object, error) {
	type ancestor struct {
		namespace        string
		reference, found object.Object
		readable         bool
	}
	owners, asked := map[string]object.Object{}, map[string]bool{}
	for _, obj := range objects {
		owners[obj.UID()], asked[obj.UID()] = obj, true
	}
	for len(objects) > 0 {
		var generation []*ancestor
		for _, child := range objects {
			for _, reference := range child.Owners() {
				if uid := reference.Text("uid"); !asked[uid] && !isOwn(uid) {
					generation, asked[uid] = append(generation, &ancestor{namespace: child.Namespace(), reference: reference}), true
				}
			}
		}
		err := parallel.Each(ctx, generation, func(ctx context.Context, a *ancestor) (err error) {
			a.found, a.readable, err = c.owner(ctx, a.namespace, a.reference)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("reading an object's owner: %w", err)
		}
		objects = nil
		for _, a := range generation {
			if a.readable {
				owners[a.reference.Text("uid")], objects = a.found, append(objects, a.found)
			}
		}
	}
	return owners, nil
}

func (c *Cluster) owner(ctx context.Context, namespace string, reference object.Object) (_ object.Object, readable bool, _ error) {
	kind := schema.FromAPIVersionAndKind(reference.Text("apiVersion"), reference.Text("kind")).GroupKind()
	catalog, err := c.catalogWith(ctx, func(c *cluster.Catalog) bool { _, served := c.Preferred(kind); return served })
	if err != nil {
		return nil, false, err
	}
	t, served := catalog.Preferred(kind)
	if !served || t.Namespaced && namespace == "" {
		return nil, false, nil
	}
	owner, err := c.Conn.Find(ctx, t.Ref(namespace, reference.Text("name")), cluster.MetadataOnly)
	if apierrors.IsForbidden(err) {
		return nil, false, nil
	}
	if owner.UID() != reference.Text("uid") {
		owner = nil
	}
	return owner, true, err
}
