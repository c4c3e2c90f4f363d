package provider

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/preview"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/render"
)

// refresh reads the app, and asks the cluster again what its charts asked.
func (c kappCall) refresh(ctx context.Context, req kapp.Request) (status kapp.Result, report kapp.Report, _ error) {
	memory, err := render.Remembered(c.prior)
	if err != nil {
		return status, report, err
	}
	var replies render.Replies
	// What the charts cannot ask matters only if the app turns out to exist.
	var unanswered error
	err = parallel.Do(ctx,
		func(ctx context.Context) error {
			replies, unanswered = memory.Ask(ctx, c.client.ForCharts(time.Time{}))
			return nil
		},
		func(ctx context.Context) (err error) {
			status, report, err = c.client.Refresh(ctx, req)
			return err
		})
	if err != nil || status.Gone || len(memory.Releases) == 0 {
		return status, report, err
	}
	if unanswered == nil {
		c.refreshCharts(&status, memory, replies)
	}
	return status, report, unanswered
}

// refreshCharts adds to a refresh what the cluster now answers to the charts' questions.
func (c kappCall) refreshCharts(status *kapp.Result, before render.Memory, replies render.Replies) {
	l := cmp.Or(status.Ledger, c.prior)
	app := render.App{Ledger: l, Drifted: map[string]bool{}, Absent: len(l.InCluster()) > 0}
	inSync := preview.Objects(l, l.Sealed != nil)
	for _, entry := range l.InCluster() {
		shown, present := status.Objects[entry.Key]
		app.Drifted[entry.UID], app.Absent = shown != inSync[entry.Key], app.Absent && (!present || entry.Events != "")
	}
	after, lost := before.Refresh(replies, app, time.Now())
	if lost && status.Objects[plan.AppKey] == "" {
		status.Objects[plan.AppKey] = "the Secret of the values that its charts made up is missing"
	}
	if !reflect.DeepEqual(before, after) {
		l.Charts, status.Ledger = after.Encode(), l
	}
}
