package plan

import (
	"fmt"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Wave is when a prune may begin. The app's own change rules can put a write after it, and then outrank this.
type Wave int

// The waves.
const (
	// OnceWritten waits until the server has accepted every write, so that a refusal leaves the old release whole.
	OnceWritten Wave = iota
	// OnceReady also waits for the rollout, as the old pods serve until then.
	OnceReady
)

// WaveOf returns when an object may be pruned.
func WaveOf(c Change) Wave {
	switch kind := c.Ref.GroupKind(); kind {
	case object.ConfigMap, object.Secret, object.ServiceAccount, object.PersistentVolumeClaim, object.PersistentVolume, object.Namespace:
		return OnceReady
	case object.Job, object.Pod:
		// Going back to the old manifests after a failure would run it again.
		if hasSucceeded(c.Live) {
			return OnceReady
		}
	default:
		if slices.Contains([]string{"rbac.authorization.k8s.io", "scheduling.k8s.io", "node.k8s.io", "storage.k8s.io", "resource.k8s.io"}, kind.Group) {
			return OnceReady
		}
	}
	return OnceWritten
}

// hasSucceeded reports whether a Job or a Pod has run to its end.
func hasSucceeded(live object.Object) bool {
	return live.Condition("Complete").Text("status") == "True" || live.Text("status", "phase") == "Succeeded"
}

// InTheWay reports whether a removal frees the place for want of which a write, or one of its pods, was refused.
func InTheWay(removal, write Change, answer Answer) bool {
	kind := removal.Ref.GroupKind()
	if removal.Op != Delete || HoldsData(kind) {
		return false
	}
	beside := removal.Ref.Namespace == write.Ref.Namespace
	switch answer.Objection {
	case Allocated:
		return sharesPlace(write.Subject(), removal.Live)
	case OverQuota:
		alike := kind == write.Ref.GroupKind() || object.IsWorkload(kind) && object.IsWorkload(write.Ref.GroupKind())
		return beside && (alike || kind.Kind == "ResourceQuota")
	case Denied:
		// As when a webhook refuses a second Ingress for one host, or the policy that refuses is itself leaving.
		said := readDenial(write.Ref.ID(), answer.Text)
		return kind == write.Ref.GroupKind() && said.names(removal.Ref.ID()) || said.comesFrom(removal)
	case Unanswered:
		return removal.Ref.Group == admissionGroup && readDenial(write.Ref.ID(), answer.Text).comesFrom(removal)
	default:
		return false
	}
}

// PrunesWebhook reports whether a webhook is leaving, for whose answer a write must not wait.
func (cs *ChangeSet) PrunesWebhook() bool {
	return slices.ContainsFunc(cs.Removals, func(c Change) bool { return c.Op == Delete && c.Ref.Group == admissionGroup && c.Live.Has("webhooks") })
}

// sharesPlace reports whether two objects want something that only one can have.
func sharesPlace(a, b object.Object) bool {
	taken := placesOf(b)
	return slices.ContainsFunc(placesOf(a), func(place string) bool { return slices.Contains(taken, place) })
}

func placesOf(obj object.Object) (places []string) {
	add := func(what string, value any) {
		if value != nil && value != "None" && value != "" {
			places = append(places, fmt.Sprint(what, " ", value))
		}
	}
	if obj.GroupKind() == object.Service {
		add("address", obj.Get("spec", "clusterIP"))
		add("node port", obj.Get("spec", "healthCheckNodePort"))
		for _, port := range obj.Maps("spec", "ports") {
			add("node port", port["nodePort"])
		}
	}
	pod := obj.PodTemplate().Map("spec")
	for _, container := range pod.Maps("containers") {
		for _, port := range container.Maps("ports") {
			add("host port", port["hostPort"])
			if pod["hostNetwork"] == true {
				add("host port", port["containerPort"])
			}
		}
	}
	for _, volume := range pod.Maps("volumes") {
		add("claim in "+obj.Namespace(), volume.Get("persistentVolumeClaim", "claimName"))
	}
	return places
}
