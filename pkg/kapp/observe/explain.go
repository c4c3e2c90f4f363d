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

// Explain says why an object is not ready, from its conditions, pods and events. What cannot be read is left out.
func (c *Cluster) Explain(ctx context.Context, live object.Object) []string {
	ctx = cluster.Observe(ctx, nil)
	reasons := ready.BadConditions(live)
	if live.GroupKind() == object.Namespace {
		reasons = append(reasons, c.holdingNamespace(ctx, live.Name())...)
	}
	reasons = append(reasons, c.warningEvents(ctx, live)...)
	pods, _ := c.Selected(ctx, live, object.Pods)
	pods = slices.DeleteFunc(pods, func(pod object.Object) bool {
		return pod.Condition("Ready").Text("status") == "True" || pod.Text("status", "phase") == "Succeeded"
	})
	for _, pod := range pods[:min(len(pods), 2)] {
		for _, reason := range slices.Concat(ready.PodReasons(pod), c.warningEvents(ctx, pod)) {
			reasons = append(reasons, "pod "+pod.Name()+": "+reason)
		}
	}
	return reasons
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
