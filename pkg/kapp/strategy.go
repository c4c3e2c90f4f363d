package kapp

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	ctlcap "carvel.dev/kapp/pkg/kapp/clusterapply"
	ctldiff "carvel.dev/kapp/pkg/kapp/diff"
	"carvel.dev/kapp/pkg/kapp/logger"
	ctlres "carvel.dev/kapp/pkg/kapp/resources"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// write creates or updates a step's object by kapp's strategies.
func (d *deployment) write(ctx context.Context, st *step) (err error) {
	c := &change{op: st.op, live: st.live, manifest: st.manifest, target: st.manifest}
	if st.op == ctldiff.ChangeOpUpdate {
		if c.target, err = d.target(ctx, st); err != nil {
			return err
		}
	}
	w := &writer{deployment: d, ctx: ctx, step: st, target: c.target}
	options := d.flags.ApplyFlags.ClusterChangeOpts
	options.DefaultUpdateStrategy = d.updateStrategy(st.manifest)
	if _, _, err := clusterChange(c, options, w).Apply(); err != nil {
		// kapp flattens errors into text.
		return cmp.Or(w.failure, err)
	}
	if !w.stored {
		d.observe(st) // The strategy is to skip updates.
		return nil
	}
	return d.recordChecksum(ctx, st)
}

// clusterChange needs no diffing or waiting of kapp's, because the writer keeps it from those paths.
func clusterChange(c *change, options ctlcap.ClusterChangeOpts, resources ctlres.Resources) *ctlcap.ClusterChange {
	identified := ctlres.NewIdentifiedResources(nil, nil, resources, nil, logger.NewNoopLogger())
	return ctlcap.NewClusterChange(c, options, identified,
		ctldiff.ChangeFactory{}, ctldiff.ChangeSetFactory{}, ctlcap.ConvergedResourceFactory{}, nil, nil)
}

// change is a decided change in kapp's terms. kapp's own type copies each object several times.
type change struct {
	ctldiff.Change
	op                     ctldiff.ChangeOp
	live, manifest, target object.Object
}

func resource(obj object.Object) ctlres.Resource {
	if obj == nil {
		return nil
	}
	return obj.Resource()
}

func (c *change) Op() ctldiff.ChangeOp              { return c.op }
func (c *change) IsIgnored() bool                   { return false }
func (c *change) NewResource() ctlres.Resource      { return resource(c.target) }
func (c *change) AppliedResource() ctlres.Resource  { return resource(c.manifest) }
func (c *change) ExistingResource() ctlres.Resource { return resource(c.live) }

func (c *change) NewOrExistingResource() ctlres.Resource {
	return cmp.Or(c.NewResource(), c.ExistingResource())
}

// writer is the cluster as kapp's strategies see it during one attempt. It keeps kapp from its own handling
// of conflicts, history and waits, which sleeps, cannot be cancelled, and puts diffs into errors.
type writer struct {
	ctlres.Resources
	deployment *deployment
	ctx        context.Context
	step       *step

	// target is what an update would write.
	target object.Object

	stored  bool
	failure error
}

func (w *writer) Create(res ctlres.Resource) (ctlres.Resource, error) {
	// A Secret that is replaced keeps the keys that an update would keep.
	if obj, data := object.Object(res.UnstructuredObject()), w.target.Map("data"); w.step.op == ctldiff.ChangeOpUpdate &&
		obj.GroupKind() == object.Secret && data != nil {
		obj["data"] = map[string]any(data)
		delete(obj, "stringData")
	}
	return w.send(w.deployment.conn.Create, res)
}

func (w *writer) Update(res ctlres.Resource) (ctlres.Resource, error) {
	return w.send(w.deployment.conn.Update, res)
}

func (w *writer) send(write func(context.Context, object.Type, object.Object, cluster.WriteOptions) (object.Object, error), res ctlres.Resource) (ctlres.Resource, error) {
	obj := object.Object(res.UnstructuredObject())
	if err := w.deployment.addHistory(w.ctx, w.step, obj); err != nil {
		return nil, w.fail(err)
	}
	stored, err := write(w.ctx, w.step.ref.Type, obj, w.deployment.writeOptions())
	if err != nil {
		return nil, w.fail(err)
	}
	w.stored = true
	w.deployment.wrote(w.step, stored)
	return object.Object{"metadata": map[string]any{"annotations": map[string]any{object.DisableOriginal: ""}}}.Resource(), nil
}

// Delete is the first half of a replacement, and returns once the name is free.
func (w *writer) Delete(ctlres.Resource) error {
	d, st := w.deployment, w.step
	if err := d.mayReplace(w.ctx, st); err != nil {
		return w.fail(err)
	}
	d.logf("%s: replacing", st.key)
	lingering, err := d.conn.Delete(w.ctx, st.ref, cluster.DeleteOptions{UID: st.live.UID()})
	if lingering != nil {
		err = d.awaitGone(w.ctx, st, lingering)
	}
	if err != nil {
		return w.fail(err)
	}
	st.live = nil
	return nil
}

// mayReplace refuses to delete an object that could not be made again, or that takes others with it.
func (d *deployment) mayReplace(ctx context.Context, st *step) error {
	options := d.writeOptions()
	options.DryRun = true
	_, err := d.conn.Create(ctx, st.ref.Type, st.manifest, options)
	// The old object may be all that takes up the name, a port or a quota.
	if err != nil && !cluster.IsConflict(err) && !cluster.Says(err, "already allocated", "exceeded quota", "does not support dry run") {
		return err
	}
	if d.req.ForceDestroy {
		return nil
	}
	reason := "all that is in it would go too"
	if st.ref.GroupKind() != object.Namespace {
		if reason, err = (&removal{session: d.session}).holdsOthers(ctx, st); err != nil || reason == "" {
			return err
		}
	}
	return fmt.Errorf("its update strategy would replace it, but %s; set force_destroy = true to allow that", reason)
}

func (w *writer) Exists(ctlres.Resource, ctlres.ExistsOpts) (ctlres.Resource, bool, error) {
	return nil, false, nil
}

// fail lets kapp see only the one kind of error that a strategy has to act on.
func (w *writer) fail(err error) error {
	if w.failure = err; apierrors.IsInvalid(err) && !cluster.IsDenied(err) {
		return err
	}
	return errors.New("the write failed")
}
