package provider

import (
	"errors"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/record"
)

func kappSchema() map[string]*schema.Schema {
	return map[string]*schema.Schema{
		"app": {
			Type: schema.TypeString, Required: true, ValidateDiagFunc: checkedBy(record.ValidateName),
			Description: "The app's name, which its record in the cluster also has. A change renames the app in place.",
		},
		"namespace": {
			Type: schema.TypeString, Required: true, ValidateDiagFunc: checkedBy(record.ValidateNamespace),
			Description: "The namespace of the app's record, and of objects that give none. A change moves the record, " +
				"and makes those objects anew in the new namespace.",
		},
		"config_yaml": {
			Type: schema.TypeString, Optional: true, Sensitive: true,
			Description: "Manifests as multi-document YAML or JSON, with `List` kinds and kapp `Config` documents. " +
				"It may be an indented heredoc, and comes before `files`.",
		},
		"config_yaml_wo": {
			Type: schema.TypeString, Optional: true, Sensitive: true, WriteOnly: true, ConflictsWith: []string{"config_yaml"},
			Description: "As `config_yaml`, but nothing of its content reaches plan or state beyond the objects' names. " +
				"Change `config_yaml_wo_version` to deploy a new value. Needs Terraform or OpenTofu 1.11.",
		},
		"config_yaml_wo_version": {
			Type: schema.TypeInt, Optional: true, RequiredWith: []string{"config_yaml_wo"},
			Description: "A change deploys the current `config_yaml_wo`.",
		},
		"files": {
			Type: schema.TypeList, Optional: true, Elem: &schema.Schema{Type: schema.TypeString},
			Description: "Files, directories, http(s) URLs and `oci://` bundles of manifests. They are read at every plan, so a new content is planned.",
		},
		"kubeconfig": ownKubeconfigSchema(" State holds the block, credentials included, so prefer `exec` to `token`."),
		// Without this the SDK makes it an argument, which import then generates and the SDK refuses.
		"id":        {Type: schema.TypeString, Computed: true, Description: "The app as `namespace/app`."},
		"helm":      helmBlock(),
		"kustomize": kustomizeBlock(),
		"ytt":       yttBlock(),
		"show_values": optionalFlag("Show values in the plan, field by field, and not only the paths that change. Secrets and kapp's " +
			"`diffMaskRules` stay masked, but a sensitive variable in any other field is printed."),
		"create_namespace": optionalFlag("Create `namespace` if it is missing. It is left in place on destroy."),
		"adopt":            optionalFlag("Take over an existing app of this name, and existing objects that no app owns."),
		"adopt_from": {
			Type: schema.TypeList, Optional: true,
			Elem: &schema.Schema{Type: schema.TypeString, ValidateDiagFunc: checkedBy(checkAppName)},
			Description: "Apps from which this one takes objects in place, or takes what they left. " +
				"Give `name` for an app in this `namespace`, and otherwise `namespace/name`.",
		},
		"force_destroy": optionalFlag("Let a prune or a replacement delete volumes and their claims, and delete a CRD or Namespace " +
			"even if it holds what is not this app's. " +
			"For a destroy, it has to be applied first."),
		"allow_unknown_fields": optionalFlag("Let the server drop fields that it does not know, with a warning. Otherwise they are an error."),
		"rollback_on_failure": optionalFlag("When an update fails, put back what it changed and wait for the old release to be ready. " +
			"The rollback has the update's timeout again, and deletes no volume, claim or CRD."),
		"restart_triggers": {
			Type: schema.TypeMap, Optional: true, Elem: &schema.Schema{Type: schema.TypeString},
			Description: "A change to this map rolls the app's Deployments, StatefulSets and DaemonSets once.",
		},
		"ignore_fields": {
			Type: schema.TypeList, Optional: true,
			Description: "Fields that are set when an object is created, and then left to others.",
			Elem: withSelector(map[string]*schema.Schema{
				"paths": {
					Type: schema.TypeList, Required: true, MinItems: 1,
					Elem:        &schema.Schema{Type: schema.TypeString, ValidateDiagFunc: checkedBy(checkPath)},
					Description: "Paths such as `spec.replicas`, `metadata.annotations[\"a.b/c\"]` and `spec.template.spec.containers[web].image`.",
				},
			}),
		},
		"wait_for": {
			Type: schema.TypeList, Optional: true,
			Description: "Readiness beyond kapp's rules, awaited once all objects are applied. Give `condition` or `path`, or neither for " +
				"kstatus' conventions. Without `kind`, it is for every custom resource of the app. " +
				"With a `name`, the object need not be the app's, nor exist yet. A status from an earlier generation does not count.",
			Elem: withSelector(goalSchema()),
		},
		"deploy":       rawOptions("deploy", ""),
		"delete":       rawOptions("delete", " A destroy takes them from state, so they have to be applied first."),
		"diff_changes": optionalFlag("Write changes line by line to the provider's `diff_output_file`. It does not affect the plan."),
		"diff_context": {
			Type: schema.TypeInt, Optional: true,
			Description: "The number of unchanged lines around each change in `diff_output_file`: 2 if unset, and all of them if negative.",
		},
		"debug_logs": {
			Type: schema.TypeBool, Optional: true, Default: false,
			Description: "Also write what `diff_output_file` gets to Terraform's log, at the debug level.",
		},
		"cluster_drift_detected": {
			Type: schema.TypeBool, Optional: true,
			DiffSuppressFunc: func(_, _, _ string, _ *schema.ResourceData) bool { return true },
			Description:      "Accepted from v0.11, and never causes a change. Drift shows in `objects`.",
		},
		digestAttribute: {
			Type: schema.TypeString, Computed: true, Sensitive: true,
			Description: "A digest of the content of `files` at the last update. It stops the apply of a plan whose files have since changed.",
		},
		"objects": {
			Type: schema.TypeMap, Computed: true, Elem: &schema.Schema{Type: schema.TypeString},
			Description: "One entry for each object, under `Kind/name`, or `Kind/namespace/name` outside the app's namespace. " +
				"An entry is a revision and the paths that it changed or, with `show_values`, the masked object as JSON.",
		},
	}
}

