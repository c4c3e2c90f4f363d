package cluster

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func errorOf[T any](_ T, err error) error { return err }

// everyRequest returns the outcome of each kind of request.
func everyRequest(ctx context.Context, conn *Conn) map[string]error {
	web, pods := object.Decode([]byte(pod("web", ""))), Query{Type: object.Pods, Optional: true}
	return map[string]error{
		"get":        errorOf(conn.Get(ctx, podRef, Whole)),
		"find":       errorOf(conn.Find(ctx, podRef, MetadataOnly)),
		"create":     errorOf(conn.Create(ctx, object.Pods, web, WriteOptions{})),
		"dry run":    errorOf(conn.Create(ctx, object.Pods, web, WriteOptions{DryRun: true})),
		"update":     errorOf(conn.Update(ctx, object.Pods, web, WriteOptions{})),
		"edit":       errorOf(conn.EditMetadata(ctx, podRef, MetadataEdit{UID: "web"})),
		"delete":     errorOf(conn.Delete(ctx, podRef, DeleteOptions{UID: "web"})),
		"delete all": conn.DeleteAll(ctx, pods),
		"search":     errorOf(conn.Search(ctx, pods, nil)),
		"sweep":      errorOf(conn.Sweep(ctx, object.Label{Key: "app", Value: "a"}, nil)),
		"catalog":    errorOf(conn.Catalog(ctx, time.Time{})),
		"until gone": conn.Until(ctx, Follow{Ref: podRef}, web, func(e Event) (bool, error) { return e.Deleted, nil }),
		"until none": errorOf(conn.UntilNone(ctx, pods, List{Items: []object.Object{web}}, func(object.Object) bool { return true })),
	}
}

func TestNoAnswerOfAnotherServerReadsAsSuccessOrAbsence(t *testing.T) {
	const page = "<html>Sign in, hunter2</html>"
	for name, answer := range map[string]struct {
		code int
		body string
	}{
		"an empty object":          {http.StatusOK, "{}"},
		"null":                     {http.StatusOK, "null"},
		"an array":                 {http.StatusOK, "[]"},
		"no content":               {http.StatusNoContent, ""},
		"a health check":           {http.StatusOK, `{"status": "Success"}`},
		"items of no kind":         {http.StatusOK, `{"items": []}`},
		"a list of another kind":   {http.StatusOK, `{"apiVersion": "v1", "kind": "NodeList", "items": []}`},
		"a list of other things":   {http.StatusOK, podList("1", "")},
		"an object of other name":  {http.StatusOK, pod("other", "")},
		"an object of other kind":  {http.StatusOK, `{"apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": "ns", "name": "web", "uid": "web"}}`},
		"an event with no object":  {http.StatusOK, `{"type": "DELETED", "object": {}}`},
		"a failure sent as 200":    {http.StatusOK, `{"kind": "Status", "status": "Failure"}`},
		"a login page":             {http.StatusOK, page},
		"a page that is forbidden": {http.StatusForbidden, page},
		"a page that is not found": {http.StatusNotFound, page},
		"a page about a conflict":  {http.StatusConflict, page},
	} {
		t.Run(name, func(t *testing.T) {
			conn, _ := serve(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(answer.code)
				fmt.Fprint(w, answer.body)
			})
			for verb, err := range everyRequest(bounded(t), conn) {
				require.ErrorAs(t, err, new(*UnexpectedAnswerError), verb)
				assert.False(t, IsBroken(err) || IsNotServed(err) || apierrors.IsForbidden(err), verb)
				assert.NotContains(t, err.Error(), "hunter2", verb)
			}
		})
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	elsewhere, visits := serve(t, func(int, http.ResponseWriter, *http.Request) {})
	for _, code := range []int{http.StatusMovedPermanently, http.StatusFound, http.StatusTemporaryRedirect} {
		conn, _ := serve(t, func(_ int, w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere.Server(), code) })
		for verb, err := range everyRequest(bounded(t), conn) {
			assert.ErrorContains(t, err, "a redirect", verb)
		}
	}
	assert.Zero(t, visits.Load())
}

func TestAnEchoIsNotACreate(t *testing.T) {
	conn, _ := serve(t, func(_ int, w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	web := object.Decode([]byte(pod("web", "")))
	delete(web.Map("metadata"), "uid")
	_, err := conn.Create(bounded(t), object.Pods, web, WriteOptions{})
	assert.ErrorAs(t, err, new(*UnexpectedAnswerError))
}

func TestOnlyTheAbsenceOfTheObjectItselfCounts(t *testing.T) {
	for name, absent := range map[string]bool{"web": true, "ns/web": true, "other": false} {
		conn, _ := serve(t, func(_ int, w http.ResponseWriter, _ *http.Request) { refuse(w, notFound(name)) })
		assert.Equal(t, absent, errorOf(conn.Get(bounded(t), podRef, Whole)) == nil, name)
		assert.Equal(t, absent, errorOf(conn.Delete(bounded(t), podRef, DeleteOptions{UID: "web"})) == nil, name)
	}
}

func TestACRDMayGiveItsListAnyKind(t *testing.T) {
	widgets := object.Type{Group: "example.com", Version: "v1", Kind: "Widget", Resource: "widgets"}
	assert.True(t, isList(widgets, object.Decode([]byte(`{"apiVersion": "example.com/v1", "kind": "Crate", "items": []}`))))
	assert.False(t, isList(widgets, object.Decode([]byte(`{"apiVersion": "example.com/v1", "kind": "Widget"}`))))
}

func TestOnlyTheAPIServerCanSayThatAnAPIIsBroken(t *testing.T) {
	for auditID, broken := range map[string]bool{"1": true, "": false} {
		conn, _ := serve(t, func(n int, w http.ResponseWriter, _ *http.Request) {
			if n > optionalRetries+2 {
				fmt.Fprint(w, podList(pod("web", ""), ""))
				return
			}
			w.Header().Set("Audit-Id", auditID)
			http.Error(w, "service unavailable", http.StatusServiceUnavailable)
		})
		list, err := conn.List(bounded(t), Query{Type: object.Pods, Optional: true})
		assert.Equal(t, broken, IsBroken(err))
		assert.Equal(t, broken, len(list.Items) == 0)
	}
}
