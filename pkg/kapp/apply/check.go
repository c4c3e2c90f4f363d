package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// dryRunTime bounds a dry run's wait for a webhook that does not answer.
const dryRunTime = 5 * time.Second

// Finding is what a check expects of one change.
type Finding struct {
	Err     *plan.ObjectError
	Outlook plan.Outlook
}

// Accepted remembers the dry runs that the server passed. Terraform plans a resource again just before it applies it,
// and the apply need not ask the same twice.
type Accepted struct{ trials sync.Map }

// trial is a write to one state of an object. Accepted holds the manifest that was tried.
type trial struct {
	app             record.App
	ref             object.Ref
	event           bundle.Event
	resourceVersion string
}

// check is the dry run of a ChangeSet.
type check struct {
	*run
	*plan.Checker
	// forPlan also asks what only a plan has use for, as an apply says it when it happens.
	forPlan bool
}

// Check tries every write as a dry run, and stores nothing. For a plan it also warns of what will be replaced or
// left in place, and of deprecated APIs.
func Check(ctx context.Context, env Env, cs *plan.ChangeSet, forPlan bool) ([]Finding, error) {
	k := &check{run: newRun(env, cs), Checker: cs.Checker(), forPlan: forPlan}
	hooks := cs.Hooks(deployEvents...)
	changes := slices.DeleteFunc(slices.Concat(cs.Upserts, hooks), func(c plan.Change) bool { return !k.Checkable(c) })
	if forPlan {
		if lines := plan.DescribeHooks(hooks); len(lines) > 0 {
			env.Reporter.Warn(plan.HooksSummary, plan.Change{}, strings.Join(lines, "\n"))
		}
		k.warnOfMissing()
		changes = append(changes, cs.Removals...)
	}
	return parallel.Collect(ctx, changes, func(ctx context.Context, c plan.Change) ([]Finding, error) {
		if c.Item == nil {
			return nil, k.removal(ctx, c)
		}
		key := trial{cs.App, c.Ref, c.Event, c.Live.ResourceVersion()}
		if passed, _ := env.Accepted.trials.LoadAndDelete(key); !forPlan && reflect.DeepEqual(passed, c.Item.Manifest) {
			return nil, nil
		}
		findings, conclusive, err := k.upsert(cluster.Observe(ctx, serverWarnings{k, c}), c)
		if conclusive && len(findings) == 0 && forPlan {
			env.Accepted.trials.Store(key, c.Item.Manifest)
		}
		return findings, cmp.Or(ctx.Err(), err)
	})
}

func (k *check) removal(ctx context.Context, c plan.Change) error {
	if c.Op == plan.Delete {
		held, err := k.holdings(ctx, c)
		if err != nil {
			return err
		}
		held.WantedBy = ""
		c.Reason = k.Spare(c, held)
	} else if c.Reason == "" {
		c.Reason = "it is marked to be kept"
	}
	// The plan names volumes without asking the cluster, unless the manifests are write-only.
	if !plan.HoldsData(c.Ref.GroupKind()) || k.WriteOnly {
		k.warnLeft("Will be left in place", c)
	}
	return nil
}

// upsert tries a write, and a pod of it. conclusive says that the server judged both.
func (k *check) upsert(ctx context.Context, c plan.Change) (findings []Finding, conclusive bool, _ error) {
	body, err := k.Content(ctx, c)
	if err != nil {
		return nil, false, &plan.ObjectError{Change: c, Err: err}
	}
	var refusal, podRefusal error
	err = parallel.Do(ctx,
		func(ctx context.Context) error {
			refusal = k.write(ctx, c, body)
			return nil
		},
		func(ctx context.Context) error {
			changes := c.Op == plan.Create || len(fieldpath.Changed(body.PodTemplate().Get("spec"), c.Live.PodTemplate().Get("spec"))) > 0
			if changes && !k.NamespaceIsNew(c) {
				podRefusal = k.tryPod(ctx, body, k.MakesAccountOf(body))
			}
			return nil
		})
	if _, refused := errors.AsType[*plan.RefusalError](refusal); refused {
		return []Finding{{&plan.ObjectError{Change: c, Err: refusal}, plan.Foreseen}}, true, err
	}
	findings = k.judge(c, refusal, plan.Certain)
	switch AnswerOf(podRefusal).Objection {
	case plan.PodSecurity:
		findings = append(findings, k.judge(c, fmt.Errorf("its pods would be refused: %w", podRefusal), plan.Foreseen)...)
	case plan.Denied:
		// A policy may treat the controller that makes the pods otherwise than this user.
		findings = append(findings, k.judge(c, fmt.Errorf("its pods may be refused: %w", podRefusal), plan.Possible)...)
	default:
	}
	return findings, refusal == nil, err
}

