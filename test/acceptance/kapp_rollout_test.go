package acceptance

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withPodSpec adds fields, each ending in a comma, to the pods of a manifest.
func withPodSpec(manifest, fields string) string {
	return strings.Replace(manifest, "containers:", fields+" containers:", 1)
}

// One apply holds all the workloads, and its error names each that it did not take for ready.
func TestKappAgreesWithKubectlOnWhichRolloutsEnd(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	strategies := [][2]string{
		{"Deployment", ""}, {"Deployment", "strategy: {type: Recreate},"}, {"Deployment", "strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}},"},
		{"StatefulSet", ""}, {"StatefulSet", "podManagementPolicy: Parallel, updateStrategy: {rollingUpdate: {partition: 2}},"}, {"DaemonSet", ""},
	}
	var before, after, names []string
	for _, strategy := range strategies {
		for _, change := range []string{"nodeSelector: {pool: none},", "hostname: other,"} {
			kind, spec, name := strategy[0], strategy[1], fmt.Sprint("w", len(names), "x")
			if kind != "DaemonSet" {
				spec += fmt.Sprintf(" replicas: %d,", cmp.Or(random.IntN(5), 4))
			}
			manifest := workload(kind, name, spec, "")
			before, after, names = append(before, manifest), append(after, withPodSpec(manifest, change)), append(names, kind+"/"+name)
		}
	}
	a := newApp(t, before...)
	a.Apply()
	a.manifests(after...)
	a.configure(`timeouts { update = "25s" }`)
	_, unfinished, found := strings.Cut(a.failApply(), "Not finished:")
	require.True(t, found)
	for _, name := range names {
		status := a.kubectl("rollout", "status", name, "--watch=false")
		assert.Equal(t, strings.Contains(status, "Waiting"), strings.Contains(unfinished, "- "+name+":"), "%s: %s", name, status)
	}
	assert.Contains(t, unfinished, names[0])
}
