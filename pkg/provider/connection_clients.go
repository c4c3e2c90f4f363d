package provider

import (
	"sync"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kubeconfig"
)

// clients finds the client for a connection.
type clients struct {
	pool kapp.Pool

	mu sync.Mutex
	// read holds each kubeconfig as it was at first use, so that `kubectl config use-context` cannot
	// redirect the rest of a run.
	read map[reading]kubeconfig.Connection
}

type reading struct {
	settings string
	// toDelete keeps apart what deletes have read. An apply that replaces a cluster deletes its apps,
	// and then writes the new cluster's kubeconfig at the same path.
	toDelete bool
}

// kappClient reads the kubeconfig at first use, as the same apply may have written it.
func (p *providerConfig) kappClient(c connection) (kapp.Member, error) { return p.client(c, false) }

func (p *providerConfig) client(c connection, toDelete bool) (kapp.Member, error) {
	settings, err := p.settingsFor(c)
	if err != nil {
		return kapp.Member{}, err
	}
	resolved, err := p.clients.resolve(settings, toDelete)
	if err != nil {
		return kapp.Member{}, err
	}
	return p.clients.pool.Member(resolved)
}

func (c *clients) resolve(settings kubeconfig.Settings, toDelete bool) (kubeconfig.Connection, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := reading{settings: settings.Digest(), toDelete: toDelete}
	if resolved, found := c.read[key]; found {
		return resolved, nil
	}
	resolved, err := settings.Resolve()
	if err == nil {
		c.read[key] = resolved
	}
	return resolved, err
}
