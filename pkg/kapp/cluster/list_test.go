package cluster

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// page is a request for some of a collection of pods, which are named by their index.
type page struct{ request, from, size int }

// servePods lets fault answer in the server's place.
func servePods(t *testing.T, total int, fault func(page, http.ResponseWriter) bool) *Conn {
	conn, _ := serve(t, func(n int, w http.ResponseWriter, r *http.Request) {
		from, _ := strconv.Atoi(r.URL.Query().Get("continue"))
		limit, _ := strconv.Atoi(r.URL.Query().Get("limit"))
		size, token := min(limit, total-from), ""
		if fault(page{n, from, size}, w) {
			return
		}
		var items []string
		for i := range size {
			items = append(items, pod(strconv.Itoa(from+i), ""))
		}
		if from+size < total {
			token = strconv.Itoa(from + size)
		}
		fmt.Fprint(w, podList(strings.Join(items, ","), token))
	})
	return conn
}

func TestALargeListHasEachObjectOnce(t *testing.T) {
	const total = 2*pageSize + 1
	above := func(size int, fail func(http.ResponseWriter)) func(page, http.ResponseWriter) bool {
		return func(p page, w http.ResponseWriter) bool {
			if p.size > size {
				fail(w)
			}
			return p.size > size
		}
	}
	expire := func(token string) func(page, http.ResponseWriter) bool {
		return func(p page, w http.ResponseWriter) bool {
			if p.request == 2 {
				refuse(w, metav1.Status{Code: http.StatusGone, Reason: metav1.StatusReasonExpired, ListMeta: metav1.ListMeta{Continue: token}})
			}
			return p.request == 2
		}
	}
	for name, fault := range map[string]func(page, http.ResponseWriter) bool{
		"a token expires and is replaced": expire(strconv.Itoa(pageSize)),
		"a token expires for good":        expire(""),
		"etcd refuses a large page": above(300, func(w http.ResponseWriter) {
			refuse(w, metav1.Status{Code: http.StatusInternalServerError, Message: "trying to send message larger than max"})
		}),
		"a proxy refuses a large page": above(300, func(w http.ResponseWriter) { w.WriteHeader(http.StatusBadGateway) }),
		"a proxy cuts a large page short": above(300, func(w http.ResponseWriter) {
			w.Header().Set("Content-Length", "1000")
			fmt.Fprint(w, "{")
		}),
	} {
		t.Run(name, func(t *testing.T) {
			list, err := servePods(t, total, fault).List(bounded(t), Query{Type: object.Pods})
			require.NoError(t, err)
			assert.False(t, list.Partial)
			require.Equal(t, total, len(list.Items))
			for i, item := range list.Items {
				require.Equal(t, strconv.Itoa(i), item.Name())
			}
		})
	}
}

func TestAListThatFailsHalfWayHasNoItems(t *testing.T) {
	conn := servePods(t, pageSize+1, func(p page, w http.ResponseWriter) bool {
		if p.from > 0 {
			refuse(w, metav1.Status{Code: http.StatusBadRequest})
		}
		return p.from > 0
	})
	list, err := conn.List(bounded(t), Query{Type: object.Pods})
	require.Error(t, err)
	assert.Empty(t, list.Items)
}

func TestALimitCutsAListShort(t *testing.T) {
	conn := servePods(t, 5, func(page, http.ResponseWriter) bool { return false })
	list, err := conn.List(bounded(t), Query{Type: object.Pods, Limit: 3})
	require.NoError(t, err)
	assert.Len(t, list.Items, 3)
	assert.True(t, list.Partial)
}
