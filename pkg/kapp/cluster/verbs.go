package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Detail says how much of each object the server should send.
type Detail int

// The levels of detail.
const (
	Whole Detail = iota
	MetadataOnly
)

const plainJSON = "application/json"

func (d Detail) accept(suffix string) string {
	if d == Whole {
		return plainJSON
	}
	return "application/json;as=PartialObjectMetadata" + suffix + ";g=meta.k8s.io;v=v1," + plainJSON
}

// Get returns the object, or nil if it is definitely gone.
func (c *Conn) Get(ctx context.Context, ref object.Ref, detail Detail) (object.Object, error) {
	obj, err := c.call(ctx, ref, request{method: http.MethodGet, accept: detail.accept("")})
	if isAbsent(ref, err) {
		return nil, nil
	}
	return stamp(ref.Type, obj), err
}

// WriteOptions are the ways in which one write differs from another.
type WriteOptions struct {
	// Manager is the name in managedFields, if it is not the provider's own.
	Manager string
	// DryRun has the server answer as it would, and store nothing. It gives up quickly if IsServerFailure.
	DryRun bool
	// Timeout, if set, bounds a dry run's wait for each answer, without the time that it queues or is told to
	// come back later. When it runs out, the error is one that IsServerFailure.
	Timeout time.Duration
	// Answer is how much of the stored object to ask for.
	Answer Detail
	// AllowUnknownFields lets the server drop fields that it does not know, with a warning.
	AllowUnknownFields bool
	// NoWebhookWait returns an error that IsUnanswered to the caller, and does not try again.
	NoWebhookWait bool
}

func (o WriteOptions) query() url.Values {
	query := url.Values{"fieldManager": {cmp.Or(o.Manager, object.FieldManager)}, "fieldValidation": {metav1.FieldValidationStrict}}
	if o.AllowUnknownFields {
		query.Set("fieldValidation", metav1.FieldValidationWarn)
	}
	if o.DryRun {
		query.Set("dryRun", metav1.DryRunAll)
	}
	return query
}

// Create makes the object and returns it as stored.
func (c *Conn) Create(ctx context.Context, t object.Type, obj object.Object, options WriteOptions) (object.Object, error) {
	return c.store(ctx, http.MethodPost, t.Ref(obj.Namespace(), obj.Name()), obj, options)
}

// Update replaces the object and returns it as stored.
func (c *Conn) Update(ctx context.Context, t object.Type, obj object.Object, options WriteOptions) (object.Object, error) {
	return c.store(ctx, http.MethodPut, t.Ref(obj.Namespace(), obj.Name()), obj, options)
}

// MetadataEdit sets labels and annotations, and removes those whose value is nil.
type MetadataEdit struct {
	// UID keeps the edit off a newer object of the same name.
	UID string `json:"uid"`
	// ResourceVersion, if set, makes the edit a conflict if the object has changed since.
	ResourceVersion string         `json:"resourceVersion,omitempty"`
	Labels          map[string]any `json:"labels,omitempty"`
	Annotations     map[string]any `json:"annotations,omitempty"`
}

// EditMetadata applies the edit and returns the object as stored.
func (c *Conn) EditMetadata(ctx context.Context, ref object.Ref, edit MetadataEdit) (object.Object, error) {
	// The rest of the object is as the server stored it, and may hold fields that its CRD has since dropped.
	lenient := WriteOptions{AllowUnknownFields: true}
	obj, err := c.write(ctx, http.MethodPatch, ref, string(types.MergePatchType), map[string]any{"metadata": edit}, lenient)
	if !apierrors.IsForbidden(err) {
		return obj, err
	}
	// A role written for the kapp program need not allow patch.
	for {
		if obj, err = c.call(ctx, ref, request{method: http.MethodGet, accept: plainJSON}); err != nil {
			return nil, err
		}
		if obj.UID() != edit.UID {
			return nil, fmt.Errorf("%s was replaced by another object of its name", ref)
		}
		for field, values := range map[string]map[string]any{"labels": edit.Labels, "annotations": edit.Annotations} {
			for key, value := range values {
				obj.Ensure("metadata", field)[key] = value
				if value == nil {
					delete(obj.Map("metadata", field), key)
				}
			}
		}
		obj.Map("metadata")["resourceVersion"] = cmp.Or(edit.ResourceVersion, obj.ResourceVersion())
		if obj, err = c.Update(ctx, ref.Type, obj, lenient); !IsConflict(err) || edit.ResourceVersion != "" {
			return obj, err
		}
	}
}

