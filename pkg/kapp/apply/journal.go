package apply

import (
	"slices"
	"sync"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
)

// Journal is what an apply did, whether or not it succeeded.
type Journal struct {
	// Done holds each write in order. A change's Op is what was done, and its Live what was there before.
	Done []plan.Change
	// Upserts are the ChangeSet's, as they ended.
	Upserts []plan.Change
	// Record is the app's record, and Recorded says that the apply got as far as writing it.
	Record   *record.Record
	Recorded bool

	mu sync.Mutex
}

func (j *Journal) add(c plan.Change, op plan.Op) {
	j.mu.Lock()
	defer j.mu.Unlock()
	c.Op = op
	j.Done = append(j.Done, c)
}

// Of returns the writes that were one of these operations.
func (j *Journal) Of(ops ...plan.Op) []plan.Change {
	return slices.DeleteFunc(slices.Clone(j.Done), func(c plan.Change) bool { return !slices.Contains(ops, c.Op) })
}
