package cluster

import (
	"context"
	"net/http"

	"k8s.io/apimachinery/pkg/types"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// TryEditMetadata returns what EditMetadata would, and stores nothing.
func (c *Conn) TryEditMetadata(ctx context.Context, ref object.Ref, edit MetadataEdit) (object.Object, error) {
	options := WriteOptions{DryRun: true, AllowUnknownFields: true}
	return c.write(ctx, http.MethodPatch, ref, string(types.MergePatchType), map[string]any{"metadata": edit}, options)
}
