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

// Deletion says what an object that is being deleted still waits for.
func Deletion(obj object.Object) string {
	if finalizers := obj.Finalizers(); len(finalizers) > 0 {
		return fmt.Sprintf("waiting for its deletion, held by the finalizers %s", strings.Join(finalizers, ", "))
	}
	return "waiting for its deletion"
}
