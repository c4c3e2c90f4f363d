package merge

import (
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// The rules here drop what was kept if the server would refuse it beside the manifest's values, or if it
// would undo one of them.

// choice is a set of fields of which a map has only one.
type choice struct {
	shape pattern
	// members is nil if all of the map's fields are.
	members []string
}

var choices = []choice{
	{anyOf(podSpec+`\.volumes\[\]$`, container+`\.(env\[\]\.valueFrom|lifecycle\.\w+)$`, `^Ingress\..*[bB]ackend(\.service\.port)?$`), nil},
	{anyOf(container + `\.env\[\]$`), []string{"value", "valueFrom"}},
	{anyOf(container + `\.\w+Probe$`), []string{"exec", "grpc", "httpGet", "tcpSocket"}},
	{anyOf(container + `\.volumeMounts\[\]$`), []string{"subPath", "subPathExpr"}},
	{anyOf(`\.k8s\.io:.*\.clientConfig$`), []string{"service", "url"}},
	{anyOf(`^PodDisruptionBudget\.policy:\.spec$`), []string{"maxUnavailable", "minAvailable"}},
	// In these the server derives the second from the first.
	{anyOf(podSpec + `$`), []string{"serviceAccountName", "serviceAccount"}},
	{anyOf(`^NetworkPolicy\.networking\.k8s\.io:\.spec$`), []string{"egress", "policyTypes"}},
}

// dependency is a field that is allowed only while a selector beside it has one of some values.
type dependency struct {
	shape           pattern
	field, selector string
	values          []string
}

var dependencies = []dependency{
	{anyOf(`\.apps:\.spec\.(strategy|updateStrategy)$`), "rollingUpdate", "type", []string{"RollingUpdate", ""}},
	{anyOf(podSpec + `.*\.(seccomp|appArmor)Profile$`), "localhostProfile", "type", []string{"Localhost"}},
	{anyOf(`^CustomResourceDefinition\..*:\.spec\.conversion$`), "webhook", "strategy", []string{"Webhook"}},
	{serviceSpec, "loadBalancerSourceRanges", "type", []string{"LoadBalancer"}},
	{serviceSpec, "externalName", "type", []string{"ExternalName"}},
	{serviceSpec, "sessionAffinityConfig", "sessionAffinity", []string{"ClientIP"}},
}

var (
	serviceSpec = anyOf(`^Service:\.spec$`)
	podSpecs    = anyOf(podSpec + `$`)
	ports       = anyOf(`^Service:\.spec\.ports$`, container+`\.ports$`)
)

// dropConflicts edits the merged map of a place.
func dropConflicts(merged object.Object, p place) {
	wanted := p.wanted.fields()
	for _, c := range choices {
		if c.isChangedAt(p) {
			for key := range merged {
				if c.has(key) {
					p.wanted.field(key).storeIn(merged, key)
				}
			}
		}
	}
	for _, d := range dependencies {
		if !merged.Has(d.field) || slices.Contains(d.values, merged.Text(d.selector)) || !d.shape.MatchString(p.shape) {
			continue
		}
		if wanted.Has(d.field) {
			p.wanted.field(d.selector).storeIn(merged, d.selector)
		} else {
			delete(merged, d.field)
		}
	}
	if p.live.field("volumes").present && podSpecs.MatchString(p.shape) {
		dropOrphanedMounts(merged, p)
	}
}

func (c choice) has(key string) bool { return c.members == nil || slices.Contains(c.members, key) }

// isChangedAt reports whether the manifest picks a member that the live object lacks, or gives one up.
func (c choice) isChangedAt(p place) bool {
	lacks := func(obj, other object.Object) bool {
		for key, value := range other {
			if c.has(key) && !obj.Has(key) && value != nil && value != "" {
				return true
			}
		}
		return false
	}
	changed := lacks(p.live.fields(), p.wanted.fields()) || lacks(p.wanted.fields(), p.previous.fields())
	return changed && c.shape.MatchString(p.shape)
}

// dropOrphanedMounts lets the mounts that others added go with their volume.
func dropOrphanedMounts(merged object.Object, p place) {
	for _, list := range []string{"containers", "initContainers"} {
		for _, each := range merged.Maps(list) {
			wanted := named(p.wanted.fields().Maps(list), each.Text("name"))
			mounts := filled(each["volumeMounts"]).list()
			kept := slices.DeleteFunc(slices.Clone(mounts), func(mount any) bool {
				name := filled(mount).fields().Text("name")
				gone := named(p.live.fields().Maps("volumes"), name) != nil && named(merged.Maps("volumes"), name) == nil
				return gone && named(wanted.Maps("volumeMounts"), name) == nil
			})
			if len(kept) < len(mounts) {
				slot{kept, len(kept) > 0}.storeIn(each, "volumeMounts")
			}
		}
	}
}

func named(list []object.Object, name string) object.Object {
	if i := slices.IndexFunc(list, func(each object.Object) bool { return each.Text("name") == name }); i >= 0 {
		return list[i]
	}
	return nil
}

// clashes reports whether a port cannot stand beside those of the merged list. Ports are told apart by
// number, but their names must differ too, and a Service with several has to name them all.
func clashes(port slot, merged []any, list place) bool {
	name, ofService := port.fields().Text("name"), list.shape == "Service:.spec.ports"
	return ports.MatchString(list.shape) && slices.ContainsFunc(merged, func(other any) bool {
		otherName := filled(other).fields().Text("name")
		return name != "" && name == otherName || ofService && (name == "" || otherName == "")
	})
}
