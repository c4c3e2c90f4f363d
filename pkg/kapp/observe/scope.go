package observe

import (
	"context"
	"maps"
	"slices"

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

func (o *observation) knownScope() scope {
	sc := scope{types: map[schema.GroupKind]object.Type{}, namespaces: map[string]bool{}}
	for _, entry := range o.Known().Entries {
		if entry.Ref.Resource != "" && (entry.Role == ledger.Owned || entry.Role == ledger.Hook) {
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
func (o *observation) widen(ctx context.Context, sc scope) (scope, error) {
	everyKind := o.Options.AllKinds || !o.App.HasRecord()
	wider := scope{types: maps.Clone(sc.types), namespaces: maps.Clone(sc.namespaces)}
	var unknown []schema.GroupKind
	if o.snapshot.Record != nil {
		for _, namespace := range o.snapshot.Record.Namespaces() {
			wider.namespaces[namespace] = true
		}
		if o.Prior == nil {
			// If the record is a restored copy, its objects are beside it and not where it says.
			wider.namespaces[o.snapshot.Record.Ref.Namespace] = true
		}
		if used := o.snapshot.Record.Meta.UsedGKs; used != nil {
			unknown = slices.DeleteFunc(slices.Clone(*used), func(kind schema.GroupKind) bool { return sc.types[kind].Resource != "" })
		} else {
			everyKind = true
		}
	}
	if everyKind {
		clear(wider.namespaces)
	} else if len(unknown) == 0 {
		return wider, nil
	}

	catalog, err := o.catalogWith(ctx, func(catalog *cluster.Catalog) bool {
		return !slices.ContainsFunc(unknown, func(kind schema.GroupKind) bool { _, served := catalog.Preferred(kind); return !served })
	})
	if err != nil {
		return wider, err
	}
	for _, kind := range unknown {
		if t, served := o.recordedType(catalog, kind); served {
			wider.types[kind] = t
		} else if err := catalog.Failing(kind.Group); err != nil && !o.Options.IgnoreFailingAPIs {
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
func (o *observation) recordedType(catalog *cluster.Catalog, kind schema.GroupKind) (object.Type, bool) {
	preferred, served := catalog.Preferred(kind)
	if !served || slices.Contains(o.snapshot.Record.Meta.UsedGVs, preferred.GVK().GroupVersion()) {
		return preferred, served
	}
	for _, version := range o.snapshot.Record.Meta.UsedGVs {
		if t, found := catalog.Exact(version.WithKind(kind.Kind)); found && version.Group == kind.Group {
			return t, true
		}
	}
	return preferred, true
}

// queries returns the lists that cover a scope. One namespace is listed by itself, which costs the server less.
func (o *observation) queries(sc scope) []cluster.Query {
	namespaces := []string{""}
	if len(sc.namespaces) == 1 || o.Options.OnlyKnownNamespaces {
		namespaces = o.fallbackNamespaces(sc)
	}
	var queries []cluster.Query
	for _, t := range sc.types {
		for _, namespace := range namespaces {
			q := cluster.Query{Type: t, Namespace: t.Ref(namespace, "").Namespace, Labels: o.label.Selector(), Detail: o.detail}
			if !slices.Contains(queries, q) {
				queries = append(queries, q)
			}
		}
	}
	return queries
}

func (o *observation) fallbackNamespaces(sc scope) []string {
	if len(sc.namespaces) == 0 {
		return []string{o.App.Namespace}
	}
	return slices.Sorted(maps.Keys(sc.namespaces))
}
