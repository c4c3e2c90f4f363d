package provider

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-log/tflog"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kbld"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

func kbldDataSource() *schema.Resource {
	return &schema.Resource{
		Description: "Pins image tags to digests as [kbld](https://carvel.dev/kbld/) does, so that a workload rolls exactly when " +
			"a tag moves. No program or cluster is needed. Registry logins come from Docker's configuration and credential " +
			"helpers, or from the `KBLD_REGISTRY_*` variables. Images are not built or pushed.",
		ReadContext: readKbld,
		Schema: map[string]*schema.Schema{
			"files": {
				Type: schema.TypeList, Elem: &schema.Schema{Type: schema.TypeString}, Optional: true,
				Description: "YAML or JSON files, directories of them and http(s) URLs, in order. Among the documents, a kbld `Config` " +
					"(`overrides`, `searchRules`) or an `ImagesLock` is applied, and left out of the result.",
			},
			"config_yaml": {
				Type: schema.TypeString, Optional: true, Sensitive: true,
				Description: "Documents given as text, such as the `result` of `carvel_ytt`. They come after `files`. " +
					"An indent common to all lines is removed.",
			},
			// The default matches v0.11's states, which would otherwise plan a change from false to null.
			"debug_logs": {
				Type: schema.TypeBool, Optional: true, Default: false,
				Description: "Log what each image resolved to. `TF_LOG=INFO` shows the log. Defaults to `false`.",
			},

			"result": {
				Type: schema.TypeString, Computed: true, Sensitive: true,
				Description: "The documents with each image pinned, and its origin noted in the `kbld.k14s.io/images` annotation. " +
					"A multi-platform image keeps the digest of its index.",
			},
			"images": {
				Type: schema.TypeMap, Elem: &schema.Schema{Type: schema.TypeString}, Computed: true,
				Description: "What each image reference, as written in the input, was replaced with.",
			},
		},
	}
}

func readKbld(ctx context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
	args := argumentsOf(d)
	files, err := kbldFiles(ctx, args)
	if err != nil {
		return diag.Diagnostics{{Severity: diag.Error, Summary: "kbld could not read its input", Detail: err.Error()}}
	}
	result, err := kbld.Resolve(ctx, kbld.Request{Files: files})
	if err != nil {
		return diag.Diagnostics{{Severity: diag.Error, Summary: "kbld could not pin the images", Detail: err.Error()}}
	}
	if args.flag("debug_logs") {
		tflog.Info(ctx, "kbld pinned images", map[string]any{"images": result.Images})
	}

	// Terraform prints the id, so it must tell nothing about the result.
	d.SetId("kbld")
	diags := diag.FromErr(errors.Join(d.Set("result", result.YAML), d.Set("images", result.Images)))
	for _, warning := range result.Warnings {
		diags = append(diags, diag.Diagnostic{Severity: diag.Warning, Summary: "kbld: " + warning})
	}
	return diags
}

func kbldFiles(ctx context.Context, args block) ([]source.File, error) {
	if err := args.refuseEmptyItems("files"); err != nil {
		return nil, err
	}
	files, err := source.Load(ctx, args.texts("files"), source.Options{Manifests: true})
	if err != nil {
		return nil, err
	}
	inline, err := source.Inline("config_yaml", args.text("config_yaml"))
	return append(files, inline), err
}
