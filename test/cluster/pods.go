package cluster

import (
	"context"
	_ "embed"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A pod is ready at once, and a Job's pod then succeeds, unless it has one of
// these images or annotations. stages.yaml gives them their meaning.
const (
	// ImageUnpullable stays in ImagePullBackOff.
	ImageUnpullable = "cluster.test/unpullable"
	// ImageInvalid stays in InvalidImageName.
	ImageInvalid = "cluster.test/INVALID"
	// ImageCrashing stays in CrashLoopBackOff, or fails if its restartPolicy is Never.
	ImageCrashing = "cluster.test/crashing"

	// AnnotationDelay makes a pod take this long to start, such as "3s".
	AnnotationDelay = "cluster.test/delay"
	// AnnotationHold, with any value, keeps a pod Pending or a LoadBalancer
	// Service without an address until it is removed from that object.
	AnnotationHold = "cluster.test/hold"
)

//go:embed stages.yaml
var podStages []byte

// readyNode has no address, so the API server never dials a kubelet.
func readyNode() *corev1.Node {
	const name = "node"
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("10k"),
		corev1.ResourceMemory:           resource.MustParse("100Ti"),
		corev1.ResourceEphemeralStorage: resource.MustParse("100Ti"),
		corev1.ResourcePods:             resource.MustParse("100k"),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name:   name,
			Labels: map[string]string{corev1.LabelOSStable: "linux", corev1.LabelHostname: name},
		},
		Status: corev1.NodeStatus{
			Capacity:    capacity,
			Allocatable: capacity,
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}

// awaitFirstPod proves the controller manager, the scheduler and kwok at work:
// admission refuses the pod until the first has made a ServiceAccount.
func (c *Cluster) awaitFirstPod(ctx context.Context) error {
	pods := c.Client.CoreV1().Pods(metav1.NamespaceDefault)
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "first"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "first", Image: "first"}}},
	}
	err := c.await(ctx, "the controller manager", func() error {
		_, err := pods.Create(ctx, pod, metav1.CreateOptions{})
		return err
	})
	if err != nil {
		return err
	}
	err = c.await(ctx, "a pod to run", func() error {
		live, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
		if err == nil && live.Status.Phase != corev1.PodRunning {
			return fmt.Errorf("pod is %s", live.Status.Phase)
		}
		return err
	})
	if err != nil {
		return err
	}
	return pods.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
}
