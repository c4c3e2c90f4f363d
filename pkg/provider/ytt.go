package provider

import (
	"context"
	"maps"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/ytt"
)

const yttType = "carvel_ytt"

func yttDataSource() *schema.Resource {
	return &schema.Resource{
		Description: "Renders [ytt](https://carvel.dev/ytt/) templates and overlays. ytt " + ytt.Version + " is built in: " +
			"no program, cluster or provider block is needed.",
		Schema:      yttSchema(),
		ReadContext: readYtt,
	}
}

func readYtt(ctx context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
	args := argumentsOf(d)
	req, err := yttRequest(args)
	if err != nil {
		return diag.FromErr(err)
	}
	started := time.Now()
	result, err := ytt.Render(ctx, req)
	if err != nil {
		return diag.Diagnostics{{Severity: diag.Error, Summary: "ytt could not render the templates", Detail: err.Error()}}
	}
	if args.flag("debug_logs") {
		tflog.Info(ctx, "ytt rendered", map[string]any{
			"inputs":    result.Inputs,
			"documents": len(result.Documents),
			"bytes":     len(result.YAML),
			"duration":  time.Since(started).String(),
		})
	}

	// Terraform prints the id, so it must tell nothing about the result.
	d.SetId("ytt")
	setOutputs(ctx, yttOutputs(result))
	var diags diag.Diagnostics
	for _, warning := range result.Warnings {
		diags = append(diags, diag.Diagnostic{Severity: diag.Warning, Summary: "ytt: " + warning})
	}
	return diags
}

// yttOutputs gives empty lists and maps, and never null ones.
func yttOutputs(result *ytt.Result) bulk {
	keys := make([]string, len(result.Manifests))
	manifests := make(map[string]string, len(result.Manifests))
	for i, m := range result.Manifests {
		keys[i], manifests[m.Key] = m.Key, m.YAML
	}
	return bulk{
		"result":        result.YAML,
		"documents":     append([]string{}, result.Documents...),
		"manifests":     manifests,
		"manifest_keys": keys,
		"output_files":  maps.Collect(maps.All(result.OutputFiles)),
	}
}

func yttRequest(args block) (ytt.Request, error) {
	req := ytt.Request{
		Files:                    args.texts("files"),
		InlineFiles:              args.givenTexts("inline_files"),
		ConfigYAML:               args.text("config_yaml"),
		ValuesFiles:              args.texts("values_files"),
		DataValues:               args.texts("data_values"),
		Values:                   args.givenTexts("values"),
		ValuesYAML:               args.givenTexts("values_yaml"),
		FileMarks:                args.texts("file_marks"),
		AllowSymlinkDestinations: args.texts("allow_symlink_destinations"),
		IgnoreUnknownComments:    args.flag("ignore_unknown_comments"),
		Strict:                   args.flag("strict"),
	}
	// Only in data_values does an empty item have a meaning.
	return req, args.refuseEmptyItems("files", "values_files", "file_marks", "allow_symlink_destinations")
}
