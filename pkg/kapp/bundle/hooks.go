package bundle

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Hook is a Helm install or upgrade hook's place in the order.
type Hook struct {
	// After is false for a hook that goes before the ordinary objects.
	After  bool
	Weight int
	// UpgradeOnly hooks may rely on the ordinary objects, as Helm does not run them on install.
	UpgradeOnly bool
}

var errNotForInstall = errors.New("the hook is not for installs or upgrades")

func readHook(manifest object.Object) (*Hook, error) {
	events := manifest.Annotations().Text(object.HelmHook)
	var before, after bool
	for event := range strings.SplitSeq(events, ",") {
		switch strings.ToLower(strings.TrimSpace(event)) {
		case "", "crd-install":
			if !before && !after {
				return nil, nil
			}
		case "pre-install", "pre-upgrade":
			before = true
		case "post-install", "post-upgrade":
			after = true
		}
	}
	if !before && !after {
		return nil, errNotForInstall
	}
	// Helm, too, reads a weight that is not a number as 0.
	weight, _ := strconv.Atoi(manifest.Annotations().Text("helm.sh/hook-weight"))
	return &Hook{After: !before, Weight: weight, UpgradeOnly: !strings.Contains(strings.ToLower(events), "-install")}, nil
}

// CompareHooks orders objects as Helm does. nil stands for the ordinary objects.
func CompareHooks(a, b *Hook) int {
	rank := func(h *Hook) (phase, weight int) {
		switch {
		case h == nil:
			return 1, 0
		case h.After:
			return 2, h.Weight
		}
		return 0, h.Weight
	}
	phaseA, weightA := rank(a)
	phaseB, weightB := rank(b)
	return cmp.Or(cmp.Compare(phaseA, phaseB), cmp.Compare(weightA, weightB))
}