func (k *check) judge(c plan.Change, refusal error, atMost plan.Outlook) []Finding {
	answer := AnswerOf(refusal)
	outlook := min(k.Foresee(c, answer), atMost)
	// In a plan it is common that the credentials only read, or that another resource is yet to make the namespace.
	usual := answer.Objection == plan.Unauthorized || answer.Objection == plan.NoNamespace
	if outlook == plan.Explained || k.forPlan && usual {
		return nil
	}
	return []Finding{{&plan.ObjectError{Change: c, Err: refusal}, outlook}}
}

// write returns the error that a change's write would end in, by its strategy.
func (k *check) write(ctx context.Context, c plan.Change, body object.Object) error {
	var err error
	switch {
	case c.Op == plan.Create:
		return k.create(ctx, c, body)
	case k.Strategy(c) != bundle.AlwaysReplace:
		// A controller's write since the observation would be a conflict, which says nothing.
		for range 3 {
			if _, err = k.conn.Update(ctx, c.Ref.Type, body, k.dryRun(c)); !cluster.IsConflict(err) {
				break
			}
			live, getErr := k.conn.Get(ctx, c.Ref, cluster.MetadataOnly)
			if live == nil {
				return getErr
			}
			// The pod is being tried from the same body.
			body = body.Copy()
			body.Map("metadata")["resourceVersion"] = live.ResourceVersion()
		}
		if !k.fallsBack(c, err) {
			return err
		}
	}
	if _, _, err := k.prepareReplacement(ctx, c); err != nil {
		return err
	}
	if k.forPlan && c.Event == "" {
		k.report.Warn("Will be deleted and made anew", c, "")
	}
	return nil
}

// create tries an object whose namespace is yet to be made in another, where only its validity counts.
func (k *check) create(ctx context.Context, c plan.Change, body object.Object) error {
	var err error
	if !k.NamespaceIsNew(c) {
		if _, err = k.conn.Create(ctx, c.Ref.Type, body, k.dryRun(c)); AnswerOf(err).Objection != plan.NoNamespace {
			return err
		}
	}
	elsewhere := body.Copy()
	elsewhere.Map("metadata")["namespace"] = metav1.NamespaceDefault
	_, refusal := k.conn.Create(cluster.Observe(ctx, nil), c.Ref.Type, elsewhere, k.dryRun(c))
	if objection := AnswerOf(refusal).Objection; objection == plan.Invalid || objection == plan.UnknownField {
		return refusal
	}
	if k.ProvidesNamespace(c) {
		return nil
	}
	return err
}

func (r *run) dryRun(c plan.Change) cluster.WriteOptions {
	options := r.writeOptions(c)
	options.DryRun, options.Timeout, options.Answer = true, dryRunTime, cluster.MetadataOnly
	return options
}

// tryPod returns the error with which the server would refuse a workload's pods.
func (r *run) tryPod(ctx context.Context, workload object.Object, accountMissing bool) error {
	pod := plan.TrialPod(workload)
	if pod == nil {
		return nil
	}
	options := cluster.WriteOptions{DryRun: true, Timeout: dryRunTime, AllowUnknownFields: true, Answer: cluster.MetadataOnly}
	ctx = cluster.Observe(ctx, nil)
	if !accountMissing {
		if _, err := r.conn.Create(ctx, object.Pods, pod, options); !cluster.Says(err, "error looking up service account") {
			return err
		}
	}
	// The account is looked up before Pod Security is, which can judge the pod without it.
	delete(pod.Map("spec"), "serviceAccountName")
	delete(pod.Map("spec"), "serviceAccount")
	if _, err := r.conn.Create(ctx, object.Pods, pod, options); AnswerOf(err).Objection == plan.PodSecurity {
		return err
	}
	return nil
}

// serverWarnings passes on those warnings of a dry run that a reviewer can act on. The apply shows them all.
type serverWarnings struct {
	*check
	change plan.Change
}

func (serverWarnings) Retrying(error) {}

func (w serverWarnings) ServerWarning(text string) {
	security := strings.Contains(text, "PodSecurity") && !w.NamespaceChanges(w.change)
	matters := strings.Contains(text, "is deprecated") || strings.HasPrefix(text, "unknown field") || strings.HasPrefix(text, "Validation failed")
	if w.forPlan && (security || matters) {
		w.report.Warn(serverWarningSummary, w.change, text)
	}
}
