package cluster

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Query selects from a collection.
type Query struct {
	Type object.Type
	// Namespace is empty for the whole cluster.
	Namespace string
	Labels    string
	Fields    string
	Detail    Detail
	// Limit cuts the list short, if it is set.
	Limit int
	// Optional gives up on an API that the server says is failing.
	Optional bool
}

func (q Query) values() url.Values {
	values := url.Values{}
	if q.Labels != "" {
		values.Set("labelSelector", q.Labels)
	}
	if q.Fields != "" {
		values.Set("fieldSelector", q.Fields)
	}
	return values
}

// List is what a Query selected.
type List struct {
	Items           []object.Object
	ResourceVersion string
	// Partial means that Limit left some out.
	Partial bool
}

// List runs a query.
//
// A server fills its cache of a custom kind when it is first asked for it, and tells lists to come back in a
// second, unless they are short and select nothing. Most such kinds have few objects, so that form is tried first.
func (c *Conn) List(ctx context.Context, q Query) (List, error) {
	selector, err := labels.Parse(q.Labels)
	if err != nil {
		return List{}, err
	}
	list, err := c.list(ctx, q, q.Fields == "")
	if !cacheFilling(err) {
		return list, err
	}
	short := q
	short.Labels, short.Limit = "", 100
	if list, err = c.list(ctx, short, false); list.Partial {
		return c.list(ctx, q, false)
	}
	list.Items = slices.DeleteFunc(list.Items, func(item object.Object) bool {
		return !selector.Matches(labels.Set(item.Resource().Labels()))
	})
	return list, err
}

// pageSize lets most lists take one round trip. Pages shrink if they prove too large.
const pageSize = 2000

// list reads page after page. With hasAlternative it does not wait for the server's cache to fill.
func (c *Conn) list(ctx context.Context, q Query, hasAlternative bool) (List, error) {
	var list List
	var token string
	var backoff Backoff
	size := cmp.Or(q.Limit, pageSize)
	shrinks := func(err error) bool { return size > 1 && mayBeTooLarge(err) }
	r := request{
		method: http.MethodGet, query: q.values(), accept: q.Detail.accept("List"), optional: q.Optional,
		final: func(err error) bool { return shrinks(err) || hasAlternative && cacheFilling(err) },
	}
	for {
		r.query.Set("limit", strconv.Itoa(size))
		r.query.Set("continue", token)
		page, err := c.call(ctx, q.Type.Ref(q.Namespace, ""), r)
		switch {
		case shrinks(err):
			size = max(size/4, 1)
			continue
		case token != "" && statusOf(err).Code == http.StatusGone:
			// The server offers to go on in a newer snapshot, which misses no object that was there throughout.
			if token = statusOf(err).Continue; token == "" {
				list = List{}
			}
			if backoff.Wait(ctx, 0) != nil {
				return List{}, gaveUp(ctx, err)
			}
			continue
		case err != nil:
			return List{}, err
		}
		for _, item := range page.Maps("items") {
			list.Items = append(list.Items, stamp(q.Type, item))
		}
		// A watch from the first page's version misses no change to a later page.
		list.ResourceVersion = cmp.Or(list.ResourceVersion, page.ResourceVersion())
		token = page.Text("metadata", "continue")
		list.Partial = token != ""
		if !list.Partial || q.Limit > 0 && len(list.Items) >= q.Limit {
			return list, nil
		}
		size = min(2*size, cmp.Or(q.Limit, pageSize))
	}
}

// mayBeTooLarge reports whether a failure is one that etcd, a server or a proxy gives for too large an answer.
func mayBeTooLarge(err error) bool {
	if _, toldToWait := apierrors.SuggestsClientDelay(err); toldToWait {
		return false
	}
	code := statusOf(err).Code
	return code == http.StatusRequestEntityTooLarge || code == http.StatusBadGateway || errors.Is(err, errCutShort) ||
		apierrors.IsTimeout(err) || IsServerFailure(err) && Says(err, "larger than max", "too large")
}

// DeleteAll deletes every object of a query.
func (c *Conn) DeleteAll(ctx context.Context, q Query) error {
	_, err := c.call(ctx, q.Type.Ref(q.Namespace, ""), request{method: http.MethodDelete, query: q.values(), accept: plainJSON})
	return err
}
