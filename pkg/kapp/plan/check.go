package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/ledger"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// Objection is a kind of reason for which the server does not accept a write.
type Objection int

// The objections.
const (
	// Inconclusive covers success, and each failure that says nothing of the object, such as a lost connection.
	Inconclusive Objection = iota
	Invalid
	Immutable
	UnknownField
	// Denied is the word of an admission webhook or policy.
	Denied
	PodSecurity
	// Unauthorized means that the user may not make the write.
	Unauthorized
	OverQuota
	// Allocated means that another object has the port or the address.
	Allocated
	// NoNamespace means that the object's namespace does not exist.
	NoNamespace
	// Unanswered means that a webhook is down.
	Unanswered
)

// Answer is what the server said to a write, or to a dry run of it.
type Answer struct {
	Objection Objection
	Text      string
}

// Outlook is how sure it is that a write which failed as a dry run will fail for real.
type Outlook int

// The outlooks, by rising certainty.
const (
	// Explained means that this very deploy removes the cause, or that there is none.
	Explained Outlook = iota
	// Possible means that this deploy may remove the cause. It is a warning in a plan.
	Possible
	// Foreseen means that only something else in the same run could. It is a warning in a plan, and stops an apply.
	Foreseen
	// Certain is an error in a plan too.
	Certain
)

// Checker judges dry runs by what else a change set does.
type Checker struct {
	cs *ChangeSet
	// changing holds what is created, updated or removed, and ours what the manifests make the app own.
	changing, ours map[object.ID]bool
	// missing holds what does not exist yet, and is to be created.
	missing map[object.ID]bool
	// rules, access, quotas and services say that admission, RBAC, a quota or a Service's ports may change.
	rules, access, quotas, services bool
	// custom says that an object of a custom kind is made, on which its controller may act.
	custom bool
	// hooks says that a hook runs first, which may do anything.
	hooks bool
}

// Checker returns the judge of this change set's dry runs.
func (cs *ChangeSet) Checker() *Checker {
	k := &Checker{cs: cs, changing: map[object.ID]bool{}, ours: map[object.ID]bool{}, missing: map[object.ID]bool{}, quotas: len(cs.Removals) > 0}
	var hasAdmission, reconfigures bool
	for _, c := range slices.Concat(cs.Upserts, cs.Removals) {
		kind := c.Ref.GroupKind()
		k.ours[c.Ref.ID()] = c.Entry.Role == ledger.Owned
		hasAdmission = hasAdmission || kind.Group == admissionGroup
		if c.Op == Skip || c.Op == Keep {
			continue
		}
		k.changing[c.Ref.ID()] = true
		// A webhook changes with its pods and their settings, and a policy with its parameters.
		reconfigures = reconfigures || object.Rolls(kind) || kind == object.ConfigMap
		k.rules = k.rules || isPolicy(c.Ref)
		k.custom = k.custom || !object.BuiltIn(kind) && c.Live == nil
		k.access = k.access || kind.Group == "rbac.authorization.k8s.io"
		k.quotas = k.quotas || kind.Kind == "ResourceQuota"
		k.services = k.services || kind == object.Service && c.Live != nil && c.Op != Update
	}
	for _, c := range slices.Concat(cs.Upserts, cs.hooks) {
		if c.Op == Create && (c.Live == nil || c.Ref.GroupKind() == object.Namespace) {
			k.missing[c.Ref.ID()] = true
		}
	}
	k.hooks = len(cs.Hooks(bundle.PreInstall, bundle.PreUpgrade)) > 0
	k.rules = k.rules || hasAdmission && reconfigures
	return k
}

// Checkable reports whether a dry run of a change, made before anything is written, says anything of its fate.
func (k *Checker) Checkable(c Change) bool {
	writes := c.Op == Create && c.Live == nil || c.Op == Update && k.cs.Strategy(c) != bundle.Skip
	_, served := k.cs.snapshot.Catalog.Exact(c.Ref.GVK())
	return writes && served && !k.changing[crdOf(c)]
}

func crdOf(c Change) object.ID { return object.CRDs.Ref("", c.Ref.CRDName()).ID() }

// NamespaceIsNew reports whether the object's Namespace is known not to exist before this deploy.
func (k *Checker) NamespaceIsNew(c Change) bool {
	return k.missing[object.Namespaces.Ref("", c.Ref.Namespace).ID()]
}

// MakesAccountOf reports whether the ServiceAccount of a workload's pods is yet to be made by this deploy.
func (k *Checker) MakesAccountOf(workload object.Object) bool {
	name := workload.PodTemplate().Text("spec", "serviceAccountName")
	return k.missing[object.ID{GroupKind: object.ServiceAccount, Namespace: workload.Namespace(), Name: name}]
}

// NamespaceChanges reports whether the object's Namespace, whose labels steer admission, is written by this deploy.
func (k *Checker) NamespaceChanges(c Change) bool {
	return k.changing[object.Namespaces.Ref("", c.Ref.Namespace).ID()]
}

// ProvidesNamespace reports whether this deploy makes the object's namespace if that is missing.
func (k *Checker) ProvidesNamespace(c Change) bool {
	name := c.Ref.Namespace
	return k.NamespaceChanges(c) || k.cs.CreateNamespace && (name == k.cs.App.Namespace || name == k.cs.RecordNamespace())
}

