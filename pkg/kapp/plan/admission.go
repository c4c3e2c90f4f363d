package plan

import (
	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/merge"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// MayBeRewritten reports whether a second write could do harm through a webhook that changes the object at
// every write: its pods would roll again, or a value of the manifest's would be rewritten twice.
func (c Change) MayBeRewritten() bool {
	return object.Rolls(c.Ref.GroupKind()) || !merge.Covers(substance(c.Live), substance(c.Manifest))
}

// IsRewrittenIn reports whether the answer to a write of metadata has more changed than that.
func (c Change) IsRewrittenIn(answer object.Object) bool {
	return len(fieldpath.Changed(substance(c.Live), substance(answer))) > 0
}

func substance(obj object.Object) map[string]any {
	content := obj.Outline().Content()
	delete(content, "metadata")
	return content
}
