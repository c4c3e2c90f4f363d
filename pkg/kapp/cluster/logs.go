package cluster

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// maxLogBytes bounds the answer for a container that prints endless lines.
const maxLogBytes = 256 << 10

// Logs returns the last lines that a container printed or, with previous, that it printed before its last restart.
// It gives up quickly on a node that does not answer.
func (c *Conn) Logs(ctx context.Context, namespace, pod, container string, previous bool, lines int) (string, error) {
	path, err := pathOf(object.Pods.Ref(namespace, pod))
	if err != nil {
		return "", err
	}
	body, err := c.do(ctx, request{
		method: http.MethodGet, path: path + "/log", accept: plainJSON + ", */*", text: true, optional: true,
		query: url.Values{
			"container": {container}, "previous": {strconv.FormatBool(previous)},
			"tailLines": {strconv.Itoa(lines)}, "limitBytes": {strconv.Itoa(maxLogBytes)},
		},
	})
	return string(body), err
}
