package cluster

import (
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync"
	"time"
)

// dial lets one request open the connection that the others then share. Go would otherwise start a
// TLS handshake for each, only to learn that HTTP/2 needs one.
type dial struct {
	first sync.Once
	ended chan struct{}
}

// connectLimit is how long requests may have to wait behind Connect.
const connectLimit = 5 * time.Second

// Connect opens the connection in the background, unless a request has begun to. The handshakes take two round
// trips, in which the caller can do other work. A failure is left for the next request to meet.
func (c *Conn) Connect(ctx context.Context) {
	select {
	case c.inFlight <- struct{}{}:
	default:
		return
	}
	ctx, done, leads := c.dial.lead(context.WithoutCancel(ctx))
	if !leads {
		<-c.inFlight
		return
	}
	go func() {
		defer func() { <-c.inFlight }()
		defer done()
		ctx, cancel := context.WithTimeout(ctx, connectLimit)
		defer cancel()
		if resp, err := c.roundTrip(ctx, request{method: http.MethodGet, path: "/version", accept: plainJSON}); err == nil {
			defer resp.Body.Close()
			_, _ = io.Copy(io.Discard, resp.Body) // HTTP/1 keeps a connection only if the answer is read.
		}
	}()
}

// lead gives the first caller a context for its request, after which it calls done.
func (d *dial) lead(ctx context.Context) (_ context.Context, done func(), leads bool) {
	d.first.Do(func() { leads = true })
	if !leads {
		return ctx, nil, false
	}
	done = sync.OnceFunc(func() { close(d.ended) })
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { done() }}), done, true
}

// await returns once the first request has a connection, or has failed.
func (d *dial) await(ctx context.Context) error {
	select {
	case <-d.ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
