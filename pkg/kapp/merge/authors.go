package merge

import "github.com/carvel-dev/terraform-provider-carvel/pkg/object"

// ByControllers reports whether controllers, and no person or deploy, have written an object.
func ByControllers(live object.Object) bool {
	own := ownersOf(live)
	return len(own) > 0 && !own.all().includes(editor|self)
}

// Author names the tool or controller that made an object, or returns "".
func Author(live object.Object) string {
	for _, entry := range live.Maps("metadata", "managedFields") {
		if entry.Text("subresource") == "" {
			return entry.Text("manager")
		}
	}
	return ""
}
