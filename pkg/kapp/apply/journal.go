package apply

import (
	"errors"
	"net/http"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Journal is what an apply did, whether or not it succeeded.
type Journal struct {
	// Upserts are the ChangeSet's, as they ended.
	Upserts []plan.Change
	// Record is the app's record, and Recorded says that the apply got as far as writing it.
	Record   *record.Record
	Recorded bool

	mu     sync.Mutex
	writes []plan.Write
	// patches holds the first write to each patched object.
	patches []patchWrite
}

// note files a request by its outcome. One that the server did not clearly refuse may have been carried out:
// a conflict, too, can be with an earlier try whose answer was lost.
func (j *Journal) note(c plan.Change, op plan.Op, stored object.Object, err error, retried bool) (filed bool) {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	refused := answered && status.ErrStatus.Code < http.StatusInternalServerError || cluster.IsUnanswered(err)
	if refused && (!retried || !cluster.IsConflict(err)) {
		return false
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	c.Op = op
	j.writes = append(j.writes, plan.Write{Change: c, Stored: stored, Confirmed: err == nil})
	return true
}

// Empty reports whether the apply sent nothing that could have changed an object.
func (j *Journal) Empty() bool { return len(j.writes) == 0 }

// Writes returns, in order, the requests that were one of these operations.
func (j *Journal) Writes(ops ...plan.Op) []plan.Write {
	return slices.DeleteFunc(slices.Clone(j.writes), func(w plan.Write) bool { return !slices.Contains(ops, w.Op) })
}
