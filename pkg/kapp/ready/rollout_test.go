package ready

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func parse(t require.TestingT, format string, args ...any) object.Object {
	var obj map[string]any
	require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, format, args...), &obj))
	return obj
}

func workload(t require.TestingT, kind, spec, state string) object.Object {
	return parse(t, "{apiVersion: apps/v1, kind: %s, metadata: {name: x, generation: 2}, spec: {%s}, status: {observedGeneration: 2, %s}}", kind, spec, state)
}

func judge(t require.TestingT, s Subject) Verdict {
	none, err := rules.New(nil)
	require.NoError(t, err)
	verdict, err := Judge(context.Background(), none, s)
	require.NoError(t, err)
	return verdict
}

func TestRollouts(t *testing.T) {
	const serving = "replicas: 4, readyReplicas: 4, availableReplicas: 4,"
	for name, c := range map[string]struct {
		kind, spec, status string
		want               Verdict
	}{
		"only old pods serve":     {"Deployment", "replicas: 4", serving, waitingf("0 of 4 pods are updated")},
		"an old pod is left":      {"Deployment", "replicas: 1", "replicas: 2, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1", waitingf("1 old pods are still running")},
		"rolled out":              {"Deployment", "replicas: 4", serving + "updatedReplicas: 4", done},
		"paused":                  {"Deployment", "replicas: 4, paused: true", serving, done},
		"minReadySeconds":         {"StatefulSet", "replicas: 1", "replicas: 1, updatedReplicas: 1, readyReplicas: 1", waitingf("0 of 1 pods are available")},
		"a partition":             {"StatefulSet", "replicas: 4, updateStrategy: {rollingUpdate: {partition: 3}}", serving + "updatedReplicas: 1, updateRevision: b", done},
		"a StatefulSet on delete": {"StatefulSet", "replicas: 4, updateStrategy: {type: OnDelete}", serving + "updateRevision: b", done},
		"a DaemonSet on delete":   {"DaemonSet", "updateStrategy: {type: OnDelete}", "desiredNumberScheduled: 1, numberReady: 1, numberAvailable: 1", done},
		"a ReplicaSet of no pods": {"ReplicaSet", "replicas: 1", "", waitingf("0 of 1 pods are ready")},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, judge(t, Subject{Live: workload(t, c.kind, c.spec, c.status)}))
		})
	}
}

func TestAMinimumCountsOnlyNewPods(t *testing.T) {
	subject := func(updated, available int) Subject {
		live := workload(t, "Deployment", "replicas: 10", fmt.Sprint("availableReplicas: 10, updatedReplicas: ", updated))
		live.Map("metadata")["annotations"] = map[string]any{minimumAnnotation: "20%", revisionAnnotation: "2"}
		const set = `{metadata: {annotations: {%s: "%d"}}, status: {availableReplicas: %d}}`
		return Subject{Live: live, ReplicaSets: []object.Object{parse(t, set, revisionAnnotation, 1, 10), parse(t, set, revisionAnnotation, 2, available)}}
	}
	assert.Equal(t, Waiting, judge(t, subject(0, 10)).State, "the revision is still the old one")
	assert.Equal(t, Waiting, judge(t, subject(3, 1)).State)
	assert.Equal(t, Ready, judge(t, subject(3, 2)).State)
}

func TestRolloutsAgreeWithKstatus(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Counts stay near the wanted one, where the verdict turns.
		near := func(most int, label string) int {
			return max(0, most-rapid.SampledFrom([]int{0, 0, 0, 1, 4}).Draw(t, label))
		}
		want := rapid.IntRange(0, 5).Draw(t, "wanted")
		pods := near(want+rapid.IntRange(0, 1).Draw(t, "surge"), "pods")
		updated, available := near(pods, "updated"), near(pods, "available")
		counts := fmt.Sprintf("replicas: %d, updatedReplicas: %d, readyReplicas: %d, availableReplicas: %[3]d,", pods, updated, available)
		spec := fmt.Sprint("replicas: ", want)
		kind := rapid.SampledFrom([]string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"}).Draw(t, "kind")
		switch kind {
		case "Deployment":
			counts += `conditions: [{type: Available, status: "True"}]`
		case "StatefulSet":
			spec += fmt.Sprintf(", updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: %d}}", rapid.IntRange(0, 6).Draw(t, "partition"))
		case "DaemonSet":
			counts = fmt.Sprintf("desiredNumberScheduled: %d, currentNumberScheduled: %d, updatedNumberScheduled: %d, numberReady: %d, numberAvailable: %[4]d", want, pods, updated, available)
		case "ReplicaSet":
			counts += fmt.Sprint("fullyLabeledReplicas: ", pods)
		}
		live := workload(t, kind, spec, counts)
		live.Map("status")["observedGeneration"] = int64(near(2, "observed"))

		oracle, err := status.Compute(&unstructured.Unstructured{Object: live})
		require.NoError(t, err)
		require.Equal(t, oracle.Status == status.CurrentStatus, judge(t, Subject{Live: live}).State == Ready, oracle.Message)
	})
}

func TestADeploymentThatAControllerPausesIsWaitedFor(t *testing.T) {
	live := workload(t, "Deployment", "replicas: 1, paused: true", "")
	assert.Equal(t, Waiting, judge(t, Subject{Live: live, Manifest: workload(t, "Deployment", "replicas: 1", "")}).State)
}