// MayRedefine reports whether this deploy may give a change's kind another schema without writing its CRD: one of
// the app's controllers installed that, and the deploy changes a workload, or a custom object of another kind.
func (cs *ChangeSet) MayRedefine(c Change) bool {
	return cs.Record != nil && slices.Contains(cs.Record.Late, c.Ref.GroupKind()) && slices.ContainsFunc(cs.Upserts, func(other Change) bool {
		kind := other.Ref.GroupKind()
		return (other.Op == Create || other.Op == Update) && kind != c.Ref.GroupKind() && (object.Rolls(kind) || !object.BuiltIn(kind))
	})
}

// Foresee judges the answer to a dry run of a change.
func (k *Checker) Foresee(c Change, answer Answer) Outlook {
	builtIn := object.BuiltIn(c.Ref.GroupKind())
	switch answer.Objection {
	case Inconclusive, Unanswered:
		return Explained
	case Immutable:
		// The resource may be about to be replaced, and some charts have a hook delete the object.
		if k.hooks {
			return Possible
		}
		return Foreseen
	case Invalid, UnknownField:
		// A cluster that is upgraded in the same run knows more fields and values.
		newer := answer.Objection == UnknownField || strings.Contains(answer.Text, "Unsupported value")
		if builtIn && !newer || !builtIn && k.ours[crdOf(c)] && !k.hooks {
			return c.certainty()
		}
		return k.unless(c, k.cs.MayRedefine(c))
	case Denied:
		if k.NamespaceChanges(c) || k.namesAnother(c, answer) {
			return Explained
		}
		return k.unless(c, k.rules)
	case PodSecurity:
		if k.NamespaceChanges(c) {
			return Explained
		}
		return k.unless(c, !k.cs.awaitsPods(c))
	case Unauthorized:
		// Some clusters give rights in a namespace to whoever makes it.
		return k.unless(c, k.access || k.ProvidesNamespace(c))
	case NoNamespace:
		// A custom object of the deploy, such as a tenant, may have a controller make it.
		return k.unless(c, k.custom)
	case OverQuota:
		if k.quotas {
			return Explained
		}
		// What pods that are ending use is soon free again.
		return Possible
	case Allocated:
		if k.services || k.yieldsPlace(c) {
			return Explained
		}
	}
	return k.unless(c, false)
}

// unless returns Foreseen, unless the deploy may remove the cause in a known way, or by the app's own order.
func (k *Checker) unless(c Change, mayBeRemoved bool) Outlook {
	if mayBeRemoved || k.cs.IsOrdered(c) || k.hooks || c.Event != "" {
		return Possible
	}
	return Foreseen
}

func hasChangeRules(manifest object.Object) bool {
	for key := range manifest.Annotations() {
		if strings.HasPrefix(key, "kapp.k14s.io/change-") {
			return true
		}
	}
	return false
}

// namesAnother reports whether a denial is about another object that this deploy changes: one that is yet to be
// made, or one that is in the way.
func (k *Checker) namesAnother(c Change, answer Answer) bool {
	said := readDenial(c.Ref.ID(), answer.Text)
	for id := range k.changing {
		if said.names(id) || said.misses(id) {
			return true
		}
	}
	return slices.ContainsFunc(k.cs.Removals, func(removal Change) bool { return InTheWay(removal, c, answer) })
}

// yieldsPlace reports whether a Service that this deploy updates has a port or an address that a change wants.
func (k *Checker) yieldsPlace(c Change) bool {
	return slices.ContainsFunc(k.cs.Upserts, func(other Change) bool {
		return other.Op == Update && other.Ref != c.Ref && sharesPlace(c.Manifest, other.Live)
	})
}

// awaitsPods reports whether the deploy could not succeed if a change's pods were refused.
func (cs *ChangeSet) awaitsPods(c Change) bool {
	spec := c.Manifest.Map("spec")
	idle := spec["replicas"] == int64(0) || spec["suspend"] == true || spec["paused"] == true || c.Ref.GroupKind() == object.CronJob
	// A DaemonSet for some nodes, such as those with Windows, may have none.
	pod := c.Manifest.PodTemplate().Map("spec")
	choosy := c.Ref.GroupKind() == object.DaemonSet && (pod.Has("nodeSelector") || pod.Map("affinity").Has("nodeAffinity"))
	return c.Ref.GroupKind() == object.Pod || cs.Awaits(c.Manifest) && !idle && !choosy
}

// Awaits reports whether an apply waits for the object.
func (cs *ChangeSet) Awaits(obj object.Object) bool {
	return !cs.Options.NoWait && !obj.Annotations().Has(object.DisableWait)
}

// TrialPod returns a pod such as a workload's controller would make, or nil.
func TrialPod(workload object.Object) object.Object {
	template := workload.PodTemplate()
	if template == nil || workload.GroupKind() == object.Pod {
		return nil
	}
	pod := template.Copy()
	pod["apiVersion"], pod["kind"] = "v1", object.Pod.Kind
	metadata := pod.Ensure("metadata")
	delete(metadata, "name")
	metadata["namespace"], metadata["generateName"] = workload.Namespace(), workload.Name()+"-"
	// Policies against bare pods look for an owner.
	metadata["ownerReferences"] = []any{map[string]any{
		"apiVersion": workload.APIVersion(), "kind": workload.Kind(), "name": workload.Name(), "uid": cmp.Or(workload.UID(), "0"), "controller": true,
	}}
	for _, claim := range workload.Maps("spec", "volumeClaimTemplates") {
		volumes, _ := pod.Get("spec", "volumes").([]any)
		pod.Ensure("spec")["volumes"] = append(volumes, map[string]any{"name": claim.Name(), "persistentVolumeClaim": map[string]any{"claimName": claim.Name()}})
	}
	return pod
}
