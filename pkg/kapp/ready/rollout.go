package ready

import (
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// rollouts holds the rule for each kind that keeps a number of pods running.
var rollouts = map[schema.GroupKind]func(Subject) Verdict{
	object.Deployment:            onceObserved(deployment),
	object.StatefulSet:           onceObserved(statefulSet),
	object.DaemonSet:             onceObserved(daemonSet),
	object.ReplicaSet:            onceObserved(replicaSet),
	object.ReplicationController: onceObserved(replicaSet),
}

func onceObserved(rule func(Subject) Verdict) func(Subject) Verdict {
	return func(s Subject) Verdict {
		if verdict := Observed(s.Live); verdict.State != Ready {
			return verdict
		}
		return rule(s)
	}
}

// Observed says whether a workload's controller has seen its latest spec.
func Observed(live object.Object) Verdict {
	if count(live, "status", "observedGeneration") < count(live, "metadata", "generation") {
		return unobserved(live)
	}
	return done
}

// target is a count in an object's status that has to reach a number.
type target struct {
	field, meaning string
	want           int64
}

func reach(live object.Object, targets ...target) Verdict {
	for _, t := range targets {
		if got := count(live, "status", t.field); got < t.want {
			return waitingf("%d of %d pods are %s", got, t.want, t.meaning)
		}
	}
	return done
}

// replicas is the end of every rollout: all pods serve, and no others are left.
func replicas(live object.Object, updated int64) Verdict {
	want := count(live, "spec", "replicas")
	verdict := reach(live, target{"updatedReplicas", "updated", updated}, target{"readyReplicas", "ready", want},
		target{"availableReplicas", "available", want})
	if surplus := count(live, "status", "replicas") - want; verdict.State == Ready && surplus > 0 {
		return waitingf("%d old pods are still running", surplus)
	}
	return verdict
}

func replicaSet(s Subject) Verdict { return replicas(s.Live, 0) }

func deployment(s Subject) Verdict {
	progressing, failure := s.Live.Condition("Progressing"), s.Live.Condition("ReplicaFailure")
	deadline := time.Duration(count(s.Live, "spec", "progressDeadlineSeconds")) * time.Second
	// The controller keeps an old verdict until a pod makes progress, so this apply counts a deadline of its own.
	afresh := s.isOld("Progressing") && s.Waited < max(deadline, time.Minute)
	switch {
	case s.isHalted("paused"):
		return done
	case progressing.Text("status") == "False" && !afresh:
		return Verdict{State: Failed, Reason: "it is not progressing: " + progressing.Text("reason") + ": " + progressing.Text("message")}
	case failure.Text("status") == "True":
		return waitingf("its pods cannot be made: %s", failure.Text("message"))
	case NeedsReplicaSets(s.Live):
		return minimumAvailable(s)
	}
	return replicas(s.Live, count(s.Live, "spec", "replicas"))
}

const (
	minimumAnnotation  = "kapp.k14s.io/apps-v1-deployment-wait-minimum-replicas-available"
	revisionAnnotation = "deployment.kubernetes.io/revision"
)

// NeedsReplicaSets reports whether the object asks, with kapp's annotation, to be ready with only some new pods.
func NeedsReplicaSets(live object.Object) bool {
	return live.GroupKind() == object.Deployment && live.Annotations().Has(minimumAnnotation)
}

func minimumAvailable(s Subject) Verdict {
	want := count(s.Live, "spec", "replicas")
	text, percent := strings.CutSuffix(s.Live.Annotations().Text(minimumAnnotation), "%")
	minimum, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return Verdict{State: Failed, Reason: "the annotation " + minimumAnnotation + " must be a number or a percentage"}
	}
	if percent {
		minimum = want * minimum / 100
	}
	minimum = min(max(minimum, 1), want)
	// Until a Recreate strategy has made its new ReplicaSet, the revision still names the old one.
	if verdict := reach(s.Live, target{"updatedReplicas", "updated", minimum}); verdict.State != Ready {
		return verdict
	}
	for _, set := range s.ReplicaSets {
		if set.Annotations()[revisionAnnotation] == s.Live.Annotations()[revisionAnnotation] {
			return reach(set, target{"availableReplicas", "available", minimum})
		}
	}
	return replicas(s.Live, want)
}

func statefulSet(s Subject) Verdict {
	strategy := s.Live.Map("spec", "updateStrategy")
	if strategy.Text("type") == "OnDelete" {
		return replicas(s.Live, 0)
	}
	partition := count(strategy, "rollingUpdate", "partition")
	verdict := replicas(s.Live, count(s.Live, "spec", "replicas")-partition)
	if verdict.State == Ready && partition == 0 && s.Live.Text("status", "currentRevision") != s.Live.Text("status", "updateRevision") {
		return waitingf("its rollout has not ended")
	}
	return verdict
}

func daemonSet(s Subject) Verdict {
	want := count(s.Live, "status", "desiredNumberScheduled")
	updated := want
	if s.Live.Text("spec", "updateStrategy", "type") == "OnDelete" {
		updated = 0
	}
	return reach(s.Live, target{"updatedNumberScheduled", "updated", updated}, target{"numberReady", "ready", want},
		target{"numberAvailable", "available", want})
}
