package cluster

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// UnexpectedAnswerError means that something other than an API server answered, such as a proxy or its login page.
// It says nothing about the cluster. The answer is not quoted, as it may echo the request.
type UnexpectedAnswerError struct {
	Server  string
	Request string
	// Answer describes what came back.
	Answer string
}

func (e *UnexpectedAnswerError) Error() string {
	return fmt.Sprintf("%s did not answer as a Kubernetes API server does: %s was answered with %s", e.Server, e.Request, e.Answer)
}

func (c *Conn) unexpected(r request, answer string) error {
	return &UnexpectedAnswerError{Server: c.Server(), Request: r.method + " " + r.path, Answer: answer}
}

// reasonGateway marks a failure that a proxy reported in the API server's place.
const reasonGateway metav1.StatusReason = "Gateway"

// responseError returns nil if the status line and the headers are those of a success.
func (c *Conn) responseError(r request, resp *http.Response) error {
	switch {
	case resp.StatusCode >= http.StatusBadRequest:
		return c.statusError(r, resp)
	case resp.StatusCode >= http.StatusMultipleChoices:
		return c.unexpected(r, "a redirect, which is never followed")
	case hasContentType(resp, "text/html"):
		return c.unexpected(r, "a web page")
	case r.text && hasContentType(resp, plainJSON):
		return c.unexpected(r, "JSON in place of text")
	}
	return nil
}

func hasContentType(resp *http.Response, mediaType string) bool {
	return strings.HasPrefix(resp.Header.Get("Content-Type"), mediaType)
}

// statusError reads a failed response.
func (c *Conn) statusError(r request, resp *http.Response) error {
	var status metav1.Status
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	if json.Unmarshal(body, &status) != nil || status.Kind != "Status" {
		status = metav1.Status{
			Status:  metav1.StatusFailure,
			Message: fmt.Sprintf("%s %s was answered with %s", r.method, r.path, resp.Status),
		}
		switch code := resp.StatusCode; {
		case resp.Header.Get("Audit-Id") != "":
			// An API server sends a few failures as bare text, but with this header.
		case code == http.StatusNotFound && hasContentType(resp, "text/plain"):
			// A proxy may have dropped the header, and discovery tells whether the type is really not served.
		case code >= http.StatusInternalServerError, code == http.StatusTooManyRequests,
			code == http.StatusUnauthorized, code == http.StatusRequestEntityTooLarge:
			status.Reason = reasonGateway
		default:
			return c.unexpected(r, resp.Status)
		}
	}
	status.Code = int32(resp.StatusCode)
	if seconds, err := strconv.ParseInt(resp.Header.Get("Retry-After"), 10, 32); err == nil {
		if status.Details == nil {
			status.Details = &metav1.StatusDetails{}
		}
		status.Details.RetryAfterSeconds = int32(seconds)
	}
	if resp.StatusCode == http.StatusUnauthorized {
		status.Message = "the cluster refused the credentials, which may have expired (Unauthorized)"
	}
	return &apierrors.StatusError{ErrStatus: status}
}

// answers reports whether an API server could have sent the body for a request that succeeded.
// A reference without a name stands for a collection.
func answers(method string, ref object.Ref, body object.Object) bool {
	switch {
	case method == http.MethodDelete && body.Kind() == "Status":
		return body.Text("status") == metav1.StatusSuccess
	case method == http.MethodPost && object.BuiltIn(ref.GroupKind()) && body.UID() == "":
		// An echo of the request has the right kind and name.
		return false
	case method != http.MethodPost && ref.Name == "":
		return isList(ref.Type, body)
	}
	return isObject(ref, body)
}

// isObject reports whether the body is the object or its metadata. An empty name or namespace matches any.
func isObject(ref object.Ref, body object.Object) bool {
	rightKind := body.GVK() == ref.GVK() || body.Kind() == "PartialObjectMetadata"
	rightName := body.Name() != "" && (ref.Name == "" || body.Name() == ref.Name)
	rightNamespace := ref.Namespace == "" || body.Namespace() == ref.Namespace
	return rightKind && rightName && rightNamespace
}

func isList(t object.Type, body object.Object) bool {
	items, isArray := body["items"].([]any)
	if !isArray && body["items"] != nil || len(body.Maps("items")) < len(items) {
		return false
	}
	// A CRD may give its list any kind.
	customKind := !object.BuiltIn(t.GroupKind()) && body.Kind() != "" && body.Has("items")
	return body.Kind() == "PartialObjectMetadataList" || body.APIVersion() == t.APIVersion() && (body.Kind() == t.Kind+"List" || customKind)
}

// isAbsent reports whether the API server said that this very object does not exist.
// Some aggregated APIs qualify the name that they give.
func isAbsent(ref object.Ref, err error) bool {
	return IsNotFound(err) && strings.HasSuffix(statusOf(err).Details.Name, ref.Name)
}
