package bundle_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

func load(t *testing.T, args []string, documents ...string) (*bundle.Bundle, error) {
	deploy, err := bundle.DeployOptions(args)
	require.NoError(t, err)
	file := source.File{Name: "app.yml", Origin: "app.yml", Data: []byte(strings.Join(documents, "\n---\n"))}
	return bundle.Load(t.Context(), bundle.Spec{Namespace: "home", Files: []source.File{file}, Options: deploy})
}

func ids(items []*bundle.Item) []string {
	var all []string
	for _, item := range items {
		all = append(all, item.ID.String())
	}
	return all
}

func configMap(metadata string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {" + metadata + "}}"
}

func TestLoadPlacesObjectsWithoutACluster(t *testing.T) {
	documents := []string{
		configMap("name: a"),
		configMap("name: b, namespace: away"),
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: c, namespace: away}}",
		"{apiVersion: example.com/v1, kind: Unknown, metadata: {name: d}}",
		"{apiVersion: example.com/v1, kind: Widget, metadata: {name: e, namespace: away}}",
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: f},
  spec: {group: example.com, scope: Cluster, names: {kind: Widget}}}`,
	}
	for args, want := range map[string]struct{ home, away string }{
		"":                                    {"home", "away"},
		"--into-ns=one":                       {"one", "one"},
		"--map-ns=home=one --map-ns=away=two": {"one", "two"},
	} {
		b, err := load(t, strings.Fields(args), documents...)
		require.NoError(t, err)
		assert.Equal(t, []string{
			"ConfigMap/" + want.home + "/a", "ConfigMap/" + want.away + "/b", "ClusterRole/c",
			"Unknown/" + want.home + "/d", "Widget/e", "CustomResourceDefinition/f",
		}, ids(b.Items), args)
	}

	_, err := load(t, []string{"--map-ns=home=one"}, documents...)
	assert.ErrorContains(t, err, "--map-ns has no entry for the namespace away")
}

func TestLoadCountsCopiesOnceUnlessTheyDiffer(t *testing.T) {
	b, err := load(t, nil, configMap("name: a"), configMap("name: a, namespace: home, resourceVersion: '7'"))
	require.NoError(t, err)
	assert.Equal(t, []string{"ConfigMap/home/a"}, ids(b.Items))

	_, err = load(t, nil, configMap("name: a"), configMap("name: a, namespace: home, labels: {b: c}"))
	assert.ErrorContains(t, err, "ConfigMap/home/a is given twice with different content")
}

func TestLoadRefusesWhatKappWouldRefuseOnlyLater(t *testing.T) {
	for annotations, want := range map[string]string{
		"kapp.k14s.io/delete-strategy: keep":                "one of orphan",
		"kapp.k14s.io/renew-duration: daily":                "must be a duration",
		"kapp.k14s.io/nonce: '1'":                           "must be empty",
		"kapp.k14s.io/versioned: '', kapp.k14s.io/noop: ''": "cannot go with",
	} {
		_, err := load(t, nil, configMap("name: a, annotations: {"+annotations+"}"))
		assert.ErrorContains(t, err, want)
	}
}

func TestHelmHooksAreOrderedOrSkipped(t *testing.T) {
	hook := func(name, events, weight string) string {
		return configMap(fmt.Sprintf("name: %s, annotations: {helm.sh/hook: '%s', helm.sh/hook-weight: '%s'}", name, events, weight))
	}
	b, err := load(t, nil,
		hook("fourth", "post-install", "11"),
		hook("third", "pre-install, pre-upgrade", "10"),
		hook("second", "pre-delete,pre-install", "not a number"),
		hook("first", "pre-install", "-1"),
		hook("check", "test", ""),
		hook("uninstall", "pre-delete,post-rollback", ""),
	)
	require.NoError(t, err)

	var names []string
	for _, item := range slices.SortedFunc(slices.Values(b.Items), bundle.CompareHooks) {
		names = append(names, item.ID.Name)
	}
	assert.Equal(t, []string{"first", "second", "third", "fourth"}, names)
	require.Len(t, b.Warnings, 1)
	assert.Contains(t, b.Warnings[0], "ConfigMap/check (test), ConfigMap/uninstall (pre-delete,post-rollback)")
}

func TestAnAutoscalerFreesTheReplicasOfItsTargetAlone(t *testing.T) {
	b, err := load(t, nil,
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}",
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: away}}",
		"{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: web}}",
		"{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a}, spec: {scaleTargetRef: {kind: Deployment, name: web}}}",
	)
	require.NoError(t, err)
	var ignored []string
	for _, item := range b.Items {
		ignored = append(ignored, fmt.Sprint(item.Ignored))
	}
	assert.Equal(t, []string{"[spec.replicas]", "[]", "[]", "[]"}, ignored)
}
