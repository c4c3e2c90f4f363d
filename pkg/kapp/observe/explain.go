package observe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/cluster"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ready"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Explanation is why an object is not ready.
type Explanation struct {
	Reasons []string
	// Pods are a workload's unready pods.
	Pods []object.Object
}

// logLines is how much of a container's log explains its failure.
const logLines = 10

// Explain reads an object's conditions, pods and events, and perhaps logs. What cannot be read is left out.
func (c *Cluster) Explain(ctx context.Context, live object.Object, withLogs bool) Explanation {
	ctx = cluster.Observe(ctx, nil)
	reasons := ready.BadConditions(live)
	if live.GroupKind() == object.Namespace {
		reasons = append(reasons, c.holdingNamespace(ctx, live.Name())...)
	}
	reasons = append(reasons, c.warningEvents(ctx, live)...)
	pods, _ := c.Selected(ctx, live, object.Pods)
	pods = slices.DeleteFunc(pods, func(pod object.Object) bool { return !ready.IsUnready(pod) })
	// The newest are those of the latest template.
	slices.SortStableFunc(pods, object.NewestFirst)
	for i, pod := range pods[:min(len(pods), 2)] {
		about := slices.Concat(ready.PodReasons(live, pod, withLogs), c.warningEvents(ctx, pod))
		if withLogs && i == 0 {
			about = append(about, c.lastLines(ctx, pod)...)
		}
		for _, reason := range about {
			reasons = append(reasons, "pod "+pod.Name()+": "+reason)
		}
	}
	return Explanation{Reasons: reasons, Pods: pods}
}

func (c *Cluster) lastLines(ctx context.Context, pod object.Object) []string {
	container, previous := ready.FailedContainer(pod)
	if container == "" {
		return nil
	}
	log, _ := c.Conn.Logs(ctx, pod.Namespace(), pod.Name(), container, previous, logLines)
	if log = strings.TrimSpace(log); log == "" {
		return nil
	}
	// One text, so that a secret of several lines is still recognised.
	return []string{"the log of container " + container + " ends:\n" + log}
}

// Selected returns the objects of a type that a workload's selector picks. A Pod picks itself.
func (c *Cluster) Selected(ctx context.Context, workload object.Object, t object.Type) ([]object.Object, error) {
	if workload.GroupKind() == t.GroupKind() {
		return []object.Object{workload}, nil
	}
	var selector metav1.LabelSelector
	if !object.IsWorkload(workload.GroupKind()) || workload.Map("spec", "selector") == nil {
		return nil, nil
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(workload.Map("spec", "selector"), &selector); err != nil {
		return nil, err
	}
	labels, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil || labels.Empty() {
		return nil, err
	}
	list, err := c.Conn.List(ctx, cluster.Query{Type: t, Namespace: workload.Namespace(), Labels: labels.String()})
	return list.Items, err
}

// warningEvents returns the latest few.
func (c *Cluster) warningEvents(ctx context.Context, obj object.Object) []string {
	list, _ := c.Conn.List(ctx, cluster.Query{
		Type: object.Events, Namespace: cmp.Or(obj.Namespace(), metav1.NamespaceDefault),
		Fields: fields.Set{"involvedObject.uid": obj.UID(), "type": "Warning"}.String(),
	})
	slices.SortStableFunc(list.Items, func(a, b object.Object) int { return cmp.Compare(b.Text("lastTimestamp"), a.Text("lastTimestamp")) })
	var reasons []string
	for _, event := range list.Items[:min(len(list.Items), 2)] {
		reasons = append(reasons, "event "+event.Text("reason")+": "+event.Text("message"))
	}
	return reasons
}

func (c *Cluster) holdingNamespace(ctx context.Context, name string) []string {
	held, _ := c.contents(ctx, name)
	var reasons []string
	for _, obj := range held.Objects {
		if finalizers := obj.Finalizers(); len(finalizers) > 0 {
			reasons = append(reasons, fmt.Sprintf("%s/%s has the finalizers %s", obj.Kind(), obj.Name(), strings.Join(finalizers, ", ")))
		}
	}
	if namespace, _ := c.Conn.Get(ctx, object.Namespaces.Ref("", name), cluster.Whole); namespace != nil {
		for _, condition := range namespace.Maps("status", "conditions") {
			if condition.Text("status") == "True" {
				reasons = append(reasons, condition.Text("message"))
			}
		}
	}
	return reasons
}
