package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/version"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Version returns that of Kubernetes, such as v1.34.3-eks-1.
func (c *Conn) Version(ctx context.Context) (string, error) {
	body, err := c.do(ctx, request{method: http.MethodGet, path: "/version", accept: plainJSON})
	if err != nil {
		return "", fmt.Errorf("asking for the cluster's version: %w", err)
	}
	var info version.Info
	if json.Unmarshal(body, &info) != nil || info.GitVersion == "" {
		return "", fmt.Errorf("%s does not give a version of Kubernetes", c.Server())
	}
	return info.GitVersion, nil
}

// Versions returns each kind at every version that is served, in no order.
func (c *Catalog) Versions() []object.Type { return slices.Collect(maps.Values(c.exact)) }
