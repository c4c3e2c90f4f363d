package kapp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/flags"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ready"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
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
func (c *Client) Inspect(ctx context.Context, app App) (Inspection, error) {
	s := c.newSession(Common{App: app}, flags.Shared{})
	result := Inspection{Addresses: map[string]string{}, Statuses: map[string]string{}}
	_, err := s.conclude(parallel.Safely(func() error { return s.inspect(ctx, &result) }))
	return result, err
}

func (s *session) inspect(ctx context.Context, result *Inspection) error {
	if err := s.findRecord(ctx); err != nil {
		return err
	}
	if s.hasRecord() {
		if s.record == nil {
			return fmt.Errorf("there is no app %s in the cluster at %s", s.App, s.conn.Server())
		}
		s.label = s.record.Label()
	}
	sc, err := s.widen(ctx, s.knownScope(), false)
	if err != nil {
		return err
	}
	listed := s.newListing(cluster.Whole)
	if err := listed.cover(ctx, sc); err != nil {
		return err
	}
	if err := listed.requireSight(); err != nil {
		return err
	}
	defaults, err := rules.New(nil)
	if err != nil {
		return err
	}

	result.Ready = s.record == nil || !s.record.Unfinished()
	for _, f := range listed.objects.sorted() {
		if !f.obj.Deployed() {
			continue
		}
		verdict, err := ready.Judge(ctx, defaults, ready.Subject{Live: f.obj})
		if err != nil {
			return err
		}
		result.Ready = result.Ready && (verdict.State == ready.Ready || f.obj.Annotations().Has(object.DisableWait))

		key := f.ref.ID().UniqueKey(s.App.Namespace, func(key string) bool { return result.Statuses[key] != "" })
		status, err := json.Marshal(f.obj.Ensure("status"))
		if err != nil {
			return err
		}
		result.Statuses[key] = string(status)
		if points := f.obj.Maps("status", "loadBalancer", "ingress"); len(points) > 0 {
			result.Addresses[key] = cmp.Or(points[0].Text("hostname"), points[0].Text("ip"))
		}
	}
	return nil
}
