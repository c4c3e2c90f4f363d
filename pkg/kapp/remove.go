package kapp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	ctlcap "carvel.dev/kapp/pkg/kapp/clusterapply"
	ctldiff "carvel.dev/kapp/pkg/kapp/diff"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/schedule"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

func (s *session) deleteStep(f found) *step {
	return &step{key: s.key(f.ref.ID()), ref: f.ref, op: ctldiff.ChangeOpDelete, live: f.obj}
}

// removal takes objects out of an app, for a prune or a destroy.
type removal struct {
	*session
	targets   []*step
	force     bool
	recordUID string
	// released holds the targets that only lose the app's label.
	released map[*step]bool
	// doomed holds the UIDs of those that are to be deleted, and own those of all the app's objects.
	doomed, own map[string]bool
	// staying are the app's objects that outlive the removal.
	staying []*step
}

func (s *session) newRemoval(targets, staying []*step, force bool) *removal {
	r := &removal{session: s, targets: targets, force: force, released: map[*step]bool{}, doomed: map[string]bool{}, own: map[string]bool{}}
	if s.record != nil {
		r.recordUID = s.record.UID
	}
	for _, st := range staying {
		if st.entry == nil || st.entry.Role == ledger.Owned {
			// A copy, as the step's own goroutine goes on changing it.
			r.staying, r.own[st.live.UID()] = append(r.staying, &step{key: st.key, ref: st.ref}), st.live != nil
		}
	}
	for _, st := range targets {
		if r.released[st] = orphaned(st.live) || !s.passesFilter(ctldiff.ChangeOpDelete, st.live, nil); r.released[st] {
			r.staying = append(r.staying, &step{key: st.key, ref: st.ref})
		} else {
			r.doomed[st.live.UID()], r.own[st.live.UID()] = true, true
		}
	}
	return r
}

// orphaned reports whether kapp's delete strategy or Helm's resource policy keeps the object.
// So does a strategy that kapp does not know, which can only have been meant to.
func orphaned(live object.Object) bool {
	strategy, err := clusterChange(&change{op: ctldiff.ChangeOpDelete, live: live}, ctlcap.ClusterChangeOpts{}, nil).ApplyStrategyOp()
	return err != nil || strategy != "" || live.Annotations().Text(object.HelmPolicy) == "keep"
}

func (r *removal) tasks(ctx context.Context) []schedule.Task {
	generated := r.generatedKinds(ctx)
	var tasks []schedule.Task
	for _, st := range r.targets {
		tasks = append(tasks, r.task(st, r.stage(st, generated), func(ctx context.Context, _ func()) error { return r.remove(ctx, st) }))
	}
	return tasks
}

// The stages of a removal delete what a controller has to finalize while that controller still runs.
// Within a stage all go together, because one object's finalizer may wait for another to go.
const (
	// Objects of a kind whose CRD another object owns, as Crossplane's claims and ProviderConfigs.
	stageGenerated = iota + 1
	// Objects of a kind that a deploy had to wait for, which one of the app's controllers installed.
	stageLate
	stageFinalized
	stageOrdinary
	stageNamespaces
)

func (r *removal) stage(st *step, generated []schema.GroupKind) int {
	kind := st.ref.GroupKind()
	switch {
	case slices.Contains(generated, kind):
		return stageGenerated
	case r.record != nil && slices.Contains(r.record.Late, kind):
		return stageLate
	case kind == object.Namespace:
		return stageNamespaces
	case !object.BuiltIn(kind), needsController(st.live):
		return stageFinalized
	}
	return stageOrdinary
}

// needsController reports whether a built-in object has a finalizer that one of the app's pods may serve.
// Kubernetes' own finalizers, and those of volumes, are the opposite: they wait for the pods to go.
func needsController(live object.Object) bool {
	kind := live.GroupKind()
	if kind == object.PersistentVolumeClaim || kind == object.PersistentVolume || kind == object.CRD || object.IsWorkload(kind) {
		return false
	}
	return slices.ContainsFunc(live.Finalizers(), func(finalizer string) bool {
		return kind == object.Service || kind == object.Ingress || !strings.Contains(finalizer, "kubernetes.io/") && !strings.Contains(finalizer, "k8s.io/")
	})
}

// generatedKinds returns the targets' kinds whose CRD has an owner. A CRD that cannot be read has none.
func (r *removal) generatedKinds(ctx context.Context) []schema.GroupKind {
	types := map[string]schema.GroupKind{}
	for _, st := range r.targets {
		if kind := st.ref.GroupKind(); !object.BuiltIn(kind) {
			types[st.ref.Resource+"."+kind.Group] = kind
		}
	}
	for _, st := range r.targets {
		if st.ref.GroupKind() == object.CRD {
			delete(types, st.ref.Name)
		}
	}
	kinds, _ := parallel.Collect(ctx, slices.Collect(maps.Keys(types)), func(ctx context.Context, name string) ([]schema.GroupKind, error) {
		if crd, _ := r.conn.Get(ctx, object.CRDs.Ref("", name), cluster.MetadataOnly); len(crd.Owners()) > 0 {
			return []schema.GroupKind{types[name]}, nil
		}
		return nil, nil
	})
	return kinds
}

func (r *removal) remove(ctx context.Context, st *step) error {
	st.await("deleting")
	if r.released[st] {
		return r.release(ctx, st)
	}
	if st.ref.GroupKind() == object.PersistentVolume {
		claim, err := r.stayingClaim(ctx, st.ref)
		if err != nil {
			return err
		}
		if claim != "" {
			r.warn("Left in place", "%s, because it is bound to %s, which stays.", st.key, claim)
			return r.release(ctx, st)
		}
	}
	if !r.force && !st.live.Terminating() {
		reason, err := r.holdsOthers(ctx, st)
		if err != nil {
			return err
		}
		if reason != "" {
			r.warn("Left in place", "%s, because %s. Set force_destroy = true to delete it with all that it holds.", st.key, reason)
			return r.release(ctx, st)
		}
	}

	var lingering object.Object
	err := r.writing(ctx, func(ctx context.Context) (err error) {
		r.logf("%s: deleting", st.key)
		lingering, err = r.conn.Delete(ctx, st.ref, cluster.DeleteOptions{UID: st.live.UID()})
		return err
	})
	if err == nil && lingering != nil && r.waits(st.live) {
		err = r.awaitGone(ctx, st, lingering)
	}
	if st.deleted = err == nil; st.deleted {
		r.logf("%s: deleted", st.key)
	}
	return err
}

// release leaves an object as kapp's orphan strategy does, and notes who may take it back.
func (r *removal) release(ctx context.Context, st *step) error {
	return r.writing(ctx, func(ctx context.Context) error {
		r.logf("%s: leaving it in place", st.key)
		_, err := r.conn.EditMetadata(ctx, st.ref, cluster.MetadataEdit{
			UID:         st.live.UID(),
			Labels:      map[string]any{r.label.Key: nil, object.OrphanedLabel: ""},
			Annotations: map[string]any{object.LeftBy: r.App.String()},
		})
		if err != nil && !cluster.IsNotFound(err) && !cluster.IsNotServed(err) {
			return fmt.Errorf("removing the app's label: %w", err)
		}
		return nil
	})
}
