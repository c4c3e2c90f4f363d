package helm

import (
	"fmt"
	"path"

	"sigs.k8s.io/yaml"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// Refuse returns an error if the files hold a chart, whose templates and values are no manifests by themselves.
func Refuse(files []source.File) error {
	for _, file := range files {
		var head object.Object
		if path.Base(file.Name) == "Chart.yaml" && yaml.Unmarshal(file.Data, &head) == nil && head.Has("name") && !head.Has("kind") {
			return fmt.Errorf("%s belongs to a Helm chart, which is not rendered here: replace it with the block helm { chart = %q }",
				file.Origin, file.Folder())
		}
	}
	return nil
}
