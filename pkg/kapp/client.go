// Package kapp deploys, refreshes, inspects and deletes apps. Each verb observes the cluster, has the plan
// decide, and applies that. What it returns holds no secret.
package kapp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/apply"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/mask"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/observe"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/textdiff"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// Client works on the apps of one cluster. It is safe for concurrent use. A Pool copies it for each
// further login to that cluster, so what the apps share is kept behind pointers.
type Client struct {
	cluster  *observe.Cluster
	accepted *apply.Accepted
	// locks holds a *parallel.Mutex by app, so that a create and a delete of one app never interleave.
	locks *sync.Map
}

// NewClient sends no request.
func NewClient(config *rest.Config) (*Client, error) {
	conn, err := cluster.New(config)
	if err != nil {
		return nil, err
	}
	return &Client{accepted: &apply.Accepted{}, cluster: &observe.Cluster{Conn: conn}, locks: &sync.Map{}}, nil
}

// Request is what each verb takes.
type Request struct {
	plan.Spec
	// Progress, if set, gets a line for each thing that is done or awaited.
	Progress func(line string)
	// WantedBy, if set, names another app of the same run that is about to deploy an object, or returns "".
	WantedBy func(context.Context, object.ID) string
	// RollbackTime, if set, asks that a failed update be rolled back, and gives that a context of its own.
	RollbackTime func() (context.Context, func())
	// Sensitive holds values that no message may show, beside those of the objects.
	Sensitive []string
	// MadeUp holds those that the diff may not show either, and Masked the fields that have held them or looked-up ones.
	MadeUp []string
	Masked mask.Fields
	// Refreshed, if set, spares a Check reading again what the same run's refresh has read.
	Refreshed *observe.Reading
	// Diff, if set, asks for Report.Diff.
	Diff *textdiff.Options
}

// Result is what state is to hold.
type Result struct {
	// Gone means that nothing of the app is left in the cluster that it was deployed to.
	Gone    bool
	Objects map[string]string
	// Ledger is nil unless it has changed.
	Ledger *ledger.Ledger
	// Reading is a refresh's.
	Reading *observe.Reading
}

// operate runs one verb on one app.
func (c *Client) operate(ctx context.Context, req Request, verb func(*reporter, plan.Spec) error) (Report, error) {
	req.Fresh = plan.Fresh{Label: record.NewLabel(), Salt: rand.Text(), SealKey: rand.Text(), Nonce: strconv.FormatInt(time.Now().UnixNano(), 10)}
	r := newReporter(req)
	return r.conclude(ctx, parallel.Safely(func() error {
		lock, _ := c.locks.LoadOrStore(req.App, &parallel.Mutex{})
		release, err := lock.(*parallel.Mutex).Lock(ctx)
		if err != nil {
			return err
		}
		defer release()
		return verb(r, req.Renamed())
	}))
}

func (c *Client) env(r *reporter) apply.Env {
	return apply.Env{Cluster: c.cluster, Reporter: r, Accepted: c.accepted, WantedBy: r.req.WantedBy}
}

// Refresh compares an app in the cluster with what was last deployed. It writes nothing.
func (c *Client) Refresh(ctx context.Context, req Request) (result Result, _ Report, _ error) {
	report, err := c.operate(ctx, req, func(r *reporter, spec plan.Spec) error {
		reading, err := c.cluster.Refresh(ctx, spec)
		if err != nil {
			return err
		}
		r.observed(reading.Snapshot())
		status, err := plan.Refresh(ctx, spec, reading.Snapshot())
		if status != nil {
			r.planned(status.Secrets, status.Warnings)
			result = Result{Gone: status.Gone, Objects: status.Objects, Ledger: status.Ledger, Reading: reading}
		}
		return err
	})
	return result, report, err
}

// answerTime is how long a plan waits for the first answer of a cluster that may not exist yet.
const answerTime = 5 * time.Second

// Check does all of a deploy up to its first write. An Error that is Refused says that a deploy would now be,
// and one that is Certain that nothing else in the run can change that.
func (c *Client) Check(ctx context.Context, req Request) (Report, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer time.AfterFunc(answerTime, func() {
		if !c.cluster.Conn.Reached() {
			cancel()
		}
	}).Stop()
	return c.operate(ctx, req, func(r *reporter, spec plan.Spec) error {
		_, err := c.planDeploy(ctx, r, spec, true)
		return err
	})
}

// Deploy applies the bundle in order, waits until it is ready, and prunes. All refusals that can be foreseen
// come before the first write.
func (c *Client) Deploy(ctx context.Context, req Request) (result Result, _ Report, _ error) {
	report, err := c.operate(ctx, req, func(r *reporter, spec plan.Spec) error {
		cs, err := c.planDeploy(ctx, r, spec, false)
		if err != nil {
			return err
		}
		journal, err := apply.Deploy(ctx, c.env(r), cs)
		r.applied(journal)
		if err == nil {
			result.Ledger, result.Objects = cs.Outcome(journal.Upserts, journal.Record)
			return nil
		}
		// It is worded now, as a rollback may outlast the timeout.
		failure := r.failure(ctx, err)
		interrupted := errors.Is(ctx.Err(), context.Canceled)
		if req.RollbackTime != nil && !spec.New && !interrupted && !journal.Empty() {
			c.rollBack(r, cs, journal)
		}
		return failure
	})
	return result, report, err
}

func (c *Client) rollBack(r *reporter, cs *plan.ChangeSet, journal *apply.Journal) {
	ctx, cancel := r.req.RollbackTime()
	defer cancel()
	short, err := apply.Rollback(ctx, c.env(r), cs, journal)
	r.report.Rollback = &Rollback{Unready: short.Unready}
	for _, failure := range short.NotRestored {
		r.report.Rollback.NotRestored = append(r.report.Rollback.NotRestored, r.problem(failure))
	}
	if err != nil {
		r.report.Rollback.Err = r.failure(ctx, err)
	}
}

func (c *Client) planDeploy(ctx context.Context, r *reporter, spec plan.Spec, forPlan bool) (*plan.ChangeSet, error) {
	snapshot, err := c.cluster.Deploy(ctx, spec, r.req.Refreshed)
	if err != nil {
		return nil, err
	}
	r.observed(snapshot)
	cs, err := plan.Deploy(ctx, spec, snapshot)
	if cs != nil {
		r.planned(cs.Secrets, cs.Warnings)
	}
	if err != nil {
		return nil, err
	}
	if err := r.printDiff(ctx, cs); err != nil {
		return nil, err
	}
	findings, err := apply.Check(ctx, c.env(r), cs, forPlan)
	return cs, cmp.Or(err, r.checked(findings, forPlan))
}

// Delete deletes an app's objects in order, waits for what they made to go too, and deletes the record last.
func (c *Client) Delete(ctx context.Context, req Request) (Report, error) {
	return c.operate(ctx, req, func(r *reporter, spec plan.Spec) error {
		defer c.cluster.Conn.Deleting()()
		snapshot, swept, err := c.cluster.Destroy(ctx, spec)
		if err != nil {
			return err
		}
		r.observed(snapshot)
		cs, err := plan.Destroy(spec, snapshot)
		if err != nil {
			return err
		}
		r.planned(cs.Secrets, cs.Warnings)
		if err := r.printDiff(ctx, cs); err != nil {
			return err
		}
		journal, err := apply.Destroy(ctx, c.env(r), cs, swept)
		r.applied(journal)
		return err
	})
}
