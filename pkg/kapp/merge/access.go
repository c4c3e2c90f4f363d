package merge

import (
	"regexp"
	"strings"
)

// Parts of the patterns that match a place's shape.
const (
	podSpec   = `\.template\.spec`
	container = podSpec + `\.(containers|initContainers)\[\]`
	rbac      = `\.rbac\.authorization\.k8s\.io:`
)

func anyOf(patterns ...string) *regexp.Regexp { return regexp.MustCompile(strings.Join(patterns, "|")) }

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
)

// grantsAccess reports whether the live value lets code run, or someone reach what they could not before.
// A manager's name is whatever the client says, so no name excuses such a value.
func (p place) grantsAccess() bool {
	fields := p.live.fields()
	readsSecretOrRuns := fields.Get("valueFrom", "secretKeyRef") != nil || fields.Has("exec")
	return grants.MatchString(p.shape) || readsSecretOrRuns && variablesAndProbes.MatchString(p.shape)
}
