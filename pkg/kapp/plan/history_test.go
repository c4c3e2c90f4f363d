package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

func TestHistoryIsKeptOnlyWhereItFitsAndTellsNoSecret(t *testing.T) {
	const masked = `{apiVersion: kapp.k14s.io/v1alpha1, kind: Config, diffMaskRules: [{path: [data], resourceMatchers: [{allMatcher: {}}]}]}`
	for name, tc := range map[string]struct {
		manifests []string
		kept      bool
	}{
		"a ConfigMap":    {[]string{configMap("x", "k: hunter2")}, true},
		"a Secret":       {[]string{secret("x", "k: hunter2")}, false},
		"a masked field": {[]string{configMap("x", "k: hunter2"), masked}, false},
		"disabled":       {[]string{annotated(configMap("x", "k: hunter2"), object.DisableOriginal, "")}, false},
		"too large":      {[]string{configMap("x", "k: hunter2"+strings.Repeat("x", 300<<10))}, false},
	} {
		t.Run(name, func(t *testing.T) {
			cs := planOf(t, plantest.NewCluster(t).App("a", tc.manifests...))
			body, err := cs.Body(t.Context(), cs.Upserts[0])
			require.NoError(t, err)
			assert.Equal(t, tc.kept, body.Annotations().Has(object.Original))
			assert.Equal(t, tc.kept, strings.Contains(asJSON(body.Map("metadata")), "hunter2"))
		})
	}
}

func TestHistoryThatKappPutOnASecretIsRemoved(t *testing.T) {
	a := plantest.NewCluster(t).App("a", secret("x", "k: hunter2")).Apply()
	a.Cluster.Edit("kapp", "Secret/x", func(live object.Object) { live.Annotations()[object.Original] = `{"stringData":{"k":"hunter2"}}` })
	cs := planOf(t, a)
	corrections, err := cs.Corrections(t.Context(), cs.Upserts[0])
	require.NoError(t, err)
	assert.Equal(t, map[string]any{object.Original: nil, object.OriginalMD5: nil}, corrections)
}

func TestHistoryIsCorrectedOnlyIfTheServerSurprises(t *testing.T) {
	cs := planOf(t, plantest.NewCluster(t).App("a", configMap("x", "k: v")))
	for _, admitted := range []bool{false, true} {
		body, err := cs.Body(t.Context(), cs.Upserts[0])
		require.NoError(t, err)
		if body = body.Copy(); admitted {
			body.Map("data")["injected"] = "yes"
		}
		corrections, err := cs.Corrections(t.Context(), cs.Written(cs.Upserts[0], plantest.NewCluster(t).Put(object.FieldManager, body)))
		require.NoError(t, err)
		assert.Equal(t, admitted, corrections[object.OriginalMD5] != nil)
	}
}
