package bundle

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Event is a moment at which Helm runs hooks.
type Event string

// The events. Those for tests and rollbacks never come.
const (
	PreInstall  Event = "pre-install"
	PostInstall Event = "post-install"
	PreUpgrade  Event = "pre-upgrade"
	PostUpgrade Event = "post-upgrade"
	PreDelete   Event = "pre-delete"
	PostDelete  Event = "post-delete"
)

// Hook is what Helm's annotations say of an object.
type Hook struct {
	Events []Event
	Weight int
	// DeleteOnSuccess and DeleteOnFailure are its delete policies.
	DeleteOnSuccess, DeleteOnFailure bool
}

// On reports whether the hook, which may be nil, is for one of the events.
func (h *Hook) On(events ...Event) bool {
	return h != nil && slices.ContainsFunc(events, func(event Event) bool { return slices.Contains(h.Events, event) })
}

// Deploys reports whether an install or an upgrade runs the hook.
func (h *Hook) Deploys() bool { return h.On(PreInstall, PostInstall, PreUpgrade, PostUpgrade) }

// String tells apart the objects that share a name: it is empty for the one that is no hook.
func (h *Hook) String() string {
	if h == nil {
		return ""
	}
	return strings.Trim(fmt.Sprint(h.Events), "[]")
}

func listIn(manifest object.Object, annotation string) []string {
	return strings.FieldsFunc(strings.ToLower(manifest.Annotations().Text(annotation)), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func readHook(manifest object.Object) *Hook {
	hook := &Hook{}
	for _, event := range listIn(manifest, object.HelmHook) {
		// This event of Helm 2 only asked for an order that CRDs get anyway.
		if event != "crd-install" {
			hook.Events = append(hook.Events, Event(event))
		}
	}
	if len(hook.Events) == 0 {
		return nil
	}
	// Helm, too, reads a weight that is not a number as 0.
	hook.Weight, _ = strconv.Atoi(manifest.Annotations().Text("helm.sh/hook-weight"))
	policies := listIn(manifest, "helm.sh/hook-delete-policy")
	hook.DeleteOnSuccess, hook.DeleteOnFailure = slices.Contains(policies, "hook-succeeded"), slices.Contains(policies, "hook-failed")
	return hook
}

// IsHook reports whether a live object was made as a hook.
func IsHook(live object.Object) bool { return readHook(live) != nil }

// Runs reports whether objects of an item's kind do work, and end.
func (i *Item) Runs() bool { return i.ID.GroupKind == object.Job || i.ID.GroupKind == object.Pod }

// CompareHooks orders hooks as Helm does: by weight, then by name, and then with what runs after what it needs.
func CompareHooks(a, b *Item) int {
	rank := func(i *Item) int {
		if i.Runs() {
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(a.Hook.Weight, b.Hook.Weight), cmp.Compare(a.ID.Name, b.ID.Name), cmp.Compare(rank(a), rank(b)))
}
