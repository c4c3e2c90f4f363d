package plan

import (
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// The stages of a deploy that makes CRDs, and objects of some of them.
const (
	stageUsedCRDs = iota + 1
	stageOtherCRDs
	// An operator may look for its CRDs only as it starts.
	stageWorkloads
)

// stageCRDs puts first the new CRDs that the app has objects of. The server establishes CRDs one by one, and then
// holds the first create of each kind for two seconds, in which it can work on the others.
func (cs *ChangeSet) stageCRDs() {
	used := map[string]bool{}
	for _, c := range cs.Upserts {
		used[c.Ref.CRDName()] = true
	}
	stages, count := map[int]int{}, map[int]int{}
	for i, c := range cs.Upserts {
		switch newCRD := c.Ref.GroupKind() == object.CRD && c.Op == Create; {
		case newCRD && used[c.Ref.Name]:
			stages[i] = stageUsedCRDs
		case newCRD:
			stages[i] = stageOtherCRDs
		case object.Rolls(c.Ref.GroupKind()):
			stages[i] = stageWorkloads
		}
		count[stages[i]]++
	}
	if count[stageUsedCRDs] == 0 || count[stageOtherCRDs] == 0 || slices.ContainsFunc(cs.Upserts, admitsCRDs) {
		return
	}
	for i, stage := range stages {
		cs.Upserts[i].Stage = stage
	}
}

// admitsCRDs reports whether a change is of a webhook that may be asked about CRDs, which then need its pods first.
func admitsCRDs(c Change) bool {
	return slices.ContainsFunc(c.Manifest.Maps("webhooks"), func(webhook object.Object) bool {
		return slices.ContainsFunc(webhook.Maps("rules"), func(rule object.Object) bool {
			groups, _ := rule["apiGroups"].([]any)
			return slices.ContainsFunc(groups, func(group any) bool { return group == "*" || group == object.CRD.Group })
		})
	})
}
