package render

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/ytt"
)

func TestNoErrorQuotesASecretThatAChartLookedUp(t *testing.T) {
	w := newWorld(t, `  url: db://web:{{ (lookup "v1" "Secret" "apps" "db").data.password | b64dec }}@db`)
	w.objects["db"] = object.Object{"data": map[string]any{"password": "aHVudGVyMjI="}}
	result, _ := w.render(Apply)
	require.EqualError(t, result.Hide(errors.New(`invalid value "web:hunter22"`)), `invalid value "web:(sensitive)"`)

	w.sources.Ytt = &ytt.Request{ConfigYAML: `#@ load("@ytt:overlay", "overlay")
#@overlay/match by=lambda i, left, right: fail("found " + left["data"]["url"].split(":")[2])
---
data: {}`}
	in, err := w.sources.Read(t.Context())
	require.NoError(t, err)
	_, err = in.Render(t.Context(), Request{Mode: Apply, Cluster: w})
	require.ErrorContains(t, err, "found (sensitive)")
	assert.NotContains(t, err.Error(), "hunter22")
}
