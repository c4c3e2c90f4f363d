package rules_test

import (
	"fmt"
	"testing"

	ctlres "carvel.dev/kapp/pkg/kapp/resources"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

const forAll = "resourceMatchers: [{allMatcher: {}}]"

func fromConfig(t *testing.T, fields string) (*rules.Rules, error) {
	var config map[string]any
	require.NoError(t, yaml.Unmarshal([]byte("{apiVersion: kapp.k14s.io/v1alpha1, kind: Config, "+fields+"}"), &config))
	return rules.New([]object.Object{config})
}

func settings() object.Object {
	return object.Object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "settings"}}
}

func TestAMalformedConfigGetsAClearErrorAndNoStack(t *testing.T) {
	for fields, want := range map[string]string{
		"rebaseRules: [{type: move, path: [a], " + forAll + "}]":                 "Unknown rebase rule type: move",
		"rebaseRules: [{type: remove, path: [a], resourceMatchers: [{}]}]":       "Unknown resource matcher",
		"rebaseRules: [{type: remove, path: [a, {idx: 1}], " + forAll + "}]":     "each part of a rule's path",
		"ownershipLabelRules: [{path: [{regex: a}], " + forAll + "}]":            "cannot hold a regex",
		"waitRules: [{ytt: {}, " + forAll + "}]":                                 "waitRules[0].ytt needs funcContractV1",
		"diffAgainstExistingFieldExclusionRules: [{path: [{}], " + forAll + "}]": "each part of a rule's path",
	} {
		_, err := fromConfig(t, fields)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "goroutine")
	}
}

func TestAWaitRuleThatRecursesIsNamed(t *testing.T) {
	r, err := fromConfig(t, fmt.Sprintf("waitRules: [{resourceMatchers: []}, {%s, ytt: {funcContractV1: {resource.star: %q}}}]",
		forAll, "def is_done(resource):\n  return is_done(resource)\nend\n"))
	require.NoError(t, err)
	for range 2 {
		_, err = r.Ready(t.Context(), settings(), false)
		require.Regexp(t, `^waitRules\[1\] of kapp's Config .* without end`, err)
	}
}

func TestARebaseRuleThatRecursesIsNamed(t *testing.T) {
	r, err := fromConfig(t, fmt.Sprintf("rebaseRules: [{type: remove, paths: [[a], [b]], %s}, {%[1]s, ytt: {overlayContractV1: {overlay.yml: %q}}}]",
		forAll, "#@ def again():\n#@   return again()\n#@ end\n#@ again()\n"))
	require.NoError(t, err)
	mods := r.Rebase(t.Context())
	err = mods[len(mods)-1].ApplyFromMultiple(settings().Resource(), map[ctlres.FieldCopyModSource]ctlres.Resource{
		ctlres.FieldCopyModSourceExisting: settings().Resource(),
	})
	require.Regexp(t, `^rebaseRules\[1\] of kapp's Config .* without end`, err)
}
