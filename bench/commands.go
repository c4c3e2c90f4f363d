package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"golang.org/x/sync/errgroup"
)

// programsAtOnce matches Terraform's default parallelism.
const programsAtOnce = 10

// errPlanNotEmpty still counts as a measurement, with a note.
var errPlanNotEmpty = errors.New("the plan was not empty")

// trial is one tool at work on one workload.
type trial struct {
	workload        workload
	apps            []app
	tool            tool
	peerParallelism int
	dir             *workdir
}

func (t trial) usesTerraform() bool { return t.tool != toolKapp && t.tool != toolYtt }

// perform runs the commands that a step's time covers.
func (t trial) perform(ctx context.Context, s step) error {
	switch {
	case t.tool == toolKapp:
		return t.eachApp(func(a app) error { return t.kapp(ctx, s, a) })
	case t.tool == toolYtt:
		return t.eachApp(func(a app) error { return t.dir.run(ctx, "ytt", "-f", manifestPath(a), "-f", "overlay.yml") })
	case t.workload.suite == suiteRender:
		return t.terraform(ctx, "plan", fmt.Sprint("-var=idle=", t.tool == toolIdle))
	case s == stepPlan:
		err := t.terraform(ctx, "plan", "-detailed-exitcode")
		if exitCode(err) == 2 {
			return errPlanNotEmpty
		}
		return err
	case s == stepDestroy:
		return t.terraform(ctx, "destroy", "-auto-approve")
	case s == stepChange && t.workload.suite == suiteRollback:
		return expectRollback(t.terraform(ctx, "apply", "-auto-approve"))
	case s == stepCreate && t.tool == toolKubernetes && t.apps[0].hasOwnKinds():
		// It cannot plan a custom resource until the CRD exists.
		if err := t.terraform(ctx, "apply", "-auto-approve", "-target=kubernetes_manifest.definitions"); err != nil {
			return err
		}
	}
	return t.terraform(ctx, "apply", "-auto-approve")
}

func (t trial) terraform(ctx context.Context, args ...string) error {
	if slices.Contains(peers, t.tool) {
		args = append(args, fmt.Sprint("-parallelism=", t.peerParallelism))
	}
	return t.dir.run(ctx, "terraform", args...)
}

func (t trial) kapp(ctx context.Context, s step, a app) error {
	args := []string{"--app", a.name, "--namespace", a.name, "--yes"}
	if s == stepDestroy {
		return t.dir.run(ctx, "kapp", append(args, "delete")...)
	}
	args = append(args, "deploy", "--file", manifestPath(a))
	if s != stepPlan {
		return t.dir.run(ctx, "kapp", args...)
	}
	const noChanges, pendingChanges = 2, 3
	switch err := t.dir.run(ctx, "kapp", append(args, "--diff-run", "--diff-exit-status")...); exitCode(err) {
	case noChanges:
		return nil
	case pendingChanges:
		return errPlanNotEmpty
	default:
		return err
	}
}

func (t trial) eachApp(do func(app) error) error {
	var group errgroup.Group
	group.SetLimit(programsAtOnce)
	for _, a := range t.apps {
		group.Go(func() error { return do(a) })
	}
	return group.Wait()
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return 0
}
