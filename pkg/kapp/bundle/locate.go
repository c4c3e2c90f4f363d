package bundle

import (
	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/manifest"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// Locate returns the "file:line" of an item's field. The path must select list elements by position.
func (b *Bundle) Locate(item *Item, field fieldpath.Path) string {
	var files []source.File
	for _, part := range b.parts {
		if part.Origin == item.Origin {
			files = append(files, part.Files...)
		}
	}
	return manifest.Locate(files, item.Place, field)
}
