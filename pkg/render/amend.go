package render

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/manifest"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// amend rewrites the files of the output that are to keep something which cannot be rendered again.
func (r *release) amend(ctx context.Context) {
	if len(r.pins) == 0 && len(r.substitutes) == 0 {
		return
	}
	for i, file := range r.output.Manifests {
		parsed, _, _ := manifest.Parse(ctx, []source.File{file})
		var text []byte
		changed := false
		for _, o := range parsed {
			substituted, pinned := r.substitutes.Apply(o.Content), r.pins.apply(o.Content)
			document, _ := json.Marshal(o.Content) // It holds JSON types only.
			text, changed = fmt.Appendf(text, "---\n%s\n", document), changed || substituted || pinned
		}
		if changed {
			r.output.Manifests[i].Data = text
		}
	}
}
