package ready

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func TestAnOldFailureGetsADeadlineOfItsOwn(t *testing.T) {
	failed := func(at string) object.Object {
		return workload(t, "Deployment", "replicas: 1, progressDeadlineSeconds: 600", `conditions: [{type: Progressing, status: "False", lastUpdateTime: `+at+`}]`)
	}
	assert.Equal(t, Failed, judge(t, Subject{Live: failed("then")}).State)
	assert.Equal(t, Waiting, judge(t, Subject{Live: failed("then"), Earlier: failed("then")}).State)
	assert.Equal(t, Failed, judge(t, Subject{Live: failed("then"), Earlier: failed("then"), Waited: time.Hour}).State)
	assert.Equal(t, Failed, judge(t, Subject{Live: failed("now"), Earlier: failed("then")}).State)
}

func TestJobsAndPods(t *testing.T) {
	suspended := parse(t, "{apiVersion: batch/v1, kind: Job, spec: {suspend: true}}")
	assert.Equal(t, done, judge(t, Subject{Live: suspended, Manifest: suspended}))
	assert.Equal(t, Waiting, judge(t, Subject{Live: suspended, Manifest: parse(t, "{apiVersion: batch/v1, kind: Job}")}).State, "it is in a queue")

	const pod = `{apiVersion: v1, kind: Pod, metadata: {generation: 2}, status: {observedGeneration: %d, phase: %s,
  conditions: [{type: Ready, status: "True"}, {type: Initialized, status: "True"}, {type: PodScheduled, status: "True"}]}}`
	assert.Equal(t, done, judge(t, Subject{Live: parse(t, pod, 2, "Running")}))
	assert.Equal(t, Waiting, judge(t, Subject{Live: parse(t, pod, 1, "Running")}).State, "it still runs the old image")
	assert.Equal(t, Waiting, judge(t, Subject{Live: parse(t, pod, 2, "Running"), ToCompletion: true}).State)
	assert.Equal(t, done, judge(t, Subject{Live: parse(t, pod, 2, "Succeeded"), ToCompletion: true}))
}

func TestGoals(t *testing.T) {
	const stalled = `conditions: [{type: Stalled, status: "True"}]`
	custom := func(status string) object.Object {
		return parse(t, "{apiVersion: example.com/v1, kind: Widget, metadata: {generation: 2}, status: {%s}}", status)
	}
	for name, c := range map[string]struct {
		goal    Goal
		subject Subject
		want    State
	}{
		"a kind without a status":      {subject: Subject{Live: custom("")}, want: Ready},
		"no status yet":                {subject: Subject{Live: custom(""), Reports: true}, want: Waiting},
		"reconciling":                  {subject: Subject{Live: custom(`conditions: [{type: Reconciling, status: "True"}]`)}, want: Waiting},
		"not ready":                    {subject: Subject{Live: custom(`conditions: [{type: Ready, status: "False"}]`)}, want: Waiting},
		"ready":                        {subject: Subject{Live: custom(`conditions: [{type: Ready, status: "True"}]`), Reports: true}, want: Ready},
		"ready a generation ago":       {subject: Subject{Live: custom(`conditions: [{type: Ready, status: "True", observedGeneration: 1}]`)}, want: Waiting},
		"stalled":                      {subject: Subject{Live: custom(stalled)}, want: Failed},
		"stalled, with a condition":    {goal: Goal{Condition: "Ready"}, subject: Subject{Live: custom(stalled)}, want: Failed},
		"stalled a generation ago":     {subject: Subject{Live: custom("observedGeneration: 1, " + stalled)}, want: Waiting},
		"stalled before this apply":    {subject: Subject{Live: custom(stalled), Earlier: custom(stalled)}, want: Waiting},
		"waiting for it to be stalled": {goal: Goal{Condition: "Stalled"}, subject: Subject{Live: custom(stalled)}, want: Ready},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, c.goal.Judge(c.subject).State) })
	}
}

func TestOnlyWhatIsCertainIsHopeless(t *testing.T) {
	for name, c := range map[string]struct {
		kind, image, reason string
		hopeless            bool
	}{
		"an invalid name":                  {"Deployment", "current", "InvalidImageName", true},
		"an invalid name, since mended":    {"Deployment", "earlier", "InvalidImageName", false},
		"a failed pull":                    {"Deployment", "current", "ImagePullBackOff", false},
		"a crash loop":                     {"StatefulSet", "earlier", "CrashLoopBackOff", false},
		"a StatefulSet's old, failed pull": {"StatefulSet", "earlier", "ImagePullBackOff", true},
	} {
		t.Run(name, func(t *testing.T) {
			live := workload(t, c.kind, "template: {spec: {containers: [{name: main, image: current}]}}", "updateRevision: current")
			pod := parse(t, `{metadata: {labels: {controller-revision-hash: %s}}, spec: {containers: [{name: main, image: %[1]s}]},
  status: {containerStatuses: [{name: main, state: {waiting: {reason: %s}}}]}}`, c.image, c.reason)
			assert.Equal(t, c.hopeless, Hopeless(live, []object.Object{pod}) != "")
		})
	}
}

func TestOnlyPodsOfAnAbandonedTemplateAreStuck(t *testing.T) {
	for name, c := range map[string]struct {
		spec, revision, owner string
		stuck                 bool
	}{
		"an abandoned template":  {"replicas: 1", "failed", "db", true},
		"the latest template":    {"replicas: 1", "restored", "db", false},
		"one behind a partition": {"replicas: 1", "complete", "db", false},
		"another's pod":          {"replicas: 1", "failed", "other", false},
		"updates on delete":      {"updateStrategy: {type: OnDelete}", "failed", "db", false},
	} {
		t.Run(name, func(t *testing.T) {
			live := workload(t, "StatefulSet", c.spec, "updateRevision: restored, currentRevision: complete")
			live.Map("metadata")["uid"] = "db"
			pod := parse(t, `{metadata: {labels: {controller-revision-hash: %s}, ownerReferences: [{uid: %s}]}}`, c.revision, c.owner)
			assert.Equal(t, c.stuck, len(Stuck(live, []object.Object{pod})) > 0)
		})
	}
}

func TestATerminationMessageFromTheLogIsShownOnlyWithLogs(t *testing.T) {
	pod := parse(t, `{spec: {containers: [{name: main, terminationMessagePolicy: FallbackToLogsOnError}]},
  status: {containerStatuses: [{name: main, lastState: {terminated: {exitCode: 3, message: last line}}}]}}`)
	assert.Equal(t, []string{"container main exited with code 3"}, PodReasons(nil, pod, false))
	assert.Equal(t, []string{"container main exited with code 3: last line"}, PodReasons(nil, pod, true))
}
