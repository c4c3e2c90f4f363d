package merge

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Parts of the patterns that match a place's shape.
const (
	podSpec   = `\.template\.spec`
	container = podSpec + `\.(containers|initContainers)\[\]`
	rbac      = `\.rbac\.authorization\.k8s\.io:`
)

// pattern is compiled on first use, as most of the provider's processes merge nothing.
type pattern func() *regexp.Regexp

func anyOf(patterns ...string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(patterns, "|")) })
}

func (p pattern) MatchString(text string) bool { return p().MatchString(text) }

var (
	containers = anyOf(container + `$`)
	grants     = anyOf(
		container+`($|\.(command|args|lifecycle|envFrom|securityContext\.|volumeMounts\[\]|volumeDevices\[\]|ports\[\]\.host))`,
		podSpec+`\.(volumes\[\]|host[A-Z]|nodeName|shareProcessNamespace|securityContext\.|serviceAccount|automountServiceAccountToken)`,
		rbac+`\.(rules|subjects|aggregationRule|metadata\.labels\..*aggregate-to-)`,
		`^Service:\.spec\.(type|externalIPs)$`,
		`^ServiceAccount:\.automountServiceAccountToken$`,
		`^NetworkPolicy\.networking\.k8s\.io:\.spec\.(ingress|egress|policyTypes)`,
	)
	// These grant access only by what they hold.
	variablesAndProbes = anyOf(container + `\.(env\[\]|\w+Probe)$`)
	images             = anyOf(`\.(containers|initContainers)\[\]\.image$`)
)

// grantsAccess reports whether the live value lets code run, or someone reach what they could not before.
// A manager's name is whatever the client says, so no name excuses such a value.
func (p place) grantsAccess() bool {
	fields := p.live.fields()
	readsSecretOrRuns := fields.Get("valueFrom", "secretKeyRef") != nil || fields.Has("exec")
	return grants.MatchString(p.shape) || readsSecretOrRuns && variablesAndProbes.MatchString(p.shape)
}

// IsGuarded reports whether the value that an object has at a path grants access, picks an image or steers a
// deploy, or holds or is part of one that does.
func IsGuarded(obj object.Object, path fieldpath.Path) bool {
	var walked strings.Builder
	walked.WriteString(obj.GroupKind().String() + ":")
	for depth, step := range path {
		key, isKey := step.AsKey()
		if isKey {
			walked.WriteString("." + key)
		} else {
			walked.WriteString("[]")
		}
		shape := walked.String()
		isGuarded := func(value any) bool {
			p := place{shape: shape, key: key, live: filled(value)}
			if depth == len(path)-1 {
				return p.holdsGuarded()
			}
			// A container's fields are weighed one by one.
			return p.grantsAccess() && !containers.MatchString(shape)
		}
		if slices.ContainsFunc(path[:depth+1].Get(map[string]any(obj)), isGuarded) {
			return true
		}
	}
	return false
}

func (p place) holdsGuarded() bool {
	if p.grantsAccess() || images.MatchString(p.shape) || isBookkeeping(p.key) {
		return true
	}
	for key := range p.live.fields() {
		if p.field(key).holdsGuarded() {
			return true
		}
	}
	return slices.ContainsFunc(p.live.list(), func(element any) bool {
		return place{shape: p.shape + "[]", live: filled(element)}.holdsGuarded()
	})
}
