package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/version"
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
