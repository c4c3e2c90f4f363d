package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestPrepareRefusesWhatCannotBePlaced(t *testing.T) {
	for want, tc := range map[string]struct {
		manifest string
		flags    []string
	}{
		"Deployment in apps/v1beta1, but does in apps/v1": {manifest: strings.Replace(deployment("x", "one"), "apps/v1", "apps/v1beta1", 1)},
		"outside of allowed namespaces":                   {in("other", configMap("x", "")), []string{"--allow-check", "--allow-ns=ns"}},
	} {
		assert.Contains(t, refusal(t, plantest.NewCluster(t).App("a").Flags(tc.flags...).Manifests(tc.manifest).Deploy()), want)
	}
}

func TestPrepareAKindThatIsServedLate(t *testing.T) {
	cs := planOf(t, plantest.NewCluster(t).App("a", widget("w", "")))
	require.True(t, cs.Upserts[0].Unserved)
	for namespaced, want := range map[bool]string{true: "ns", false: ""} {
		served, err := cs.Served(cs.Upserts[0], object.Type{Group: "example.com", Version: "v1", Kind: "Widget", Resource: "widgets", Namespaced: namespaced})
		require.NoError(t, err)
		assert.Equal(t, want, served.Manifest.Namespace())
		assert.Equal(t, want, served.Ref.Namespace)
		assert.True(t, cs.Record.Label().On(served.Manifest.Labels()))
	}
}
