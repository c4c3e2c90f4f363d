package kapp

import (
	"context"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// Client works on the apps of one cluster. It is safe for concurrent use.
type Client struct {
	config *rest.Config
	conn   *cluster.Conn

	identifying parallel.Mutex
	identity    *ledger.Cluster

	// turns holds a *parallel.Mutex by App, so that a create and a delete of one app never interleave.
	turns sync.Map
	// diffed holds, by App, the *deployment of a Diff that has just ended.
	diffed sync.Map
}

// NewClient sends no request.
func NewClient(config *rest.Config) (*Client, error) {
	conn, err := cluster.New(config)
	if err != nil {
		return nil, err
	}
	return &Client{config: config, conn: conn}, nil
}

func (c *Client) lock(ctx context.Context, app App) (release func(), err error) {
	turn, _ := c.turns.LoadOrStore(app, &parallel.Mutex{})
	return turn.(*parallel.Mutex).Lock(ctx)
}

func (c *Client) identify(ctx context.Context) (ledger.Cluster, error) {
	release, err := c.identifying.Lock(ctx)
	if err != nil {
		return ledger.Cluster{}, err
	}
	defer release()
	if c.identity == nil {
		system, err := c.conn.Get(ctx, object.Namespaces.Ref("", "kube-system"), cluster.MetadataOnly)
		if err != nil && !apierrors.IsForbidden(err) {
			return ledger.Cluster{}, fmt.Errorf("identifying the cluster: %w", err)
		}
		c.identity = &ledger.Cluster{Server: c.conn.Server(), UID: system.UID()}
	}
	return *c.identity, nil
}
