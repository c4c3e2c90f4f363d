package kapp

import (
	"context"
	"strconv"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/schedule"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// DeployRequest asks for an app to be made like a bundle.
type DeployRequest struct {
	Common
	Bundle *bundle.Bundle
	// Input is all that the bundle and its preview were made from. Its digest lets a later plan skip parsing.
	Input [][]byte
	// New says that Terraform is creating the resource, so an app of its name is not yet known to be its own.
	New bool

	Adopt              bool
	CreateNamespace    bool
	ForceDestroy       bool
	AllowUnknownFields bool
	// WriteOnly keeps all that derives from the manifests' content out of the ledger's readable part.
	WriteOnly       bool
	RestartTriggers map[string]string
	WaitFor         []WaitFor
}

// Deployed is the result of a deploy that succeeded.
type Deployed struct {
	Ledger  *ledger.Ledger
	Objects map[string]string
}

// Deploy applies the bundle in order, waits until it is ready, and prunes. When it returns, nothing is
// writing any more. All refusals that can be foreseen come before the first write.
func (c *Client) Deploy(ctx context.Context, req DeployRequest) (Deployed, Report, error) {
	release, err := c.lock(ctx, req.App)
	if err != nil {
		return Deployed{}, Report{}, err
	}
	defer release()
	d, planned := c.resume(req)
	var result Deployed
	report, err := d.conclude(parallel.Safely(func() error {
		if !planned {
			if err := d.plan(ctx); err != nil {
				return err
			}
		}
		if err := d.apply(ctx); err != nil {
			return err
		}
		result = d.result()
		return nil
	}))
	return result, report, err
}

// Diff does all of a deploy up to its first write. A RefusalError says that a deploy would
// now be refused.
func (c *Client) Diff(ctx context.Context, req DeployRequest) (Report, error) {
	release, err := c.lock(ctx, req.App)
	if err != nil {
		return Report{}, err
	}
	defer release()
	d := c.newDeployment(req)
	report, err := d.conclude(parallel.Safely(func() error {
		if err := d.plan(ctx); err != nil {
			return err
		}
		for _, st := range d.prunes {
			if req.New {
				d.warn("Taking over this app prunes objects that the manifests lack", "%s", st.key)
			}
		}
		return nil
	}))
	if err == nil {
		d.report = Report{}
		c.diffed.Store(req.App, d)
		time.AfterFunc(diffLife, func() { c.diffed.CompareAndDelete(req.App, d) })
	}
	return report, err
}

// diffLife is how long a Diff's reading of the cluster serves a Deploy. Terraform plans a resource again just
// before it applies it, and what changes in so short a time is met as a conflict, as it is during any deploy.
const diffLife = time.Second

// resume returns the deployment that Diff has just planned for the same bundle, or else a new one.
func (c *Client) resume(req DeployRequest) (_ *deployment, planned bool) {
	recent, _ := c.diffed.LoadAndDelete(req.App)
	if d, ok := recent.(*deployment); ok && d.req.Bundle == req.Bundle && d.req.New == req.New {
		d.req, d.Progress = req, req.Progress
		return d, true
	}
	return c.newDeployment(req), false
}

type deployment struct {
	*session
	req      DeployRequest
	standing standing
	// replaced is a record of this app under an earlier name.
	replaced *record.Record

	next     *ledger.Ledger
	upserts  []*step
	prunes   []*step
	retained []object.Ref
	pods     podIndex
	// seen holds what lookAhead found at each address that it tried, which may be nil.
	seen map[object.Ref]object.Object
	// spared are the labelled objects that kapp's filters keep out of this deploy.
	spared []*step
	// lateKinds are those that the cluster came to serve during this deploy.
	lateKinds []schema.GroupKind
	owners    ownerNames
	graph     *schedule.Graph
	nonce     string
	// checksums holds a guess at kapp's checksum for each kind of new object.
	checksums sync.Map
}

func (c *Client) newDeployment(req DeployRequest) *deployment {
	d := &deployment{session: c.newSession(req.Common, req.Bundle.Flags.Shared), req: req}
	d.nonce = strconv.FormatInt(time.Now().UnixNano(), 10)
	d.useRules(req.Bundle.Rules)
	for _, item := range req.Bundle.Items {
		d.masker.Learn(item.Manifest)
	}
	return d
}
