// Package observe reads all that a decision about an app needs from the cluster. It writes nothing,
// and decides nothing but where to look.
package observe

import (
	"context"
	"fmt"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// Cluster observes the apps of one cluster. It is safe for concurrent use.
type Cluster struct {
	Conn *cluster.Conn

	identifying parallel.Mutex
	identity    ledger.Cluster
}

// Identify says which cluster this is. It asks only once.
func (c *Cluster) Identify(ctx context.Context) (ledger.Cluster, error) {
	release, err := c.identifying.Lock(ctx)
	if err != nil {
		return ledger.Cluster{}, err
	}
	defer release()
	if c.identity.Server == "" {
		system, err := c.Conn.Get(ctx, object.Namespaces.Ref("", "kube-system"), cluster.MetadataOnly)
		if err != nil && !apierrors.IsForbidden(err) {
			return ledger.Cluster{}, fmt.Errorf("identifying the cluster: %w", err)
		}
		c.identity = ledger.Cluster{Server: c.Conn.Server(), UID: system.UID()}
	}
	return c.identity, nil
}

// observation is a Snapshot in the making.
type observation struct {
	*Cluster
	plan.Spec
	snapshot plan.Snapshot
	label    object.Label

	detail cluster.Detail
	asked  map[cluster.Query]bool
	// unlistable holds the kinds that the user may not list everywhere that they could be.
	unlistable map[schema.GroupKind]bool
}

func (c *Cluster) begin(spec plan.Spec, detail cluster.Detail) *observation {
	return &observation{
		Cluster: c, Spec: spec, label: spec.Label(nil), detail: detail,
		snapshot: plan.Snapshot{Labelled: plan.Objects{}, Addressed: plan.Objects{}},
		asked:    map[cluster.Query]bool{}, unlistable: map[schema.GroupKind]bool{},
	}
}

// locate finds the record, and with it the label and the cluster, while other reads go on beside it.
func (o *observation) locate(ctx context.Context, beside ...func(context.Context) error) error {
	identify := func(ctx context.Context) (err error) {
		o.snapshot.Cluster, err = o.Identify(ctx)
		return err
	}
	if o.Prior == nil {
		beside = append(beside, identify)
	}
	if err := parallel.Do(ctx, append(beside, o.findRecord)...); err != nil {
		return err
	}
	found := o.snapshot.Record
	o.label = o.Label(found)
	if found != nil && found.UID == o.Known().Record.UID {
		// The very record shows that it is the same cluster.
		o.snapshot.Cluster = o.Prior.Cluster
		return nil
	}
	return identify(ctx)
}

// listKnown lists where state has objects, for which the record need not be waited for.
func (o *observation) listKnown(ctx context.Context) error {
	if o.Prior == nil {
		return nil
	}
	return o.list(ctx, o.knownScope())
}

// Refresh observes an app as it stands.
func (c *Cluster) Refresh(ctx context.Context, spec plan.Spec) (*Reading, error) {
	o := c.begin(spec, cluster.Whole)
	// --prev-app is for a deploy, which moves the record.
	o.Options.PreviousApp = ""
	if err := o.locate(ctx, o.listKnown); err != nil {
		return nil, err
	}
	if spec.App.HasRecord() || spec.Prior == nil {
		if err := o.listWider(ctx, o.knownScope()); err != nil {
			return nil, err
		}
	}
	// An object that the lists lack may only have lost its label.
	var refs []object.Ref
	for _, entry := range o.Known().InCluster() {
		if _, listed := o.snapshot.Labelled[entry.Ref.ID()]; listed || !entry.Expires {
			refs = append(refs, entry.Ref)
		}
	}
	if spec.Prior == nil {
		if err := o.requireListable(); err != nil {
			return nil, err
		}
		refs = o.asDeployed()
	}
	if err := o.address(ctx, refs); err != nil {
		return nil, err
	}
	for _, live := range o.snapshot.Addressed {
		o.file(live)
	}
	return &Reading{o}, parallel.Do(ctx, o.findOwners, o.readPatched, func(ctx context.Context) error { return o.readCRDs(ctx, nil) })
}

// asDeployed returns the addresses of the labelled objects in the API versions that they were deployed in.
func (o *observation) asDeployed() (refs []object.Ref) {
	for _, live := range o.snapshot.Labelled {
		if manifest := live.LastDeployed(); manifest != nil && live.Deployed() {
			live.Ref.Version = manifest.GVK().Version
			refs = append(refs, live.Ref)
		}
	}
	return refs
}

// Destroy observes an app's objects of every kind. It also returns the lists, from which watches can go on.
func (c *Cluster) Destroy(ctx context.Context, spec plan.Spec) (_ *plan.Snapshot, swept []cluster.Result, _ error) {
	o := c.begin(spec, cluster.MetadataOnly)
	sweep := func(ctx context.Context) (err error) {
		if o.label.Key != "" && swept == nil {
			swept, err = c.Conn.Sweep(ctx, o.label, o.fallbackNamespaces(o.knownScope()))
		}
		return err
	}
	if err := o.locate(ctx, sweep, rules.Preload); err != nil {
		return nil, nil, err
	}
	if err := sweep(ctx); err != nil {
		return nil, nil, err
	}
	// The sweep passes over broken APIs, which must not hide a kind that the app is known to have.
	o.take(swept)
	if err := o.listWider(ctx, o.knownScope()); err != nil {
		return nil, nil, err
	}
	if spec.Prior == nil {
		if err := o.requireListable(); err != nil {
			return nil, nil, err
		}
	}
	if err := o.findUnlisted(ctx); err != nil {
		return nil, nil, err
	}
	if err := o.readDeleteHooks(ctx); err != nil {
		return nil, nil, err
	}
	if err := o.readClaimPolicies(ctx); err != nil {
		return nil, nil, err
	}
	return &o.snapshot, swept, parallel.Do(ctx, o.findOwners, o.readPatched, o.readLeavingCRDs)
}

// readClaimPolicies reads whole the StatefulSets whose claims are to outlive the destroy.
func (o *observation) readClaimPolicies(ctx context.Context) error {
	for id, live := range maps.Clone(o.snapshot.Labelled) {
		if !o.Replacing || id.GroupKind != object.StatefulSet {
			continue
		}
		whole, err := o.Conn.Get(ctx, live.Ref, cluster.Whole)
		if err != nil {
			return fmt.Errorf("reading %s: %w", o.Key(id), err)
		}
		delete(o.snapshot.Labelled, id)
		o.file(plan.Live{Ref: live.Ref, Object: whole})
	}
	return nil
}

// readDeleteHooks reads whole the Secrets in which releases have stored them.
func (o *observation) readDeleteHooks(ctx context.Context) (err error) {
	for id, live := range o.snapshot.Labelled {
		if id.GroupKind != object.Secret || !live.Annotations().Has(object.DeleteHooks) {
			continue
		}
		if live.Object, err = o.Conn.Get(ctx, live.Ref, cluster.Whole); err != nil {
			return fmt.Errorf("reading %s: %w", o.Key(id), err)
		}
		o.snapshot.Addressed[id] = live
		if o.snapshot.Catalog, err = o.Conn.Catalog(ctx, time.Time{}); err != nil {
			return err
		}
	}
	return nil
}
