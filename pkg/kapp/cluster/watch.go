package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/fields"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// quietLimit is how long a watch may be silent in a wait that began at start. A proxy may be holding its events
// back, and wait rules may depend on the time and on other objects, so the waiter then reads for itself.
func quietLimit(start time.Time) time.Duration {
	return min(max(time.Since(start)/4, time.Second), 3*time.Second)
}

// Event is a change to an object. A deleted object comes in its last state.
type Event struct {
	Object  object.Object
	Deleted bool
}

var (
	errWatchEnded = errors.New("the watch ended")
	errWatchQuiet = errors.New("the watch was silent")
)

// watch calls handle with each change after a resource version, until it returns true. It returns errWatchQuiet
// if none comes for so long, and errWatchEnded if changes cannot be followed, for whatever reason.
func (c *Conn) watch(ctx context.Context, q Query, resourceVersion string, quiet time.Duration, handle func(Event) (bool, error)) error {
	select {
	case c.watches <- struct{}{}:
		defer func() { <-c.watches }()
	default:
		return errWatchEnded
	}
	ctx, cancel := context.WithCancel(ctx)
	events := make(chan Event)
	go func() {
		defer close(events)
		c.stream(ctx, q, resourceVersion, events)
	}()
	defer func() {
		cancel()
		for range events { //nolint:revive // Draining joins the reader.
		}
	}()

	for {
		select {
		case event, open := <-events:
			if !open {
				return errWatchEnded
			}
			if done, err := handle(event); done || err != nil {
				return err
			}
		case <-time.After(quiet):
			return errWatchQuiet
		}
	}
}

func (c *Conn) stream(ctx context.Context, q Query, resourceVersion string, events chan<- Event) {
	collection := q.Type.Ref(q.Namespace, "")
	path, err := pathOf(collection)
	if err != nil {
		return
	}
	query := q.values()
	query.Set("watch", "true")
	query.Set("resourceVersion", resourceVersion)
	resp, err := c.open(ctx, request{method: http.MethodGet, path: path, query: query, accept: q.Detail.accept("")})
	if err != nil {
		return
	}
	defer resp.Body.Close()
	for decoder := json.NewDecoder(resp.Body); ; {
		var raw json.RawMessage
		if decoder.Decode(&raw) != nil {
			return
		}
		// An event of the type ERROR holds a Status.
		event := object.Decode(raw)
		if !isObject(collection, event.Map("object")) {
			return
		}
		events <- Event{Object: stamp(q.Type, event.Map("object")), Deleted: event.Text("type") == "DELETED"}
	}
}

// Follow is how to wait for one object.
type Follow struct {
	Ref    object.Ref
	Detail Detail
	// Interval is the longest pause between polls, if it is set.
	Interval time.Duration
}

// Until calls check with the object, starting from its known state, until check returns true.
// Where changes cannot be watched it polls, and a missing object is then a deleted Event with no Object.
func (c *Conn) Until(ctx context.Context, f Follow, known object.Object, check func(Event) (bool, error)) error {
	q := Query{
		Type: f.Ref.Type, Namespace: f.Ref.Namespace, Detail: f.Detail,
		Fields: fields.OneTermEqualSelector("metadata.name", f.Ref.Name).String(),
	}
	last := Event{Object: known, Deleted: known == nil}
	handle := func(event Event) (bool, error) {
		// Some aggregated APIs ignore selectors.
		if event.Object.Name() != f.Ref.Name {
			return false, nil
		}
		return check(event)
	}
	start := time.Now()
	for backoff, first := (Backoff{Max: f.Interval}), true; ; first = false {
		if done, err := check(last); done || err != nil {
			return err
		}
		switch err := c.watch(ctx, q, last.Object.ResourceVersion(), quietLimit(start), handle); {
		case errors.Is(err, errWatchQuiet):
		case !errors.Is(err, errWatchEnded):
			return err
		case !first:
			if err := backoff.Wait(ctx, 0); err != nil {
				return err
			}
		}
		obj, err := c.Find(ctx, f.Ref, f.Detail)
		if err != nil {
			return err
		}
		last = Event{Object: obj, Deleted: obj == nil}
	}
}

// UntilNone waits until no object of a query is pending, starting from a known list.
// If the wait fails it returns those that still are.
func (c *Conn) UntilNone(ctx context.Context, q Query, known List, pending func(object.Object) bool) ([]object.Object, error) {
	q.Optional = false
	left := map[string]object.Object{}
	handle := func(event Event) (bool, error) {
		delete(left, event.Object.UID())
		if !event.Deleted && pending(event.Object) {
			left[event.Object.UID()] = event.Object
		}
		return len(left) == 0, nil
	}
	for backoff, start := (Backoff{}), time.Now(); ; {
		clear(left)
		for _, item := range known.Items {
			_, _ = handle(Event{Object: item})
		}
		if len(left) == 0 {
			return nil, nil
		}
		err := c.watch(ctx, q, known.ResourceVersion, quietLimit(start), handle)
		if err == nil {
			return nil, nil
		}
		if errors.Is(err, errWatchEnded) {
			_ = backoff.Wait(ctx, 0) // The search reports the end of ctx.
		}
		results, err := c.Search(ctx, q, nil)
		switch {
		case IsNotServed(err):
			// Discovery still names a kind for a moment after its CRD has gone.
		case err != nil:
			return slices.Collect(maps.Values(left)), err
		case len(results) == 0:
			return nil, nil
		case results[0].Forbidden:
			return slices.Collect(maps.Values(left)), fmt.Errorf("listing %s is forbidden", q.Type.Resource)
		default:
			q, known = results[0].Query, results[0].List
		}
	}
}
