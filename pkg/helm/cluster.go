package helm

import (
	"context"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Cluster answers what a chart asks.
type Cluster interface {
	Capabilities(ctx context.Context) (Capabilities, error)
	// Lookup returns an object, a list if the query has no name, or nil. The result is not changed.
	Lookup(ctx context.Context, query Query) (object.Object, error)
}

// Query is the arguments of a chart's lookup.
type Query struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name,omitempty"`
}

func (r *render) lookup(apiVersion, kind, namespace, name string) (map[string]any, error) {
	found, err := r.Cluster.Lookup(r.ctx, Query{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name})
	if err != nil {
		return nil, err
	}
	if items, isList := found["items"].([]any); found == nil || isList && len(items) == 0 {
		r.missedIn[r.sites.rootFile()] = true
	}
	if found == nil || !r.generator.reuses(found) {
		return map[string]any{}, nil
	}
	r.found = append(r.found, found)
	// A template can change what it is given.
	return found.Copy(), nil
}
