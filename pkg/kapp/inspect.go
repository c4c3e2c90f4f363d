package kapp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ready"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Inspection is the state of an app's objects, by key.
type Inspection struct {
	// Ready says that the last change succeeded, and that every object is ready by kapp's rules.
	Ready bool
	// Addresses holds the first load balancer address of each Service and Ingress that has one.
	Addresses map[string]string
	// Statuses holds each object's status as JSON.
	Statuses map[string]string
}

// Inspect reads an app, whoever deployed it.
func (c *Client) Inspect(ctx context.Context, app record.App) (Inspection, error) {
	result := Inspection{Addresses: map[string]string{}, Statuses: map[string]string{}}
	_, err := c.operate(ctx, Request{Spec: plan.Spec{App: app}}, func(r *reporter, spec plan.Spec) error {
		reading, err := c.cluster.Refresh(ctx, spec)
		if err != nil {
			return err
		}
		snapshot := reading.Snapshot()
		if app.HasRecord() && snapshot.Record == nil {
			return fmt.Errorf("there is no app %s in the cluster at %s", app, snapshot.Cluster.Server)
		}
		r.observed(snapshot)
		return result.read(ctx, app, snapshot)
	})
	return result, err
}

func (in *Inspection) read(ctx context.Context, app record.App, snapshot *plan.Snapshot) error {
	defaults, err := rules.New(nil)
	if err != nil {
		return err
	}
	in.Ready = snapshot.Record == nil || !snapshot.Record.Unfinished()
	for _, live := range snapshot.Labelled.Sorted() {
		if !live.Deployed() {
			continue
		}
		verdict, err := ready.Judge(ctx, defaults, ready.Subject{Live: live.Object})
		if err != nil {
			return err
		}
		in.Ready = in.Ready && (verdict.State == ready.Ready || live.Annotations().Has(object.DisableWait))
		key := live.Ref.ID().UniqueKey(app.Namespace, func(key string) bool { return in.Statuses[key] != "" })
		status, err := json.Marshal(live.Ensure("status"))
		if err != nil {
			return err
		}
		in.Statuses[key] = string(status)
		if points := live.Maps("status", "loadBalancer", "ingress"); len(points) > 0 {
			in.Addresses[key] = cmp.Or(points[0].Text("hostname"), points[0].Text("ip"))
		}
	}
	return nil
}
