package provider

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp"
)

func TestARollbackCallsTheOldReleaseReadyOnlyIfItIs(t *testing.T) {
	const claim = "the old release is ready"
	assert.Contains(t, rollback(&kapp.Rollback{}), claim)
	for _, r := range []*kapp.Rollback{
		{Unready: []string{"Deployment/web"}},
		{NotRestored: []kapp.Problem{{Key: "Deployment/web"}}},
		{Err: &kapp.Error{Unfinished: []kapp.Problem{{Key: "Deployment/web"}}}},
	} {
		assert.NotContains(t, rollback(r), claim)
		assert.Contains(t, rollback(r), "Deployment/web")
	}
}
