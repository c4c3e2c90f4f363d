package record_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func TestAFieldDigestKeepsItsStoredForm(t *testing.T) {
	web := object.ID{GroupKind: object.Deployment, Namespace: "ns", Name: "web"}
	assert.Equal(t, "a723d8fac9062191", record.FieldDigest(web, fieldpath.Keys("spec", "replicas")))
}
