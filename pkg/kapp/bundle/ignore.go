package bundle

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Selector picks objects. An empty field matches anything.
type Selector struct {
	Kind, Namespace, Name string
}

// Matches reports whether the selector picks the object.
func (s Selector) Matches(id object.ID) bool {
	return (s.Kind == "" || strings.EqualFold(s.Kind, id.Kind) || strings.EqualFold(s.Kind, id.GroupKind.String())) &&
		(s.Namespace == "" || s.Namespace == id.Namespace) && (s.Name == "" || s.Name == id.Name)
}

func (s Selector) String() string {
	id := object.ID{Namespace: s.Namespace, Name: cmp.Or(s.Name, "*")}
	id.Kind = cmp.Or(s.Kind, "*")
	return id.String()
}

// Ignore names fields that are set at creation, then left to others.
type Ignore struct {
	Selector
	Paths []fieldpath.Path
}

var replicas = fieldpath.Keys("spec", "replicas")

func (b *Bundle) markIgnored(ignores []Ignore) {
	autoscaled := map[Selector]bool{}
	for _, item := range b.Items {
		// KEDA's ScaledObject makes an autoscaler, and defaults to a Deployment.
		if target := item.Manifest.Map("spec", "scaleTargetRef"); item.ID.Kind == "HorizontalPodAutoscaler" || item.ID.Kind == "ScaledObject" {
			autoscaled[Selector{cmp.Or(target.Text("kind"), object.Deployment.Kind), item.ID.Namespace, target.Text("name")}] = true
		}
	}
	for _, item := range b.Items {
		if autoscaled[Selector{item.ID.Kind, item.ID.Namespace, item.ID.Name}] && !item.Manifest.IsPatch() {
			item.Ignored = append(item.Ignored, replicas)
		}
	}
	for _, ignore := range ignores {
		matched := false
		for _, item := range b.Items {
			if ignore.Matches(item.ID) && !item.Manifest.IsPatch() {
				item.Ignored, matched = append(item.Ignored, ignore.Paths...), true
			}
		}
		if !matched {
			b.Warnings = append(b.Warnings, fmt.Sprintf("ignore_fields for %s matches no object of the app", ignore.Selector))
		}
	}
}
