package provider

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// wants knows which objects the apps of this run are about to deploy. Terraform plans a resource again just before
// it applies it, so an app that drops an object can leave it for the one that is taking it over meanwhile.
type wants struct {
	mu sync.Mutex
	// reading holds a channel for each plan under way, which is closed once its objects are known.
	reading map[chan struct{}]bool
	apps    map[wanted]record.App
}

type wanted struct {
	cluster string
	id      object.ID
}

// expect announces a plan. It calls read once it has a bundle, or with nil if it ends without one.
func (w *wants) expect(cluster string, app record.App) (read func(*bundle.Bundle)) {
	done := make(chan struct{})
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.reading == nil {
		w.reading, w.apps = map[chan struct{}]bool{}, map[wanted]record.App{}
	}
	w.reading[done] = true
	return func(b *bundle.Bundle) {
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, item := range cmp.Or(b, &bundle.Bundle{}).Items {
			if annotations := item.Manifest.Annotations(); annotations.Has(object.Exists) || annotations.Has(object.Noop) || item.Manifest.IsPatch() {
				continue
			}
			w.apps[wanted{cluster, item.ID}] = app
			if !object.BuiltIn(item.ID.GroupKind) {
				// Its kind may turn out to have no namespace.
				w.apps[wanted{cluster, object.ID{GroupKind: item.ID.GroupKind, Name: item.ID.Name}}] = app
			}
		}
		if w.reading[done] {
			delete(w.reading, done)
			close(done)
		}
	}
}

// besides returns a function that names the app, other than this one, that wants an object of a cluster.
func (w *wants) besides(cluster string, app record.App) func(context.Context, object.ID) string {
	return func(ctx context.Context, id object.ID) string {
		w.mu.Lock()
		pending := slices.Collect(maps.Keys(w.reading))
		w.mu.Unlock()
		for _, done := range pending {
			select {
			case <-done:
			case <-ctx.Done():
			}
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		if other, found := w.apps[wanted{cluster, id}]; found && other != app {
			return other.String()
		}
		return ""
	}
}
