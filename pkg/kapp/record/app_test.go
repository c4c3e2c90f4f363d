package record_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/client-go/rest"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
)

func TestParseIDSplitsAtTheFirstSlash(t *testing.T) {
	for id, want := range map[string]record.App{
		"default/web":                   {Namespace: "default", Name: "web"},
		"default/web.v2":                {Namespace: "default", Name: "web.v2"},
		"default/label:example.com/a=b": {Namespace: "default", Name: "label:example.com/a=b"},
	} {
		app, err := record.ParseID(id)
		require.NoError(t, err)
		assert.Equal(t, want, app)
	}
}

func TestParseIDSaysWhichPartIsWrong(t *testing.T) {
	for id, want := range map[string]string{
		"web":                   "not of the form namespace/app",
		"/web":                  "not a valid namespace",
		"default/":              "not a valid app name",
		"default/a/b":           "not a valid app name",
		"default/label:a":       "of the form label:key=value",
		"default/label:a!=b":    "not a valid app name",
		"default/label:a=b,c=d": "not a valid app name",
	} {
		_, err := record.ParseID(id)
		assert.ErrorContains(t, err, want, id)
	}
}

// An accepted id prints as it was given, and names one record or one label.
func FuzzParseID(f *testing.F) {
	for _, id := range []string{"default/web", "a/label:example.com/k=v", "a/label:k!=v", "a/../b", "/", ""} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		app, err := record.ParseID(id)
		if err != nil {
			return
		}
		require.Equal(t, id, app.String())
		require.NotEmpty(t, app.Namespace)
		require.Empty(t, rest.IsValidPathSegmentName(app.Namespace))

		selector, byLabel := strings.CutPrefix(app.Name, "label:")
		if !byLabel {
			require.NotEmpty(t, app.Name)
			require.Empty(t, rest.IsValidPathSegmentName(app.Name))
			return
		}
		requirements, err := labels.ParseToRequirements(selector)
		require.NoError(t, err)
		require.Len(t, requirements, 1)
		require.Equal(t, selection.Equals, requirements[0].Operator())
	})
}
