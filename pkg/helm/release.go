package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// Installed is one revision of a release that Helm deployed.
type Installed struct {
	Revision int `json:"version"`
	Info     struct {
		Status string `json:"status"`
	} `json:"info"`
	Chart struct {
		Metadata struct {
			Name string `json:"name"`
		} `json:"metadata"`
	} `json:"chart"`
	// Manifest holds its objects, without hooks and crds/.
	Manifest string `json:"manifest"`
}

// RecordSelector selects the Secrets, or the ConfigMaps, in which Helm keeps a release's revisions.
func RecordSelector(release string) string { return "owner=helm,name=" + release }

// ReadRecord decodes one of them. Helm's own package for this would link its SQL drivers.
func ReadRecord(record object.Object) (Installed, error) {
	var text io.Reader = bytes.NewBufferString(record.Text("data", "release"))
	if record.GroupKind() == object.Secret {
		text = base64.NewDecoder(base64.StdEncoding, text)
	}
	var installed Installed
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, text))
	if err != nil || json.NewDecoder(io.LimitReader(unzipped, source.MaxBytes)).Decode(&installed) != nil {
		return Installed{}, fmt.Errorf("%s is not a record of a Helm release", record.ID())
	}
	return installed, nil
}
