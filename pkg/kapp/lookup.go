package kapp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ready"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// Lookup asks for one live object, whoever made it.
type Lookup struct {
	// Selector has a kind and a name.
	bundle.Selector
	Goals []ready.Goal
}

// Waits reports whether a kind or an object that is missing is waited for.
func (l Lookup) Waits() bool { return len(l.Goals) > 0 }

// Get returns a live object. Unlike all else from this package, that is not masked.
func (c *Client) Get(ctx context.Context, lookup Lookup) (object.Object, error) {
	search := &search{Lookup: lookup, client: c}
	_, err := newReporter(Request{}).conclude(ctx, parallel.Safely(func() error {
		err := search.run(ctx)
		if ctx.Err() != nil && search.awaited != "" && err != nil {
			return errors.New(search.awaited)
		}
		return err
	}))
	return search.found, err
}

type search struct {
	Lookup
	client *Client
	// awaited says what the search was last waiting for.
	awaited string
	found   object.Object
}

func (s *search) run(ctx context.Context) error {
	t, err := s.findType(ctx)
	if err != nil {
		return err
	}
	conn, ref := s.client.cluster.Conn, t.Ref(cmp.Or(s.Namespace, "default"), s.Name)
	live, err := conn.Find(ctx, ref, cluster.Whole)
	switch {
	case err != nil:
		return err
	case live == nil && !s.Waits():
		return fmt.Errorf("there is no %s in the cluster at %s; a wait_for block would wait for it", ref, conn.Server())
	}
	start := time.Now()
	reports := slices.ContainsFunc(s.Goals, ready.Goal.IsConventional) && s.client.cluster.Reports(ctx, t)
	return conn.Until(ctx, cluster.Follow{Ref: ref}, live, func(event cluster.Event) (bool, error) {
		if event.Deleted {
			s.awaited = "waiting for it to exist"
			return false, nil
		}
		return s.judge(ready.Subject{Live: event.Object, Earlier: live, Waited: time.Since(start), Reports: reports})
	})
}

func (s *search) judge(subject ready.Subject) (done bool, _ error) {
	for _, goal := range s.Goals {
		switch verdict := goal.Judge(subject); verdict.State {
		case ready.Failed:
			return false, errors.New(verdict.Reason)
		case ready.Waiting:
			s.awaited = verdict.Reason
			return false, nil
		case ready.Ready:
		}
	}
	s.found = withoutBookkeeping(subject.Live)
	return true, nil
}

func (s *search) findType(ctx context.Context) (object.Type, error) {
	start := time.Now()
	for backoff, since := (cluster.Backoff{}), (time.Time{}); ; {
		catalog, err := s.client.cluster.Conn.Catalog(ctx, since)
		if err != nil {
			return object.Type{}, err
		}
		t, err := typeNamed(s.Kind, catalog.Types())
		switch {
		case !errors.Is(err, errNotServed):
			return t, err
		case since.IsZero():
			// The catalog may be older than a CRD of the same apply.
			since = start.Add(-time.Nanosecond)
			continue
		case !s.Waits():
			_, group, qualified := strings.Cut(s.Kind, ".")
			if failing := catalog.Failing(group); qualified && failing != nil {
				return t, failing
			}
			return t, err
		}
		s.awaited, since = "waiting for the cluster to serve the kind "+s.Kind, time.Now()
		if err := backoff.Wait(ctx, 0); err != nil {
			return t, err
		}
	}
}

var errNotServed = errors.New("the cluster does not serve the kind")

// typeNamed finds the type for "Kind" or "Kind.group". Kubernetes' own kinds keep their bare names,
// so that a new CRD does not change what a configuration reads.
func typeNamed(kind string, types []object.Type) (object.Type, error) {
	var named, builtIn []object.Type
	for _, t := range types {
		switch {
		case !(bundle.Selector{Kind: kind}).Matches(object.ID{GroupKind: t.GroupKind()}):
			continue
		case t.Group == "":
			return t, nil
		case object.BuiltIn(t.GroupKind()):
			builtIn = append(builtIn, t)
		}
		named = append(named, t)
	}
	switch {
	case len(named) == 0:
		return object.Type{}, fmt.Errorf("%w %s", errNotServed, kind)
	case len(named) == 1:
		return named[0], nil
	case len(builtIn) == 1:
		return builtIn[0], nil
	}
	var names []string
	for _, t := range named {
		names = append(names, t.GroupKind().String())
	}
	slices.Sort(names)
	return object.Type{}, fmt.Errorf("several groups have the kind %s; write one of %s", kind, strings.Join(names, ", "))
}

// withoutBookkeeping drops what tools keep for themselves. Their copies of a manifest can hold values that
// the object no longer has, and would double its size.
func withoutBookkeeping(live object.Object) object.Object {
	delete(live.Map("metadata"), "managedFields")
	for key := range live.Annotations() {
		if key == object.LastApplied || key == object.Patched || strings.HasPrefix(key, object.Original) {
			delete(live.Annotations(), key)
		}
	}
	return live
}
