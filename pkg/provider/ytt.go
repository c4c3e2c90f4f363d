package provider

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/ytt"
)

func yttDataSource() *schema.Resource {
	return &schema.Resource{
		Description: "Renders [ytt](https://carvel.dev/ytt/) templates and overlays. ytt " + ytt.Version + " is built in: " +
			"no program, cluster or provider block is needed.",
		Schema:      yttSchema(),
		ReadContext: readYtt,
	}
}

func readYtt(ctx context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
	req, err := yttRequest(d)
	if err != nil {
		return diag.FromErr(err)
	}
	started := time.Now()
	result, err := ytt.Render(ctx, req)
	if err != nil {
		return diag.Diagnostics{{Severity: diag.Error, Summary: "ytt could not render the templates", Detail: err.Error()}}
	}
	if d.Get("debug_logs").(bool) {
		tflog.Info(ctx, "ytt rendered", map[string]any{
			"inputs":    result.Inputs,
			"documents": len(result.Documents),
			"bytes":     len(result.YAML),
			"duration":  time.Since(started).String(),
		})
	}

	keys := make([]string, len(result.Manifests))
	manifests := make(map[string]string, len(result.Manifests))
	for i, m := range result.Manifests {
		keys[i], manifests[m.Key] = m.Key, m.YAML
	}
	// Terraform prints the id, so it must tell nothing about the result.
	d.SetId("ytt")
	diags := diag.FromErr(setOutputs(ctx, d, bulk{
		"result":        result.YAML,
		"documents":     append([]string{}, result.Documents...), // Empty, and not null.
		"manifests":     manifests,
		"manifest_keys": keys,
		"output_files":  result.OutputFiles,
	}))
	for _, warning := range result.Warnings {
		diags = append(diags, diag.Diagnostic{Severity: diag.Warning, Summary: "ytt: " + warning})
	}
	return diags
}

func yttRequest(d *schema.ResourceData) (ytt.Request, error) {
	req := ytt.Request{
		Files:                    listArgument(d, "files"),
		InlineFiles:              mapArgument(d, "inline_files"),
		ConfigYAML:               d.Get("config_yaml").(string),
		ValuesFiles:              listArgument(d, "values_files"),
		DataValues:               listArgument(d, "data_values"),
		Values:                   mapArgument(d, "values"),
		ValuesYAML:               mapArgument(d, "values_yaml"),
		FileMarks:                listArgument(d, "file_marks"),
		AllowSymlinkDestinations: listArgument(d, "allow_symlink_destinations"),
		IgnoreUnknownComments:    d.Get("ignore_unknown_comments").(bool),
		Strict:                   d.Get("strict").(bool),
	}
	// Only in data_values does an empty item have a meaning.
	return req, refuseEmptyItems(d, "files", "values_files", "file_marks", "allow_symlink_destinations")
}
