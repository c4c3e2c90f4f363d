package provider

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func TestADestroyAndATakerInEitherOrder(t *testing.T) {
	claim := object.ID{GroupKind: object.PersistentVolumeClaim, Namespace: "shop", Name: "data"}
	service := object.ID{GroupKind: object.Service, Namespace: "shop", Name: "db"}
	db, store := record.App{Namespace: "shop", Name: "db"}, record.App{Namespace: "shop", Name: "store"}
	merging := taker{appKey: appKey{"here", store}, adoptFrom: []record.App{db}}
	stranger := taker{appKey: appKey{"here", store}}
	readdressed := taker{appKey: appKey{"here", db}, isNew: true}
	const target, moved = "Apply with -target", "add a moved block"

	for name, c := range map[string]struct {
		taker taker
		// wanted is nil if the taker's objects are unknown.
		wanted   []object.ID
		consents bool
		// left and refusal are the outcome if the taker is planned first, and lateRefusal if the destroy is.
		left                 []object.ID
		refusal, lateRefusal string
	}{
		"a merge":                         {taker: merging, wanted: []object.ID{claim, service}, left: []object.ID{claim, service}, lateRefusal: target},
		"a merge of no data":              {taker: merging, wanted: []object.ID{service}, left: []object.ID{service}, lateRefusal: target},
		"a merge of nothing":              {taker: merging, wanted: []object.ID{}},
		"a claim without adopt_from":      {taker: stranger, wanted: []object.ID{claim}, left: []object.ID{claim}, lateRefusal: target},
		"a Service without adopt_from":    {taker: stranger, wanted: []object.ID{service}, left: []object.ID{service}},
		"a merge of unknown objects":      {taker: merging, refusal: target, lateRefusal: target},
		"unknown objects of a stranger":   {taker: stranger},
		"a merge in another cluster":      {taker: taker{appKey: appKey{"there", store}, adoptFrom: merging.adoptFrom}, wanted: []object.ID{claim}},
		"a merge in an unknown cluster":   {taker: taker{appKey: appKey{"", store}, adoptFrom: merging.adoptFrom, anywhere: true}, refusal: target, lateRefusal: target},
		"a merge in an unknown namespace": {taker: taker{appKey: appKey{"here", record.App{Name: "store"}}, adoptFrom: []record.App{{Name: "db"}}}, refusal: target, lateRefusal: target},
		"a merge of unknown apps":         {taker: taker{appKey: merging.appKey, fromAny: true}, refusal: target, lateRefusal: target},
		"a new address":                   {taker: readdressed, wanted: []object.ID{claim}, refusal: moved, lateRefusal: moved},
		"a new address, unknown objects":  {taker: readdressed, refusal: moved, lateRefusal: moved},
		"a new address, without the data": {taker: readdressed, wanted: []object.ID{service}},
		"a new address, with consent":     {taker: readdressed, wanted: []object.ID{claim}, consents: true},
	} {
		t.Run(name, func(t *testing.T) {
			giver := ending{appKey: appKey{"here", db}, objects: []object.ID{claim, service}, consents: c.consents}
			announce := func(w *wants) error {
				if c.wanted == nil {
					return w.doubt(c.taker)
				}
				return w.want(c.taker, c.wanted)
			}
			assertRefusal := func(want string, err error) {
				if want == "" {
					assert.NoError(t, err)
				} else {
					assert.ErrorContains(t, err, want)
				}
			}

			w := newWants()
			require.NoError(t, announce(w))
			heirs, err := w.end(giver)
			assertRefusal(c.refusal, err)
			var left []object.ID
			for _, id := range giver.objects {
				// The apply is another process, which has heard of no taker.
				if newWants().besides(giver.appKey, heirs)(t.Context(), id) == "shop/store" {
					left = append(left, id)
				}
			}
			assert.Equal(t, c.left, left)

			w = newWants()
			heirs, err = w.end(giver)
			require.NoError(t, err)
			assert.Empty(t, heirs)
			assertRefusal(c.lateRefusal, announce(w))
		})
	}
}
