package merge

import (
	"maps"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Removed returns the fields and list elements of a live object that a write of the target takes away.
func Removed(live, target object.Object) []fieldpath.Path {
	return removed(nil, map[string]any(live.Content()), map[string]any(target.Content()))
}

func removed(at fieldpath.Path, live, target any) (paths []fieldpath.Path) {
	fields := filled(live).fields()
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		path, counterpart := at.Child(fieldpath.Key(key)), filled(target).fields()[key]
		switch {
		case counterpart != nil, isBag(key):
			paths = append(paths, removed(path, fields[key], counterpart)...)
		case fields[key] != nil && !isNoLoss(key, fields[key]):
			paths = append(paths, path)
		}
	}
	list, others := filled(live).list(), filled(target).list()
	var keys []string
	if fieldpath.IsNamed(list) {
		keys = []string{"name"}
	}
	steps := fieldpath.Elements(list)
	for i, position := range pair(list, others, keys) {
		if position == unpaired {
			paths = append(paths, at.Child(steps[i]))
		} else {
			paths = append(paths, removed(at.Child(steps[i]), list[i], others[position])...)
		}
	}
	return paths
}

// isNoLoss reports whether a field is one of the provider's own marks, or a default in a list that is written whole.
func isNoLoss(key string, value any) bool {
	isMark := key == KeptAnnotation || key == object.LeftBy || key == object.OrphanedLabel || key == object.AppLabel
	return isMark || key == "protocol" && value == "TCP" || key == "apiGroup" && value == "rbac.authorization.k8s.io"
}
