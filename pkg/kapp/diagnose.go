package kapp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// diagnosisTime bounds the reads that explain a failure, which come after the deadline.
const diagnosisTime = 5 * time.Second

// withUnready adds to a failure what each unfinished step was waiting for.
func (s *session) withUnready(ctx context.Context, failure error) error {
	if failure == nil {
		return nil
	}
	waiting := slices.DeleteFunc(slices.Clone(s.steps), func(st *step) bool { return st.awaiting == "" })
	if len(waiting) == 0 {
		return failure
	}
	// After Ctrl-C the user wants the prompt back, not an explanation.
	explain := !errors.Is(ctx.Err(), context.Canceled)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), diagnosisTime)
	defer cancel()
	explained := waiting[:min(len(waiting), 20)]
	lines, _ := parallel.Collect(context.WithoutCancel(ctx), waiting, func(_ context.Context, st *step) ([]string, error) {
		line := st.key + ": " + s.masker.About(st.subject(), st.awaiting)
		if explain && slices.Contains(explained, st) {
			line += s.reasons(ctx, st)
		}
		return []string{line}, nil
	})
	return fmt.Errorf("%w\n\nNot finished:%s", failure, bullets(lines))
}

// reasons explains an unready object from its conditions, pods and events, each on a line of its own.
// What cannot be read is left out.
func (s *session) reasons(ctx context.Context, st *step) string {
	if st.ref.Resource == "" || st.live == nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, diagnosisTime)
	defer cancel()
	ctx = cluster.Observe(ctx, nil)

	reasons := badConditions(st.live)
	if st.ref.GroupKind() == object.Namespace {
		reasons = append(reasons, s.holdingNamespace(ctx, st.ref.Name)...)
	}
	reasons = append(reasons, s.warningEvents(ctx, st.live)...)
	for _, pod := range s.unreadyPods(ctx, st.live) {
		for _, reason := range slices.Concat(podReasons(pod), s.warningEvents(ctx, pod)) {
			reasons = append(reasons, "pod "+pod.Name()+": "+reason)
		}
	}
	var out strings.Builder
	for _, reason := range reasons {
		out.WriteString("\n      " + s.masker.About(st.subject(), reason))
	}
	return out.String()
}

func joinWords(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

func badConditions(obj object.Object) []string {
	var reasons []string
	for _, c := range obj.Maps("status", "conditions") {
		kind := c.Text("type")
		negative := strings.Contains(kind, "Fail") || strings.Contains(kind, "Error") || kind == "Degraded" || kind == "Stalled"
		if (c.Text("status") == "True") == negative {
			reasons = append(reasons, joinWords(kind+"="+c.Text("status"), c.Text("reason"), c.Text("message")))
		}
	}
	return reasons
}

func (s *session) unreadyPods(ctx context.Context, workload object.Object) []object.Object {
	if workload.GroupKind() == object.Pod {
		return []object.Object{workload}
	}
	var selector metav1.LabelSelector
	if !object.IsWorkload(workload.GroupKind()) || workload.Map("spec", "selector") == nil ||
		runtime.DefaultUnstructuredConverter.FromUnstructured(workload.Map("spec", "selector"), &selector) != nil {
		return nil
	}
	labels, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil || labels.Empty() {
		return nil
	}
	list, _ := s.conn.List(ctx, cluster.Query{Type: object.Pods, Namespace: workload.Namespace(), Labels: labels.String()})
	pods := slices.DeleteFunc(list.Items, func(pod object.Object) bool {
		return pod.Condition("Ready").Text("status") == "True" || pod.Text("status", "phase") == "Succeeded"
	})
	return pods[:min(len(pods), 2)]
}

// podReasons leaves out a container's termination message, which can be the end of its log.
func podReasons(pod object.Object) []string {
	var reasons []string
	if scheduled := pod.Condition("PodScheduled"); scheduled.Text("status") == "False" {
		reasons = append(reasons, joinWords(scheduled.Text("reason"), scheduled.Text("message")))
	}
	for _, c := range slices.Concat(pod.Maps("status", "initContainerStatuses"), pod.Maps("status", "containerStatuses")) {
		if waiting := c.Map("state", "waiting"); waiting != nil {
			reasons = append(reasons, joinWords("container "+c.Text("name"), waiting.Text("reason"), waiting.Text("message")))
		}
		for _, state := range []string{"state", "lastState"} {
			if code, _ := c.Int(state, "terminated", "exitCode"); code != 0 {
				reasons = append(reasons, joinWords(fmt.Sprintf("container %s exited with code %d", c.Text("name"), code), c.Text(state, "terminated", "reason")))
			}
		}
	}
	if len(reasons) == 0 {
		reasons = append(reasons, joinWords(pod.Text("status", "phase"), pod.Text("status", "reason"), "not ready"))
	}
	return reasons
}

// warningEvents returns the latest few.
func (s *session) warningEvents(ctx context.Context, obj object.Object) []string {
	list, _ := s.conn.List(ctx, cluster.Query{
		Type: object.Events, Namespace: cmp.Or(obj.Namespace(), metav1.NamespaceDefault),
		Fields: fields.Set{"involvedObject.uid": obj.UID(), "type": "Warning"}.String(),
	})
	slices.SortStableFunc(list.Items, func(a, b object.Object) int { return cmp.Compare(b.Text("lastTimestamp"), a.Text("lastTimestamp")) })
	var reasons []string
	for _, event := range list.Items[:min(len(list.Items), 2)] {
		reasons = append(reasons, joinWords("event "+event.Text("reason"), event.Text("message")))
	}
	return reasons
}

func (s *session) holdingNamespace(ctx context.Context, name string) []string {
	contents, _ := s.contents(ctx, name)
	var reasons []string
	for _, result := range contents {
		for _, obj := range result.List.Items {
			if finalizers := obj.Finalizers(); len(finalizers) > 0 {
				reasons = append(reasons, fmt.Sprintf("%s/%s has the finalizers %s", obj.Kind(), obj.Name(), strings.Join(finalizers, ", ")))
			}
		}
	}
	if namespace, _ := s.conn.Get(ctx, object.Namespaces.Ref("", name), cluster.Whole); namespace != nil {
		for _, c := range namespace.Maps("status", "conditions") {
			if c.Text("status") == "True" {
				reasons = append(reasons, c.Text("message"))
			}
		}
	}
	return firstFew(reasons)
}

// hint says what to do about a refusal whose remedy is the provider's or kapp's.
func hint(st *step, err error) string {
	switch {
	case st.live != nil && apierrors.IsInvalid(err) &&
		cluster.Says(err, "immutable", "may not change", "updates to statefulset spec", "cannot change", "updates to"):
		return fmt.Sprintf("\nThat field cannot be changed in place%s. To have the object deleted and made anew, annotate it with %s: fallback-on-replace",
			changedFields(st), object.UpdateStrategy)
	case cluster.IsUnknownField(err):
		return "\nCorrect the field, or set allow_unknown_fields = true to let the server drop it"
	case cluster.IsNotFound(err) && strings.HasPrefix(err.Error(), "namespaces "):
		return "\nAdd the Namespace to the manifests, or make this resource depend on the one that has it"
	}
	return ""
}

// changedFields names what the plan changed, as the server often names only a parent such as spec.
func changedFields(st *step) string {
	if st.before == nil || st.before.Revision == st.entry.Revision {
		return ""
	}
	return " (the manifest changes " + st.entry.Changed + ")"
}
