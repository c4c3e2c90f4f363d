package ready

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// IsUnready reports whether a pod neither serves nor has done its work.
func IsUnready(pod object.Object) bool {
	return pod.Condition("Ready").Text("status") != "True" && pod.Text("status", "phase") != "Succeeded"
}

func statusesOf(pod object.Object) []object.Object {
	return slices.Concat(pod.Maps("status", "initContainerStatuses"), pod.Maps("status", "containerStatuses"))
}

func containerNamed(pod object.Object, name string) object.Object {
	for _, container := range pod.Map("spec").Containers() {
		if container.Text("name") == name {
			return container
		}
	}
	return nil
}

// Hopeless says why a workload is certain never to become ready, going by its unready pods, or returns "".
// A crash loop or a failed pull is no such reason: what the pod lacks may be about to be deployed.
func Hopeless(workload object.Object, pods []object.Object) string {
	for _, pod := range pods {
		for _, status := range statusesOf(pod) {
			name, reason := status.Text("name"), status.Text("state", "waiting", "reason")
			current := containerNamed(pod, name).Text("image") == containerNamed(workload.PodTemplate(), name).Text("image")
			switch {
			case pod.Terminating():
			case current && reason == "InvalidImageName":
				return "the image name of its container " + name + " is not valid"
			case !current && blocksRollout(workload, pod) && strings.Contains(reason, "Image"):
				return "its rollout is held up by a pod that cannot start"
			}
		}
	}
	return ""
}

// blocksRollout reports whether a StatefulSet waits for an unready pod of an earlier template, which it never replaces.
func blocksRollout(workload, pod object.Object) bool {
	return workload.GroupKind() == object.StatefulSet && Observed(workload).State == Ready &&
		(workload.Text("spec", "podManagementPolicy") != "Parallel" || workload.Text("spec", "updateStrategy", "type") == "OnDelete") &&
		pod.Labels().Text("controller-revision-hash") != workload.Text("status", "updateRevision")
}

// Stuck returns those of a workload's unready pods that it would replace, but for their not being ready.
func Stuck(workload object.Object, pods []object.Object) []object.Object {
	if workload.Text("spec", "updateStrategy", "type") == "OnDelete" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(pods), func(pod object.Object) bool {
		// A partition keeps some pods at the last revision that was complete.
		held := pod.Labels().Text("controller-revision-hash") == workload.Text("status", "currentRevision")
		return held || pod.Terminating() || !blocksRollout(workload, pod) || !pod.OwnedOnlyBy(map[string]bool{workload.UID(): true})
	})
}

// PodReasons says why a workload's pod is not ready. A termination message that Kubernetes may have taken from
// the container's log is left out unless logs may be shown.
func PodReasons(workload, pod object.Object, withLogs bool) []string {
	var reasons []string
	if blocksRollout(workload, pod) {
		reasons = append(reasons, fmt.Sprintf("it has an earlier template, and a StatefulSet does not replace a pod that is not ready. "+
			"Delete it, which keeps its claims: kubectl delete pod -n %s %s", pod.Namespace(), pod.Name()))
	}
	if scheduled := pod.Condition("PodScheduled"); scheduled.Text("status") == "False" {
		reasons = append(reasons, joinWords(scheduled.Text("reason"), scheduled.Text("message")))
	}
	for _, c := range statusesOf(pod) {
		if waiting := c.Map("state", "waiting"); waiting != nil {
			reasons = append(reasons, joinWords("container "+c.Text("name"), waiting.Text("reason"), waiting.Text("message")))
		}
		if end, _ := failedRun(c); end != nil {
			message := strings.TrimSpace(end.Text("message"))
			if !withLogs && containerNamed(pod, c.Text("name")).Text("terminationMessagePolicy") == "FallbackToLogsOnError" {
				message = ""
			}
			reasons = append(reasons, joinWords(fmt.Sprintf("container %s exited with code %d", c.Text("name"), count(end, "exitCode")), end.Text("reason"), message))
		}
	}
	if len(reasons) == 0 {
		reasons = append(reasons, joinWords(pod.Text("status", "phase"), pod.Text("status", "reason"), "not ready"))
	}
	return reasons
}

// failedRun returns how a container last failed, or nil, and whether it has been started again since.
func failedRun(status object.Object) (end object.Object, previous bool) {
	for _, state := range []string{"state", "lastState"} {
		if end := status.Map(state, "terminated"); count(end, "exitCode") != 0 {
			return end, state == "lastState"
		}
	}
	return nil, false
}

// FailedContainer names the container whose log explains a pod best, or returns "". previous says that it is
// the log of its run before the current one.
func FailedContainer(pod object.Object) (name string, previous bool) {
	for _, status := range statusesOf(pod) {
		if end, previous := failedRun(status); end != nil {
			return status.Text("name"), previous
		}
	}
	for _, status := range statusesOf(pod) {
		if status.Map("state", "running") != nil && status["ready"] != true {
			return status.Text("name"), false
		}
	}
	return "", false
}
