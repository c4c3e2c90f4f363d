package validate

import (
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

// definitions are the bundle's CRDs, by the kind that each defines.
type definitions map[schema.GroupKind]*definition

type definition struct {
	served map[string]servedVersion
	// prunes is false for a CRD from before v1 that keeps unknown fields.
	prunes bool
	// mutated says that the bundle has a webhook or a policy that may rewrite the kind's objects.
	mutated bool
}

type servedVersion struct {
	// schema converts on first use, which for a large CRD takes longer than all else. It returns nil
	// for one that the server will refuse.
	schema func() *structural.Structural
	// dropsStatus says that only the status subresource writes the status.
	dropsStatus bool
}

func definitionsIn(b *bundle.Bundle) definitions {
	found, rules := definitions{}, mutationRules(b)
	for _, item := range b.Items {
		if !isAuthoritative(item, b.Options) {
			continue
		}
		spec := item.Manifest.Map("spec")
		group := spec.Text("group")
		d := &definition{served: map[string]servedVersion{}, prunes: spec["preserveUnknownFields"] != true}
		d.mutated = slices.ContainsFunc(rules, func(rule object.Object) bool {
			return lists(rule["apiGroups"], group) && lists(rule["resources"], spec.Text("names", "plural"))
		})
		for _, version := range spec.Maps("versions") {
			if version["served"] == true {
				d.served[version.Text("name")] = servedVersion{
					schema:      sync.OnceValue(func() *structural.Structural { return toStructural(version.Map("schema", "openAPIV3Schema")) }),
					dropsStatus: version.Map("subresources", "status") != nil,
				}
			}
		}
		found[schema.GroupKind{Group: group, Kind: spec.Text("names", "kind")}] = d
	}
	return found
}

// isAuthoritative reports whether the item is a CRD that the cluster will hold as it is written.
func isAuthoritative(item *bundle.Item, options bundle.Options) bool {
	crd := item.Manifest
	if crd.GVK() != object.CRDs.GVK() || isPartial(crd) {
		return false
	}
	for _, ignored := range item.Ignored {
		if ignored.Overlaps(fieldpath.Keys("spec", "versions")) {
			return false
		}
	}
	return options.StrategyFor(crd) != bundle.Skip
}

func mutationRules(b *bundle.Bundle) []object.Object {
	var rules []object.Object
	for _, item := range b.Items {
		switch item.ID.Kind {
		case "MutatingWebhookConfiguration":
			for _, webhook := range item.Manifest.Maps("webhooks") {
				rules = append(rules, webhook.Maps("rules")...)
			}
		case "MutatingAdmissionPolicy":
			rules = append(rules, item.Manifest.Maps("spec", "matchConstraints", "resourceRules")...)
		}
	}
	return rules
}

func lists(list any, name string) bool {
	names, _ := list.([]any)
	return slices.ContainsFunc(names, func(listed any) bool { return listed == name || listed == "*" || listed == "*/*" })
}

func toStructural(openAPI object.Object) *structural.Structural {
	var (
		external apiextensionsv1.JSONSchemaProps
		internal apiextensions.JSONSchemaProps
	)
	if openAPI == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(openAPI, &external) != nil {
		return nil
	}
	if apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &internal, nil) != nil {
		return nil
	}
	converted, err := structural.NewStructural(&internal)
	if err != nil || len(structural.ValidateStructural(nil, converted)) > 0 {
		return nil
	}
	return converted
}
