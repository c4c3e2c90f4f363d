package textdiff_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/mask"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/textdiff"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func parse(t require.TestingT, text string) object.Object {
	var obj map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(text), &obj))
	return obj
}

func diff(change textdiff.Change, options textdiff.Options) string {
	return textdiff.Print([]textdiff.Change{change}, mask.NewFields(nil), options)
}

func TestPrintShowsAsManyLinesAsAsked(t *testing.T) {
	change := textdiff.Change{
		Op:     "update",
		Before: parse(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: home, uid: u}, data: {k: old}}"),
		After:  parse(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: home}, data: {k: new}}"),
	}
	const heading = "@@ update configmap/a (v1) namespace: home @@\n"
	assert.Equal(t, heading, diff(change, textdiff.Options{}))
	assert.Equal(t, heading+`  ...
  1,  1   data:
  2     -   k: old
      2 +   k: new
  3,  3   kind: ConfigMap
`, diff(change, textdiff.Options{Lines: true, Context: 1}))
	assert.Equal(t, heading+`  0,  0   apiVersion: v1
  1,  1   data:
  2     -   k: old
      2 +   k: new
  3,  3   kind: ConfigMap
  4,  4   metadata:
  5,  5     name: a
  6,  6     namespace: home
`, diff(change, textdiff.Options{Lines: true, Context: -1}))
}

func TestPrintShowsThatASecretChangedAndNothingMore(t *testing.T) {
	// Y2FuYXJ5 is "canary".
	before := parse(t, `{apiVersion: v1, kind: Secret, data: {same: Y2FuYXJ5, rotated: Y2FuYXJ5},
  metadata: {name: a, annotations: {note: canary, kubectl.kubernetes.io/last-applied-configuration: canary}}}`)
	after := parse(t, "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {same: canary, rotated: canary2}}")
	everything := textdiff.Options{Lines: true, Context: -1}

	for _, change := range []textdiff.Change{{Op: "create", After: after}, {Op: "update", Before: before, After: after}, {Op: "delete", Before: before}} {
		text := diff(change, everything)
		assert.Contains(t, text, "same: <-- value not shown (#1)")
		assert.NotRegexp(t, "canary|Y2FuYXJ5", text)
	}
	text := diff(textdiff.Change{Op: "update", Before: before, After: after}, everything)
	assert.Contains(t, text, "+   rotated: <-- value not shown (#2)")
	assert.NotContains(t, text, "+   same")
	assert.Equal(t, "Y2FuYXJ5", before.Text("data", "same"), "the object itself was masked")
}
