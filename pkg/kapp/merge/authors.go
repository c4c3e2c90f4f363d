package merge

import "github.com/carvel-dev/terraform-provider-carvel/pkg/object"

// ByControllers reports whether controllers, and no person or deploy, have written an object.
func ByControllers(live object.Object) bool {
	own := ownersOf(live)
	return len(own) > 0 && !own.by(editor|self)
}
