package validate_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/preview"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/validate"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

func TestNoFindingQuotesAValue(t *testing.T) {
	secret := func(rest string) string { return manifestOf("v1 Secret", "name: s", rest) }
	const maskLimits = "apiVersion: kapp.k14s.io/v1alpha1\nkind: Config\n" +
		"diffMaskRules: [{path: [spec, ports, {allIndexes: true}], resourceMatchers: [{allMatcher: {}}]}]"
	for name, v := range map[string]verdict{
		"not base64":         {text: secret("data:\n  a: YQ==\n  b: hunter2!"), err: "a.yml:6: Secret/s: an entry of data must be text in base64"},
		"read as a map":      {text: secret("stringData: {password: {hunter2}}"), err: "an entry of stringData must be text, found a map"},
		"cut in any object":  {text: container("env: [{name: A, value: ab,hunter2}]"), warning: "an entry of spec.containers[0].env[0] is"},
		"an element's name":  {text: container("env: [{name: hunter2, value: 1}]"), err: "env[0].value"},
		"a quantity":         {text: container("resources: {limits: {cpu: hunter2}}"), err: "must be a quantity"},
		"a label":            {text: manifestOf("v1 Secret", "name: s, labels: {a: hunter2!}"), err: "labels.a"},
		"a format":           {text: widget("id: hunter2"), err: "format"},
		"a repeated element": {text: widget("tags: [hunter2, hunter2]"), err: "two elements"},
		"a key under a mask": {text: widget("ports: [{name: a, hunter2: b}]"), err: "an entry of spec.ports[0] is an unknown field"},
	} {
		t.Run(name, func(t *testing.T) {
			report := check(t, v.text, widgets, maskLimits)
			v.assertOn(t, report)
			assert.NotContains(t, fmt.Sprint(report), "hunter2")
		})
	}
}

func TestAllowUnknownFieldsWaivesNothingElse(t *testing.T) {
	b := load(t, deployment("{replica: 1, paused: 1}"), widget("weight: 1"), widgets)
	strict := run(t, b, validate.All(b), validate.Options{})
	assert.Len(t, strict.Errors, 3)
	require.ErrorContains(t, strict.Err(), "allow_unknown_fields")

	lax := run(t, b, validate.All(b), validate.Options{AllowUnknownFields: true})
	assert.Equal(t, strict.Errors[1:], lax.Warnings)
	require.EqualError(t, lax.Err(), "a.yml:5: Deployment/web: spec.paused must be true or false, found a number")
}

func TestAReportIsShortAndInOrder(t *testing.T) {
	var documents []string
	for i := range 12 {
		metadata := fmt.Sprintf("name: c%d, annotations: {kapp.k14s.io/versioned: '', kapp.k14s.io/versioned-keep-original: ''}", i)
		documents = append(documents, manifestOf("v1 ConfigMap", metadata, "data: {a: 1, b: 2}"))
	}
	errs := check(t, strings.Join(documents, "---\n")).Errors
	require.Len(t, errs, 11)
	assert.Contains(t, errs[9], "a.yml:24: ConfigMap/c4: data.b")
	assert.Equal(t, "and 14 more", errs[10])
}

func TestAnUpdateAnswersOnlyForWhatItChanges(t *testing.T) {
	const ports = "ports: [{name: a, number: 1}, {name: b, number: x}]"
	for name, c := range map[string]struct {
		before string
		verdict
	}{
		"an object that stays":           {deployment("replica: 1"), verdict{text: deployment("replica: 1")}},
		"one that changes elsewhere":     {deployment("replica: 1"), verdict{text: deployment("{replica: 1, paused: true}"), err: "spec.replica"}},
		"one that is never updated":      {deployment("{}"), verdict{text: annotated(deployment("replica: 1"), "kapp.k14s.io/update-strategy: skip")}},
		"a new one":                      {widget("{}"), verdict{text: manifestOf("v1 Service", "name: a.b"), err: "metadata.name"}},
		"metadata that no plan compares": {manifestOf("v1 Pod", "name: a"), verdict{text: manifestOf("v1 Pod", "name: a, lables: {a: b}"), warning: "did you mean labels?"}},
		"a name from an older rule": {
			manifestOf("apps/v1 StatefulSet", "name: a.b"),
			verdict{text: manifestOf("apps/v1 StatefulSet", "name: a.b", "spec: {replicas: 2}"), warning: "metadata.name"},
		},
		"a value from an older schema": {widget(ports), verdict{text: widget(strings.Replace(ports, "1", "2", 1)), warning: "ports[1].number"}},
		"that value, changed":          {widget(ports), verdict{text: widget(strings.Replace(ports, "x", "z", 1)), err: "ports[1].number"}},
	} {
		t.Run(name, func(t *testing.T) {
			first, err := preview.New(t.Context(), load(t, c.before, widgets), ledger.New(), preview.Options{})
			require.NoError(t, err)
			b := load(t, c.text, widgets)
			second, err := preview.New(t.Context(), b, first.Ledger, preview.Options{})
			require.NoError(t, err)
			c.assertOn(t, run(t, b, validate.Planned(b, second), validate.Options{}))
		})
	}
}

func TestAPlanThatCannotTellWhatChangesReportsOnlyWhatWasNeverDeployed(t *testing.T) {
	b := load(t, deployment("{replica: 1, paused: 1}"), widget("color: green"), widgets)
	verdict{err: "spec.paused"}.assertOn(t, run(t, b, validate.Undecided(b), validate.Options{}))
}

func TestPublishedAddOnsGetNoFinding(t *testing.T) {
	sets, err := filepath.Glob(filepath.Join(harness.Corpus(t), "*", "SOURCE.txt"))
	require.NoError(t, err)
	require.NotEmpty(t, sets)
	for _, set := range sets {
		t.Run(filepath.Base(filepath.Dir(set)), func(t *testing.T) {
			t.Parallel()
			files, err := source.Load(t.Context(), []string{filepath.Dir(set)}, source.Options{Manifests: true})
			require.NoError(t, err)
			b := loadFiles(t, files)
			assert.Equal(t, validate.Report{}, run(t, b, validate.All(b), validate.Options{}))
		})
	}
}
