package cluster

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// Result is the answer to one query of a search.
type Result struct {
	Query Query
	List  List
	// Forbidden means that the list is empty only because the user may not see it.
	Forbidden bool
}

// Search runs a query for a type that may have moved to another version, or be listable only in some
// namespaces. It returns no result for a kind that the cluster no longer has.
func (c *Conn) Search(ctx context.Context, q Query, fallbackNamespaces []string) ([]Result, error) {
	list, err := c.List(ctx, q)
	if IsNotServed(err) {
		var served bool
		if q.Type, served, err = c.Relocate(ctx, q.Type); err != nil || !served {
			return nil, err
		}
		list, err = c.List(ctx, q)
	}
	switch {
	case apierrors.IsForbidden(err):
		return c.retryIn(ctx, q, fallbackNamespaces)
	case err != nil:
		return nil, err
	}
	return []Result{{Query: q, List: list}}, nil
}

func (c *Conn) retryIn(ctx context.Context, q Query, namespaces []string) ([]Result, error) {
	if !q.Type.Namespaced || q.Namespace != "" || len(namespaces) == 0 {
		return []Result{{Query: q, Forbidden: true}}, nil
	}
	return parallel.Collect(ctx, namespaces, func(ctx context.Context, namespace string) ([]Result, error) {
		narrower := q
		narrower.Namespace = namespace
		return c.Search(ctx, narrower, nil)
	})
}

// IsBroken reports whether the server answered that an API does not work, as opposed to not answering.
func IsBroken(err error) bool {
	status := statusOf(err)
	answered := status.Code != 0 && status.Reason != reasonGateway
	return answered && !apierrors.IsUnauthorized(err) &&
		!errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded)
}

// Sweepable returns the types whose objects can belong to an app. Like kapp it leaves out events, and
// Cilium's identities, which copy pod labels and outlive the pods.
func (c *Catalog) Sweepable() []object.Type {
	return slices.DeleteFunc(slices.Clone(c.listable), func(t object.Type) bool {
		return t.Kind == "Event" && (t.Group == "" || t.Group == "events.k8s.io") ||
			t.Kind == "CiliumIdentity" && t.Group == "cilium.io"
	})
}
