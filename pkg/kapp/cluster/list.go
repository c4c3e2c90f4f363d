package cluster

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"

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
	if q.Limit > 0 {
		values.Set("limit", strconv.Itoa(q.Limit))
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

func (c *Conn) list(ctx context.Context, q Query, hasAlternative bool) (List, error) {
	answer, err := c.call(ctx, q.Type.Ref(q.Namespace, ""), request{
		method: http.MethodGet, query: q.values(), accept: q.Detail.accept("List"), optional: q.Optional, hasAlternative: hasAlternative,
	})
	list := List{
		Items:           answer.Maps("items"),
		ResourceVersion: answer.ResourceVersion(),
		Partial:         answer.Text("metadata", "continue") != "",
	}
	for _, item := range list.Items {
		stamp(q.Type, item)
	}
	return list, err
}

// DeleteAll deletes every object of a query.
func (c *Conn) DeleteAll(ctx context.Context, q Query) error {
	_, err := c.call(ctx, q.Type.Ref(q.Namespace, ""), request{method: http.MethodDelete, query: q.values(), accept: plainJSON})
	return err
}
