package cluster

import (
	"errors"
	"time"
)

// outageLifetime is how long an outage stands. That is enough for the apps that are queued to hear of it.
const outageLifetime = 10 * time.Second

// outage is a request's finding that the server has never answered, for all its patience. Terraform works on
// ten resources at a time, so a dead cluster's apps would hold up every other cluster's if each found out anew.
type outage struct {
	err      error
	patience time.Duration
	found    time.Time
}

func (c *Conn) noteOutage(err error, patience time.Duration) {
	if _, unreachable := errors.AsType[*UnreachableError](err); unreachable && patience > 0 {
		c.outage.Store(&outage{err: err, patience: patience, found: time.Now()})
	}
}

// knownOutage returns the error of a request that has just waited in vain, for as long as this one would.
func (c *Conn) knownOutage(patience time.Duration) error {
	last := c.outage.Load()
	if last == nil || c.reached.Load() || patience > last.patience || time.Since(last.found) > outageLifetime {
		return nil
	}
	return last.err
}
