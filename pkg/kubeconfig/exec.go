package kubeconfig

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"k8s.io/client-go/rest"
)

const (
	// failureLifetime is how long a plugin's failure stands, so that each app of a run does not wait for it anew.
	failureLifetime = 10 * time.Second
	// deadlineMargin ends the wait for a plugin just before the caller's deadline. The caller then reports what
	// the plugin said, and not the bare timeout of another request that was queued behind it.
	deadlineMargin = 250 * time.Millisecond
)

// withExecPlugin takes the running of an exec plugin over from client-go, which cannot stop one, drops its
// message, and runs a failing one again for every request.
func withExecPlugin(config *rest.Config) (*rest.Config, error) {
	plain := rest.CopyConfig(config)
	plain.ExecProvider = nil
	if config.ExecProvider == nil {
		return plain, nil
	}
	others, err := plain.TransportConfig()
	if err != nil {
		return nil, err
	}
	// As with kubectl, any other credentials take the plugin's place.
	if others.HasTokenAuth() || others.HasBasicAuth() || others.HasCertAuth() {
		return plain, nil
	}
	plugin, err := newPlugin(config)
	if err != nil {
		return nil, err
	}
	transport := &execTransport{plugin: plugin}
	plain.Wrap(func(http.RoundTripper) http.RoundTripper { return transport })
	return plain, nil
}

// execTransport sends requests with a plugin's credentials. Requests that need new ones share one run of it.
type execTransport struct {
	plugin *plugin

	mu     sync.Mutex
	latest *pluginRun
	// waiters counts the requests that wait for the latest run, which is stopped when the last one gives up.
	waiters int
}

func (t *execTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	run, err := t.await(req.Context())
	if err != nil {
		return nil, fmt.Errorf("getting credentials: %w", err)
	}
	resp, err := run.transport.RoundTrip(req)
	if err == nil && resp.StatusCode == http.StatusUnauthorized {
		run.discarded.Store(true)
	}
	return resp, err
}

// await returns a run that has given credentials.
func (t *execTransport) await(ctx context.Context) (*pluginRun, error) {
	if deadline, limited := ctx.Deadline(); limited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-deadlineMargin))
		defer cancel()
	}
	t.mu.Lock()
	if t.latest == nil || t.latest.outdated() && ctx.Err() == nil {
		t.latest, t.waiters = t.plugin.start(t.latest), 0
	}
	run := t.latest
	t.waiters++
	t.mu.Unlock()

	select {
	case <-run.done:
	case <-ctx.Done():
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if run == t.latest {
		t.waiters--
	}
	if run.finished() && !run.stopped {
		return run, run.err
	}
	if run == t.latest && t.waiters == 0 {
		run.stop()
	}
	return nil, run.failure("did not finish in time")
}