func goalSchema() map[string]*schema.Schema {
	return map[string]*schema.Schema{
		"condition": {Type: schema.TypeString, Optional: true, Description: "The type of a status condition, such as `Ready`."},
		"path": {
			Type: schema.TypeString, Optional: true, ValidateDiagFunc: checkedBy(checkPath),
			Description: "A field, such as `status.loadBalancer.ingress[0].ip`.",
		},
		"value": {
			Type: schema.TypeString, Optional: true,
			Description: "What the field or the condition's status must be. Without it, a field must be set and a condition `True`.",
		},
	}
}

func withSelector(fields map[string]*schema.Schema) *schema.Resource {
	fields["kind"] = &schema.Schema{
		Type: schema.TypeString, Optional: true,
		Description: "The objects' kind, as `Kind` or `Kind.group`.",
	}
	fields["name"] = &schema.Schema{Type: schema.TypeString, Optional: true, Description: "Only the objects of this name."}
	fields["namespace"] = &schema.Schema{Type: schema.TypeString, Optional: true, Description: "Only the objects in this namespace."}
	return &schema.Resource{Schema: fields}
}

func rawOptions(command, note string) *schema.Schema {
	return &schema.Schema{
		Type: schema.TypeList, Optional: true, MaxItems: 1, Description: "Options of `kapp " + command + "`.",
		Elem: &schema.Resource{Schema: map[string]*schema.Schema{
			"raw_options": {
				Type: schema.TypeList, Optional: true, Elem: &schema.Schema{Type: schema.TypeString},
				Description: "kapp's flags, checked at plan time." + note,
			},
		}},
	}
}

func checkAppName(text string) error {
	_, err := record.ParseRelative(text, "")
	return err
}

func checkPath(text string) error {
	_, err := fieldpath.Parse(text)
	return err
}

func checkedBy(check func(string) error) schema.SchemaValidateDiagFunc {
	return func(value any, path cty.Path) diag.Diagnostics {
		text, ok := value.(string)
		err := errors.New("a string is required")
		if ok {
			err = check(text)
		}
		if err == nil {
			return nil
		}
		return diag.Diagnostics{{Severity: diag.Error, Summary: "Invalid value", Detail: err.Error() + ".", AttributePath: path}}
	}
}
