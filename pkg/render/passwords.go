package render

import (
	"context"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/helm"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// renderAnew renders with stand-ins first, so that no value is made that the vault or the cluster's objects hold already.
func (c *charts) renderAnew(ctx context.Context, r *release) (err error) {
	recovers := r.kept < 0 && c.Cluster != nil
	deployed := c.deployedObjects()
	if recovers {
		err = c.renderRecovered(ctx, r, deployed)
	} else {
		err = c.renderKept(ctx, r)
	}
	if err == nil && c.Mode == Apply && r.output.Made {
		r.request.StandIn = 0
		err = r.run(ctx, c.current)
	}
	if err != nil || !recovers && c.Mode != Apply {
		return err
	}
	trace := r.trace(ctx)
	r.output.Generated = r.output.Generated.Placed(trace)
	if recovers && r.output.Made {
		r.substitutes, err = helm.FindSubstitutes(ctx, trace, deployed)
	}
	return err
}

// renderKept gives each field the value that it had, whichever call now fills it.
func (c *charts) renderKept(ctx context.Context, r *release) error {
	if err := r.run(ctx, c.current); err != nil || len(r.request.Generated) == 0 {
		return err
	}
	followed, moved := r.request.Generated.Follow(r.trace(ctx))
	if !moved {
		return nil
	}
	r.request.Generated = followed
	return r.run(ctx, c.current)
}

// renderRecovered is for a release that the vault does not know, although its objects may exist.
func (c *charts) renderRecovered(ctx context.Context, r *release, deployed helm.Cluster) (err error) {
	// A chart that finds its certificate through a lookup would not ask for one, and that would never be renewed.
	if r.isHelms() && r.run(ctx, &answers{capabilities: c.current.capabilities}) == nil {
		if r.request.Generated, err = helm.Recover(ctx, r.output, r.Namespace, deployed); err != nil {
			return err
		}
	}
	if err := r.run(ctx, c.current); err != nil || !r.output.Made || len(r.request.Generated) > 0 {
		return err
	}
	if r.request.Generated, err = helm.Recover(ctx, r.output, r.Namespace, deployed); err != nil || len(r.request.Generated) == 0 {
		return err
	}
	return r.run(ctx, c.current)
}

// deployedObjects reads each object once. What it reads is no part of a chart's recorded answers.
func (c *charts) deployedObjects() helm.Cluster {
	if c.Mode == Plan {
		return (&answers{live: c.Cluster, objects: map[helm.Query]object.Object{}}).ask()
	}
	// A chart often has looked up the same objects.
	return c.current.ask()
}

func (r *release) trace(ctx context.Context) helm.Trace {
	req := r.request
	req.Cluster = r.questions.ask()
	return r.chart.Trace(ctx, req, r.output)
}
