package helm

import (
	"bytes"
	"compress/gzip"
	"context"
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

// FindRevision returns the zero value if Helm has no record of it.
func FindRevision(ctx context.Context, cluster Cluster, namespace, release string, revision int) (Installed, error) {
	for _, t := range []object.Type{object.Secrets, object.ConfigMaps} {
		name := fmt.Sprintf("sh.helm.release.v1.%s.v%d", release, revision)
		record, err := cluster.Lookup(ctx, Query{APIVersion: t.APIVersion(), Kind: t.Kind, Namespace: namespace, Name: name})
		if err != nil {
			return Installed{}, err
		}
		if record != nil {
			return ReadRecord(record)
		}
	}
	return Installed{}, nil
}
