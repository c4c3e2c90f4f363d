package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// Catalog is what a cluster served at one moment. It does not change.
type Catalog struct {
	asked     time.Time
	exact     map[schema.GroupVersionKind]object.Type
	preferred map[schema.GroupKind]object.Type
	listable  []object.Type
	failing   map[string]bool
}

// Exact returns the type at the given version.
func (c *Catalog) Exact(gvk schema.GroupVersionKind) (object.Type, bool) {
	t, found := c.exact[gvk]
	return t, found
}

// Preferred returns the kind at the version that the server prefers.
func (c *Catalog) Preferred(kind schema.GroupKind) (object.Type, bool) {
	t, found := c.preferred[kind]
	return t, found
}

// Listable returns each kind that can be listed and deleted, at its preferred version.
func (c *Catalog) Listable() []object.Type { return c.listable }

// Failing returns an error if the group's API is registered but does not answer. Its kinds are then
// missing from the catalog although its objects may exist.
func (c *Catalog) Failing(group string) error {
	if c.failing[group] {
		return fmt.Errorf("the API group %s is registered, but its server does not answer", group)
	}
	return nil
}

type discovery struct {
	mu      parallel.Mutex
	catalog atomic.Pointer[Catalog]
}

// Catalog returns the cached catalog if it was asked for after the given time, and a new one otherwise.
// Callers that wait together share one answer.
func (c *Conn) Catalog(ctx context.Context, after time.Time) (*Catalog, error) {
	cached := func() *Catalog {
		if catalog := c.discovery.catalog.Load(); catalog != nil && catalog.asked.After(after) {
			return catalog
		}
		return nil
	}
	if catalog := cached(); catalog != nil {
		return catalog, nil
	}
	release, err := c.discovery.mu.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	if catalog := cached(); catalog != nil {
		return catalog, nil
	}

	catalog := &Catalog{
		asked: time.Now(), exact: map[schema.GroupVersionKind]object.Type{},
		preferred: map[schema.GroupKind]object.Type{}, failing: map[string]bool{},
	}
	groups, err := parallel.Collect(ctx, []string{"/api", "/apis"}, c.discover)
	if err != nil {
		return nil, fmt.Errorf("asking which kinds the cluster serves: %w", err)
	}
	for _, group := range groups {
		catalog.add(group)
	}
	c.discovery.catalog.Store(catalog)
	return catalog, nil
}

// Relocate finds the version at which a type's kind is served now, if it is served at all.
func (c *Conn) Relocate(ctx context.Context, t object.Type) (_ object.Type, served bool, _ error) {
	catalog, err := c.Catalog(ctx, time.Time{})
	if err != nil {
		return object.Type{}, false, err
	}
	if _, outdated := catalog.Exact(t.GVK()); outdated {
		if catalog, err = c.Catalog(ctx, time.Now()); err != nil {
			return object.Type{}, false, err
		}
	}
	if current, served := catalog.Preferred(t.GroupKind()); served {
		return current, true, nil
	}
	return object.Type{}, false, catalog.Failing(t.Group)
}

func (c *Catalog) add(group discoveryv2.APIGroupDiscovery) {
	for _, version := range group.Versions {
		if version.Freshness == discoveryv2.DiscoveryFreshnessStale {
			c.failing[group.Name] = true
			continue
		}
		for _, resource := range version.Resources {
			if resource.ResponseKind == nil {
				continue
			}
			t := object.Type{
				Group: group.Name, Version: version.Version, Kind: resource.ResponseKind.Kind,
				Resource: resource.Resource, Namespaced: resource.Scope == discoveryv2.ScopeNamespace,
			}
			if _, found := c.exact[t.GVK()]; !found {
				c.exact[t.GVK()] = t
			}
			if _, found := c.preferred[t.GroupKind()]; found {
				continue
			}
			c.preferred[t.GroupKind()] = t
			if slices.Contains(resource.Verbs, "list") && slices.Contains(resource.Verbs, "delete") {
				c.listable = append(c.listable, t)
			}
		}
	}
}

// discover uses aggregated discovery, which Kubernetes has served since 1.27. Its beta has the same shape.
func (c *Conn) discover(ctx context.Context, path string) ([]discoveryv2.APIGroupDiscovery, error) {
	const accept = "application/json;g=apidiscovery.k8s.io;as=APIGroupDiscoveryList;v="
	r := request{method: http.MethodGet, path: path, accept: accept + "v2," + accept + "v2beta1," + plainJSON}
	body, err := c.do(ctx, r)
	if err != nil {
		return nil, err
	}
	var answer struct {
		metav1.TypeMeta
		Items []discoveryv2.APIGroupDiscovery `json:"items"`
	}
	switch err := json.Unmarshal(body, &answer); {
	case err == nil && answer.Kind == "APIGroupDiscoveryList":
		return answer.Items, nil
	case answer.Kind == "APIVersions", answer.Kind == "APIGroupList":
		return nil, fmt.Errorf("%s does not offer aggregated discovery, as Kubernetes 1.27 and later do", c.Server())
	}
	return nil, c.unexpected(r, "something other than a list of APIs")
}
