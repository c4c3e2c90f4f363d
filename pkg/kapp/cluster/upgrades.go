package cluster

import (
	"context"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// schemaLag bounds how long an API server goes on using a CRD's old schema. Nothing tells when it has switched.
const schemaLag = 5 * time.Second

// upgrades holds, by name, when this process last updated each CRD.
type upgrades struct{ times sync.Map }

func (u *upgrades) note(crd string) { u.times.Store(crd, time.Now()) }

// recent reports whether the server may still judge objects of the type by an old schema.
func (u *upgrades) recent(t object.Type) bool {
	at, upgraded := u.times.Load(t.CRDName())
	return upgraded && time.Since(at.(time.Time)) < schemaLag
}

// store sends a whole object. Just after an upgrade of its CRD it neither takes a refusal for final nor
// lets the server drop a field.
func (c *Conn) store(ctx context.Context, method string, ref object.Ref, obj object.Object, options WriteOptions) (object.Object, error) {
	strict := options
	strict.AllowUnknownFields = false
	for backoff := (Backoff{}); c.upgrades.recent(ref.Type); {
		stored, err := c.write(ctx, method, ref, plainJSON, obj, strict)
		if refusedBySchema := (IsUnknownField(err) || apierrors.IsInvalid(err)) && !IsDenied(err); !refusedBySchema {
			return stored, err
		}
		if err := backoff.Wait(ctx, 0); err != nil {
			return nil, err
		}
	}
	if ref.GroupKind() == object.CRD && method == http.MethodPut && !options.DryRun {
		defer c.upgrades.note(ref.Name)
	}
	return c.write(ctx, method, ref, plainJSON, obj, options)
}