// DeleteOptions say which object to delete, and how.
type DeleteOptions struct {
	UID string
	// ResourceVersion, if set, makes the delete a conflict if the object has changed since.
	ResourceVersion string
	// Orphan keeps the object's dependents, which the garbage collector would otherwise delete.
	Orphan bool
}

// Delete deletes an object. It returns the object's metadata if it lingers, and nil if it is gone.
func (c *Conn) Delete(ctx context.Context, ref object.Ref, options DeleteOptions) (object.Object, error) {
	sent := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground), Preconditions: metav1.NewUIDPreconditions(options.UID)}
	if options.ResourceVersion != "" {
		sent.Preconditions.ResourceVersion = &options.ResourceVersion
	}
	if options.Orphan {
		sent.PropagationPolicy = new(metav1.DeletePropagationOrphan)
	}
	body, err := json.Marshal(sent)
	if err != nil {
		return nil, err
	}
	answer, err := c.call(ctx, ref,
		request{method: http.MethodDelete, accept: MetadataOnly.accept(""), contentType: plainJSON, body: body})
	// A finished Pod is answered as terminating although it has gone, and no event follows.
	grace, graceful := answer.Int("metadata", "deletionGracePeriodSeconds")
	nothingHolds := graceful && grace == 0 && len(answer.Finalizers()) == 0
	switch {
	case isAbsent(ref, err), err == nil && !answer.Terminating():
		return nil, nil
	case IsConflict(err), IsNotServed(err), nothingHolds:
		// After a refusal, the name may belong to another object, or the object's CRD may have gone.
		current, getErr := c.Find(ctx, ref, MetadataOnly)
		if getErr != nil || current.UID() != options.UID {
			return nil, getErr
		}
		if current.Terminating() {
			return current, nil
		}
	}
	return stamp(ref.Type, answer), err
}

// Find is Get for a reference from an earlier run, whose API version may no longer be served.
// It returns nil also if the cluster no longer has the kind at all.
func (c *Conn) Find(ctx context.Context, ref object.Ref, detail Detail) (object.Object, error) {
	obj, err := c.Get(ctx, ref, detail)
	if !IsNotServed(err) {
		return obj, err
	}
	current, served, err := c.Relocate(ctx, ref.Type)
	if err != nil || !served {
		return nil, err
	}
	return c.Get(ctx, current.Ref(ref.Namespace, ref.Name), detail)
}

func (c *Conn) write(ctx context.Context, method string, ref object.Ref, contentType string, content map[string]any, options WriteOptions) (object.Object, error) {
	body, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	r := request{method: method, query: options.query(), accept: options.Answer.accept(""), contentType: contentType, body: body}
	if options.NoWebhookWait {
		r.final = IsUnanswered
	}
	if options.DryRun {
		r.optional, r.final, r.timeout = true, isUnresponsive, options.Timeout
	}
	return c.call(ctx, ref, r)
}

// call returns only an answer that fits the request.
func (c *Conn) call(ctx context.Context, ref object.Ref, r request) (_ object.Object, err error) {
	target := ref
	if r.method == http.MethodPost {
		target.Name = ""
	}
	if r.path, err = pathOf(target); err != nil {
		return nil, err
	}
	body, err := c.do(ctx, r)
	if err != nil {
		return nil, err
	}
	answer := object.Decode(body)
	if !answers(r.method, ref, answer) {
		return nil, c.unexpected(r, "something other than what it asked for")
	}
	return answer, nil
}

// stamp gives an object the type that list items and bare metadata come without.
func stamp(t object.Type, obj object.Object) object.Object {
	if obj != nil {
		obj["apiVersion"], obj["kind"] = t.APIVersion(), t.Kind
	}
	return obj
}

// pathOf refuses names such as "../x", which would address something else.
func pathOf(r object.Ref) (string, error) {
	path := "/apis/" + r.APIVersion()
	if r.Group == "" {
		path = "/api/" + r.Version
	}
	for _, segment := range []string{r.Group, r.Version, r.Namespace, r.Resource, r.Name} {
		if problems := rest.IsValidPathSegmentName(segment); len(problems) > 0 {
			return "", fmt.Errorf("%q is not a valid name: it %s", segment, strings.Join(problems, ", "))
		}
	}
	if r.Namespace != "" {
		path += "/namespaces/" + r.Namespace
	}
	path += "/" + r.Resource
	if r.Name != "" {
		path += "/" + r.Name
	}
	return path, nil
}
