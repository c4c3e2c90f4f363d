package render

import (
	"context"
	"encoding/base64"
	"slices"
	"sync"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/helm"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// answers is a cluster as far as it is known. It asks the live one, if it has one, each question once.
type answers struct {
	live         helm.Cluster
	capabilities helm.Capabilities
	objects      map[helm.Query]object.Object
}

// recorded returns the settled and the current answers of a memory.
func recorded(m Memory, lookups []lookup) (settled map[helm.Query]object.Object, current *answers) {
	settled, current = map[helm.Query]object.Object{}, &answers{capabilities: m.Capabilities, objects: map[helm.Query]object.Object{}}
	for _, l := range lookups {
		settled[l.Query], current.objects[l.Query] = l.Settled, l.Current
	}
	return settled, current
}

// anticipate asks at once what a chart would ask one question after another. After a failure, the chart asks
// again and reports it.
func (a *answers) anticipate(ctx context.Context, queries []helm.Query) {
	var mu sync.Mutex
	_ = parallel.Do(ctx,
		func(ctx context.Context) error {
			if served, err := a.live.Capabilities(ctx); err == nil {
				a.capabilities = served
			}
			return nil
		},
		func(ctx context.Context) error {
			return parallel.Each(ctx, queries, func(ctx context.Context, query helm.Query) error {
				if found, err := a.live.Lookup(ctx, query); err == nil {
					mu.Lock()
					defer mu.Unlock()
					a.objects[query] = found
				}
				return nil
			})
		})
}

// questions is one render's use of the answers.
type questions struct {
	*answers
	asked map[helm.Query]bool
	// guessed says that a question had no answer, and got that of an empty cluster.
	guessed bool
	// scramble alters the data of Secrets.
	scramble bool
}

func (a *answers) ask() *questions { return &questions{answers: a, asked: map[helm.Query]bool{}} }

func (q *questions) Capabilities(ctx context.Context) (_ helm.Capabilities, err error) {
	switch {
	case q.capabilities.KubeVersion != "":
	case q.live != nil:
		q.capabilities, err = q.live.Capabilities(ctx)
	default:
		q.guessed = true
		return helm.DefaultCapabilities(), nil
	}
	return q.capabilities, err
}

func (q *questions) Lookup(ctx context.Context, query helm.Query) (_ object.Object, err error) {
	found, known := q.objects[query]
	switch {
	case known:
	case q.live != nil:
		if found, err = q.live.Lookup(ctx, query); err != nil {
			return nil, err
		}
		q.objects[query] = found
	default:
		q.guessed = true
	}
	q.asked[query] = true
	if q.scramble && query.Kind == object.Secret.Kind && found != nil {
		found = found.Copy()
		for _, secret := range found.WithItems() {
			for key := range secret.Map("data") {
				secret.Map("data")[key] = base64.StdEncoding.EncodeToString([]byte("scrambled"))
			}
		}
	}
	return found, nil
}

// addTo notes in lookups the answers that a deployed render used.
func (q *questions) addTo(lookups []lookup) []lookup {
	for query := range q.asked {
		if !slices.ContainsFunc(lookups, func(l lookup) bool { return l.Query == query }) {
			lookups = append(lookups, lookup{Query: query, Settled: q.objects[query], Current: q.objects[query]})
		}
	}
	return lookups
}
