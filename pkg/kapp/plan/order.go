package plan

import (
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// stageHooks puts Helm's hooks before and after the ordinary objects.
func (cs *ChangeSet) stageHooks() {
	var hooks []*bundle.Hook
	for _, c := range cs.Upserts {
		hooks = append(hooks, cs.hookOf(c))
	}
	slices.SortFunc(hooks, bundle.CompareHooks)
	hooks = slices.CompactFunc(hooks, func(a, b *bundle.Hook) bool { return bundle.CompareHooks(a, b) == 0 })
	for i, c := range cs.Upserts {
		// Hooks need their namespaces and kinds as much as anything does.
		if kind := c.Ref.GroupKind(); len(hooks) > 1 && kind != object.Namespace && kind != object.CRD {
			earlier, _ := slices.BinarySearchFunc(hooks, cs.hookOf(c), bundle.CompareHooks)
			cs.Upserts[i].Stage = earlier + 1
		}
	}
}

// hookOf puts hooks that are only for upgrades last in a first deploy.
func (cs *ChangeSet) hookOf(c Change) *bundle.Hook {
	hook := c.Item.Hook
	if hook != nil && hook.UpgradeOnly && (cs.New || cs.moved) {
		return &bundle.Hook{After: true, Weight: hook.Weight}
	}
	return hook
}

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
