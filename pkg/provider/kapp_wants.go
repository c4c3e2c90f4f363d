package provider

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// wants knows which objects the apps of this run are about to deploy, and which its destroys will delete.
// An app that gives an object up can then leave it for the one that is taking it over.
type wants struct {
	mu sync.Mutex
	// reading holds a channel for each plan under way, which is closed once its objects are known.
	reading map[chan struct{}]bool
	takers  map[wanted]taker
	// unsure holds the takers whose objects are not known until apply.
	unsure  []taker
	endings []ending
}

func newWants() *wants { return &wants{reading: map[chan struct{}]bool{}, takers: map[wanted]taker{}} }

type wanted struct {
	cluster string
	id      object.ID
}

// taker is an app that is to be created or updated.
type taker struct {
	appKey
	adoptFrom []record.App
	isNew     bool
	// anywhere says that its cluster is not known until apply, and fromAny that its adopt_from is not.
	anywhere, fromAny bool
}

// ending is an app that is to be destroyed.
type ending struct {
	appKey
	objects []object.ID
	// consents says that it has force_destroy.
	consents bool
}

// heir is an object that a destroy is to leave in place, and the app that takes it.
type heir struct {
	Object object.ID `json:"object"`
	App    string    `json:"app"`
}

// expect announces a plan, which calls settled once it has said what it wants.
func (w *wants) expect() (settled func()) {
	done := make(chan struct{})
	w.mu.Lock()
	defer w.mu.Unlock()
	w.reading[done] = true
	return sync.OnceFunc(func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.reading, done)
		close(done)
	})
}

// settle waits for the plans that are under way.
func (w *wants) settle(ctx context.Context) {
	w.mu.Lock()
	pending := slices.Collect(maps.Keys(w.reading))
	w.mu.Unlock()
	for _, done := range pending {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

// want notes an app's objects. It refuses those that an earlier destroy plan has already promised to delete.
func (w *wants) want(t taker, ids []object.ID) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, id := range ids {
		w.takers[wanted{t.cluster, id}] = t
	}
	for _, e := range w.endings {
		for _, id := range e.objects {
			if w.takers[wanted{e.cluster, id}].appKey != t.appKey {
				continue
			}
			if err := e.losesTo(t, id); err != nil {
				return err
			}
			if t.takesFrom(e) || t.app != e.app && plan.IsStateful(id.GroupKind) {
				return takeFirst(t, e, "Terraform planned the destroy first, so it would delete "+id.String())
			}
		}
	}
	return nil
}

// doubt notes an app whose objects are not known. No destroy can tell what to leave for it.
func (w *wants) doubt(t taker) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unsure = append(w.unsure, t)
	for _, e := range w.endings {
		if err := e.losesToUnsure(t); err != nil {
			return err
		}
	}
	return nil
}

// end notes a destroy, and returns what it is to leave in place.
func (w *wants) end(e ending) (heirs []heir, _ error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, t := range w.unsure {
		if err := e.losesToUnsure(t); err != nil {
			return nil, err
		}
	}
	var deleted []object.ID
	for _, id := range e.objects {
		t, isWanted := w.takers[wanted{e.cluster, id}]
		if err := e.losesTo(t, id); err != nil {
			return nil, err
		}
		if isWanted && t.app != e.app {
			heirs = append(heirs, heir{Object: id, App: t.app.String()})
		} else {
			deleted = append(deleted, id)
		}
	}
	e.objects = deleted
	w.endings = append(w.endings, e)
	return heirs, nil
}

func (t taker) takesFrom(e ending) bool {
	named := slices.ContainsFunc(t.adoptFrom, func(giver record.App) bool {
		// A giver has no namespace while the taker's is not known.
		return giver.Name == e.app.Name && (giver.Namespace == "" || giver.Namespace == e.app.Namespace)
	})
	return (t.anywhere || t.cluster == e.cluster) && (named || t.fromAny)
}

// losesTo refuses to delete an app's data where only its resource's address has changed.
func (e ending) losesTo(t taker, id object.ID) error {
	if !t.isNew || t.appKey != e.appKey || e.consents || !plan.IsStateful(id.GroupKind) {
		return nil
	}
	return fmt.Errorf("one resource destroys the app %s and another creates it, which would delete %s and could lose its data. "+
		"If the resource has a new address, add a moved block", e.app, id)
}

func (e ending) losesToUnsure(t taker) error {
	if t.takesFrom(e) && len(e.objects) > 0 {
		return takeFirst(t, e, "the objects of "+t.app.String()+" are not known until apply, so the destroy could delete them")
	}
	for _, id := range e.objects {
		if err := e.losesTo(t, id); err != nil {
			return err
		}
	}
	return nil
}

func takeFirst(t taker, e ending, why string) error {
	return fmt.Errorf("the app %s takes objects from %s, which this plan destroys, and %s. "+
		"Apply with -target set to the resource of %[1]s, and then apply the rest", t.app, e.app, why)
}

// besides returns a function that names the app, other than this one, that wants an object of a cluster.
func (w *wants) besides(self appKey, heirs []heir) func(context.Context, object.ID) string {
	planned := map[object.ID]string{}
	for _, h := range heirs {
		planned[h.Object] = h.App
	}
	return func(ctx context.Context, id object.ID) string {
		// Terraform plans a resource again just before it applies it.
		w.settle(ctx)
		w.mu.Lock()
		defer w.mu.Unlock()
		if other, found := w.takers[wanted{self.cluster, id}]; found && other.app != self.app {
			return cmp.Or(planned[id], other.app.String())
		}
		return planned[id]
	}
}

// wantedIn returns the IDs under which the cluster may hold the objects that a bundle would own.
func wantedIn(b *bundle.Bundle) (ids []object.ID) {
	for _, item := range b.Items {
		if annotations := item.Manifest.Annotations(); annotations.Has(object.Exists) || annotations.Has(object.Noop) || item.Manifest.IsPatch() {
			continue
		}
		ids = append(ids, item.ID)
		if !object.BuiltIn(item.ID.GroupKind) {
			// Its kind may turn out to have no namespace.
			ids = append(ids, object.ID{GroupKind: item.ID.GroupKind, Name: item.ID.Name})
		}
	}
	return ids
}
