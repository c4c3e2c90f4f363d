package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/fields"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// recheck is how often a quiet watch asks its condition again, as wait rules may depend on the time
// and on other objects.
const recheck = 2 * time.Second

// Event is a change to an object. A deleted object comes in its last state.
type Event struct {
	Object  object.Object
	Deleted bool
}

var errWatchEnded = errors.New("the watch ended")

// watch calls handle with each change after a resource version, and with a zero Event now and then,
// until it returns true. It returns errWatchEnded if changes cannot be followed, for whatever reason.
func (c *Conn) watch(ctx context.Context, q Query, resourceVersion string, handle func(Event) (bool, error)) error {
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

	ticker := time.NewTicker(recheck)
	defer ticker.Stop()
	for {
		event, open := Event{}, true
		select {
		case event, open = <-events:
		case <-ticker.C:
		}
		if !open {
			return errWatchEnded
		}
		if done, err := handle(event); done || err != nil {
			return err
		}
	}
}

func (c *Conn) stream(ctx context.Context, q Query, resourceVersion string, events chan<- Event) {
	path, err := pathOf(q.Type.Ref(q.Namespace, ""))
	if err != nil {
		return
	}
	query := q.values()
	query.Set("watch", "true")
	query.Set("resourceVersion", resourceVersion)
	// A watch can stall silently behind a proxy; ending it makes the caller look for itself.
	query.Set("timeoutSeconds", "30")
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
		event, err := c.decode(raw)
		if err != nil || event.Text("type") == "ERROR" {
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
		if event.Object != nil {
			last = event
		}
		return check(last)
	}
	for backoff, first := (Backoff{Max: f.Interval}), true; ; first = false {
		if done, err := check(last); done || err != nil {
			return err
		}
		if err := c.watch(ctx, q, last.Object.ResourceVersion(), handle); !errors.Is(err, errWatchEnded) {
			return err
		}
		if !first {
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
		if event.Object != nil {
			delete(left, event.Object.UID())
			if !event.Deleted && pending(event.Object) {
				left[event.Object.UID()] = event.Object
			}
		}
		return len(left) == 0, nil
	}
	for backoff := (Backoff{}); ; {
		clear(left)
		for _, item := range known.Items {
			_, _ = handle(Event{Object: item})
		}
		if len(left) == 0 {
			return nil, nil
		}
		err := c.watch(ctx, q, known.ResourceVersion, handle)
		if err == nil {
			return nil, nil
		}
		if err = backoff.Wait(ctx, 0); err == nil {
			known, err = c.List(ctx, q)
		}
		if IsNotServed(err) {
			return nil, nil
		}
		if err != nil {
			return slices.Collect(maps.Values(left)), err
		}
	}
}
