package kapp

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// scope is where to look for an app's objects.
type scope struct {
	types      map[schema.GroupKind]object.Type
	namespaces map[string]bool
}

func (s *session) knownScope() scope {
	sc := scope{types: map[schema.GroupKind]object.Type{}, namespaces: map[string]bool{}}
	for _, entry := range s.prior.InCluster() {
		if entry.Role == ledger.Owned {
			sc.add(entry.Ref)
		}
	}
	return sc
}

func (sc scope) add(ref object.Ref) {
	sc.types[ref.GroupKind()] = ref.Type
	if ref.Namespace != "" {
		sc.namespaces[ref.Namespace] = true
	}
}

// widen adds what the record says beyond state: a failed run or the kapp program may have deployed more.
func (s *session) widen(ctx context.Context, sc scope, everyKind bool) (scope, error) {
	wider := scope{types: maps.Clone(sc.types), namespaces: maps.Clone(sc.namespaces)}
	var unknown []schema.GroupKind
	if s.record != nil {
		for _, namespace := range s.record.Namespaces() {
			wider.namespaces[namespace] = true
		}
		if used := s.record.Meta.UsedGKs; used != nil {
			unknown = slices.DeleteFunc(slices.Clone(*used), func(kind schema.GroupKind) bool { return sc.types[kind].Resource != "" })
		} else {
			everyKind = true
		}
	}
	if everyKind = everyKind || !s.hasRecord(); everyKind {
		clear(wider.namespaces)
	} else if len(unknown) == 0 {
		return wider, nil
	}

	catalog, err := s.catalogWith(ctx, func(catalog *cluster.Catalog) bool {
		return !slices.ContainsFunc(unknown, func(kind schema.GroupKind) bool { _, served := catalog.Preferred(kind); return !served })
	})
	if err != nil {
		return wider, err
	}
	for _, kind := range unknown {
		if t, served := s.recordedType(catalog, kind); served {
			wider.types[kind] = t
		} else if err := catalog.Failing(kind.Group); err != nil && !s.flags.ResourceTypesFlags.IgnoreFailingAPIServices {
			return wider, err
		}
	}
	for _, t := range catalog.Sweepable() {
		if everyKind && wider.types[t.GroupKind()].Resource == "" {
			wider.types[t.GroupKind()] = t
		}
	}
	return wider, nil
}

// recordedType prefers the version that the app was deployed with, in which its objects read as they were written.
func (s *session) recordedType(catalog *cluster.Catalog, kind schema.GroupKind) (object.Type, bool) {
	preferred, served := catalog.Preferred(kind)
	if !served || slices.Contains(s.record.Meta.UsedGVs, preferred.GVK().GroupVersion()) {
		return preferred, served
	}
	for _, version := range s.record.Meta.UsedGVs {
		if t, found := catalog.Exact(version.WithKind(kind.Kind)); found && version.Group == kind.Group {
			return t, true
		}
	}
	return preferred, true
}

// catalogWith returns the cached catalog if that will do, and otherwise one that is no older than this call.
func (s *session) catalogWith(ctx context.Context, suffices func(*cluster.Catalog) bool) (*cluster.Catalog, error) {
	now := time.Now()
	catalog, err := s.conn.Catalog(ctx, time.Time{})
	if err != nil || suffices(catalog) {
		return catalog, err
	}
	return s.conn.Catalog(ctx, now.Add(-time.Nanosecond))
}

// awaitType waits until the cluster serves the type that find looks for.
func (s *session) awaitType(ctx context.Context, find func(*cluster.Catalog) (object.Type, bool)) (object.Type, error) {
	for backoff, since := (cluster.Backoff{}), (time.Time{}); ; {
		catalog, err := s.conn.Catalog(ctx, since)
		if err != nil {
			return object.Type{}, err
		}
		if t, served := find(catalog); served {
			return t, nil
		}
		since = time.Now()
		if err := backoff.Wait(ctx, 0); err != nil {
			return object.Type{}, err
		}
	}
}

// queries returns the lists that cover a scope. One namespace is listed by itself, which costs the server less.
func (s *session) queries(sc scope, detail cluster.Detail) []cluster.Query {
	namespaces := []string{""}
	if len(sc.namespaces) == 1 || s.flags.ResourceTypesFlags.ScopeToFallbackAllowedNamespaces {
		namespaces = s.fallbackNamespaces(sc)
	}
	var queries []cluster.Query
	for _, t := range sc.types {
		for _, namespace := range namespaces {
			q := cluster.Query{Type: t, Namespace: t.Ref(namespace, "").Namespace, Labels: s.label.Selector(), Detail: detail}
			if !slices.Contains(queries, q) {
				queries = append(queries, q)
			}
		}
	}
	return queries
}

func (s *session) fallbackNamespaces(sc scope) []string {
	if len(sc.namespaces) == 0 {
		return []string{s.App.Namespace}
	}
	return slices.Sorted(maps.Keys(sc.namespaces))
}
