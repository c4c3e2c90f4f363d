package ready

import (
	"fmt"
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func joinWords(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// BadConditions words the conditions of an object that tell of trouble.
func BadConditions(obj object.Object) []string {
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

// PodReasons says why a pod is not ready. It leaves out a container's termination message, which can be the end of its log.
func PodReasons(pod object.Object) []string {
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

// Deletion says what an object that is being deleted still waits for.
func Deletion(obj object.Object) string {
	if finalizers := obj.Finalizers(); len(finalizers) > 0 {
		return fmt.Sprintf("waiting for its deletion, held by the finalizers %s", strings.Join(finalizers, ", "))
	}
	return "waiting for its deletion"
}
