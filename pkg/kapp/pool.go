package kapp

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kubeconfig"
)

// identifyLimit bounds the question of which cluster a login leads to. Without an answer, it shares nothing.
const identifyLimit = 3 * time.Second

// Pool holds the clients of one run: one for each login. Those of one cluster share all but their credentials.
// The zero value is ready for use.
type Pool struct {
	mu     sync.Mutex
	logins map[string]*login
	routes map[string][]*login
}

// Member is a client from a pool.
type Member struct {
	*Client
	// Cluster is equal for the members that are known to work on one cluster.
	Cluster string
}

type login struct {
	// identity is the zero value if the cluster did not say.
	identity func() ledger.Cluster
	member   func() Member
}

// Member sends a request only for a second login on one route. A gateway can serve many clusters at one address,
// so only the clusters can say whether they are the same.
func (p *Pool) Member(connection kubeconfig.Connection) (Member, error) {
	l, err := p.login(connection)
	if err != nil {
		return Member{}, err
	}
	return l.member(), nil
}

func (p *Pool) login(connection kubeconfig.Connection) (*login, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l := p.logins[connection.Login]; l != nil {
		return l, nil
	}
	client, err := NewClient(connection.Config)
	if err != nil {
		return nil, err
	}
	earlier := slices.Clone(p.routes[connection.Route])
	l := &login{identity: sync.OnceValue(func() ledger.Cluster {
		ctx, cancel := context.WithTimeout(context.Background(), identifyLimit)
		defer cancel()
		return client.identity(ctx)
	})}
	l.member = sync.OnceValue(func() Member {
		for _, other := range earlier {
			if l.identity().Server != "" && l.identity().Is(other.identity()) {
				return other.member().withLogin(client)
			}
		}
		return Member{Client: client, Cluster: connection.Login}
	})
	if p.logins == nil {
		p.logins, p.routes = map[string]*login{}, map[string][]*login{}
	}
	p.logins[connection.Login], p.routes[connection.Route] = l, append(earlier, l)
	return l, nil
}

// withLogin returns a member that sends its requests as the client does. It shares whatever else a Client
// holds, which is therefore kept behind pointers.
func (m Member) withLogin(client *Client) Member {
	client.cluster.Conn.Share(m.cluster.Conn)
	m.Client = new(*m.Client)
	m.cluster = client.cluster
	return m
}

func (c *Client) identity(ctx context.Context) ledger.Cluster {
	identity, _ := c.cluster.Identify(ctx) // The app's own requests report what is wrong.
	return identity
}

// Reaches reports whether the client is let into the given cluster.
func (c *Client) Reaches(ctx context.Context, cluster ledger.Cluster) bool {
	identity := c.identity(ctx)
	return identity.Server != "" && identity.Is(cluster)
}

// Server returns the cluster's address, without credentials.
func (c *Client) Server() string { return c.cluster.Conn.Server() }
