package plan

import (
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// The stages of a removal delete what a controller has to finalize while that controller still runs.
// Within a stage all go together, because one object's finalizer may wait for another to go.
const (
	// Objects of a kind whose CRD another object owns, as Crossplane's claims and ProviderConfigs.
	stageGenerated = iota + 1
	// Objects of a kind that a deploy had to wait for, which one of the app's controllers installed.
	stageLate
	stageFinalized
	stageOrdinary
	stageNamespaces
)

func (cs *ChangeSet) removalStage(live Live) int {
	kind := live.Ref.GroupKind()
	switch {
	case len(cs.snapshot.CRDs[kind].Owners()) > 0:
		return stageGenerated
	case cs.Record != nil && slices.Contains(cs.Record.Late, kind):
		return stageLate
	case kind == object.Namespace:
		return stageNamespaces
	case !object.BuiltIn(kind), needsController(live.Object):
		return stageFinalized
	}
	return stageOrdinary
}

// needsController reports whether a built-in object has a finalizer that one of the app's pods may serve.
// Kubernetes' own finalizers, and those of volumes, are the opposite: they wait for the pods to go.
func needsController(live object.Object) bool {
	kind := live.GroupKind()
	if kind == object.PersistentVolumeClaim || kind == object.PersistentVolume || kind == object.CRD || object.IsWorkload(kind) {
		return false
	}
	return slices.ContainsFunc(live.Finalizers(), func(finalizer string) bool {
		return kind == object.Service || kind == object.Ingress || !strings.Contains(finalizer, "kubernetes.io/") && !strings.Contains(finalizer, "k8s.io/")
	})
}
