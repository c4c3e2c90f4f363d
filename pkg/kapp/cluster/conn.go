// Package cluster is the provider's connection to an API server: requests with retries, cached
// discovery and watches. All of a run's apps on that cluster share it.
//
// It takes only the transport from client-go, whose clients each slow a benchmark cell by over 5%. The dynamic
// client decodes more slowly (9% of a plan of 1,000 ConfigMaps). The discovery client asks its two questions one
// after the other (10% of creating the guestbook). The metadata client, like the dynamic one, drops the answer to a
// delete, so that a read must follow each (45% of destroying those ConfigMaps).
package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Bounds on what one run asks of a server at a time. Waits beyond maxWatches poll instead.
// By default a server queues 300 requests of one user before it turns any away.
const (
	MaxInFlight = 128
	maxWatches  = 128
)

// Conn is safe for concurrent use. It sends nothing until it is asked to.
type Conn struct {
	client   *http.Client
	base     url.URL
	inFlight chan struct{}
	watches  chan struct{}

	reached atomic.Bool
	outage  atomic.Pointer[outage]

	discovery *discovery
	sweeps    sweeps
	upgrades  upgrades
}

// New prepares a connection.
func New(config *rest.Config) (*Conn, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = object.FieldManager
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, fmt.Errorf("setting up the connection: %w", err)
	}
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, fmt.Errorf("reading the server's address: %w", err)
	}
	// The transport adds the credentials to every request, whichever host a redirect has named.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Conn{
		client:    &http.Client{Transport: transport, CheckRedirect: stay},
		base:      *base,
		inFlight:  make(chan struct{}, MaxInFlight),
		watches:   make(chan struct{}, maxWatches),
		discovery: &discovery{},
	}, nil
}

// Server returns the server's address, without credentials.
func (c *Conn) Server() string {
	return c.base.Scheme + "://" + c.base.Host + strings.TrimSuffix(c.base.Path, "/")
}

// Reached reports whether the server has ever answered.
func (c *Conn) Reached() bool { return c.reached.Load() }

// Observer hears what happens to the requests of one operation.
type Observer interface {
	// Retrying is told why a request is about to be sent again.
	Retrying(err error)
	// ServerWarning is told what the server warned of in answer to a write.
	ServerWarning(text string)
}

type observerKey struct{}

// Observe returns a context whose requests report to the observer.
func Observe(ctx context.Context, observer Observer) context.Context {
	return context.WithValue(ctx, observerKey{}, observer)
}

type request struct {
	method      string
	path        string
	query       url.Values
	accept      string
	contentType string
	body        []byte
	// text requests are answered with text, and not with an object.
	text bool
	// optional requests give up when the server fails them, as broken APIs that nothing uses are common.
	optional bool
	// final, if set, picks failures that are not retried, as the caller has a better answer to them.
	final func(error) bool
	// timeout, if set, bounds each attempt.
	timeout time.Duration
}

// open sends the request once and returns a successful response, whose body the caller closes.
func (c *Conn) open(ctx context.Context, r request) (*http.Response, error) {
	target := c.base
	target.Path = strings.TrimSuffix(target.Path, "/") + r.path
	target.RawPath = ""
	target.RawQuery = r.query.Encode()
	req, err := http.NewRequestWithContext(ctx, r.method, target.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", r.accept)
	if r.body != nil {
		req.Header.Set("Content-Type", r.contentType)
	}

	resp, err := c.client.Do(req)
	if err != nil {
		return nil, c.unreachable(err)
	}
	c.reached.Store(true)

	if observer, ok := ctx.Value(observerKey{}).(Observer); ok && r.body != nil {
		warnings, _ := utilnet.ParseWarningHeaders(resp.Header.Values("Warning"))
		for _, warning := range warnings {
			observer.ServerWarning(warning.Text)
		}
	}
	if err := c.responseError(r, resp); err != nil {
		resp.Body.Close()
		return nil, err
	}
	return resp, nil
}

// send sends the request once and returns the answer.
func (c *Conn) send(ctx context.Context, r request) ([]byte, error) {
	select {
	case c.inFlight <- struct{}{}:
		defer func() { <-c.inFlight }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if r.timeout == 0 {
		return c.read(ctx, r)
	}
	attempt, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	body, err := c.read(attempt, r)
	if err != nil && attempt.Err() != nil {
		return nil, apierrors.NewTimeoutError(fmt.Sprintf("the server gave no answer within %s", r.timeout), 0)
	}
	return body, err
}

var errCutShort = errors.New("its answer was cut short")

func (c *Conn) read(ctx context.Context, r request) ([]byte, error) {
	resp, err := c.open(ctx, r)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, c.unreachable(fmt.Errorf("%w: %w", errCutShort, err))
	}
	return body, nil
}
