package provider

import "github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

// yttSchema serves the data source, the resource and the ephemeral resource.
func yttSchema() map[string]*schema.Schema {
	text := &schema.Schema{Type: schema.TypeString}
	return map[string]*schema.Schema{
		"files": {
			Type: schema.TypeList, Elem: text, Optional: true,
			Description: "Files, directories, http(s) URLs and `oci://` bundles, as for `ytt -f`, in the order in which overlays apply. " +
				"`name=path` gives a file another name. Paths are relative to Terraform's working directory, so start them with " +
				"`${path.module}` in a module. At most 64 MiB and 50,000 files.",
		},
		"inline_files": {
			Type: schema.TypeMap, Elem: text, Optional: true, Sensitive: true,
			Description: "Files given as text, by name, such as `schema.yml` or `_ytt_lib/app/config.yml`. They come after `files`, " +
				"in name order. An indent common to all lines of a text is removed.",
		},
		"config_yaml": {
			Type: schema.TypeString, Optional: true, Sensitive: true,
			Description: "A YAML template or overlay given as text. It comes last, under the name `stdin.yml`. " +
				"An indent common to all lines is removed.",
		},
		"values_files": {
			Type: schema.TypeList, Elem: text, Optional: true,
			Description: "Files, directories and URLs of plain YAML or JSON data values, as for `--data-values-file`. Later ones win, " +
				"and `data_values`, `values` and `values_yaml` win over these, in that order. `@library:path` addresses a private library.",
		},
		"data_values": {
			Type: schema.TypeList, Elem: text, Optional: true, Sensitive: true,
			Description: "Plain YAML or JSON data values given as text, such as `[yamlencode(var.app)]`, which keeps Terraform's types. " +
				"Later ones win.",
		},
		"values": {
			Type: schema.TypeMap, Elem: text, Optional: true, Sensitive: true,
			Description: "Data values as strings, as for `--data-value`, applied in key order. Dots in a key nest, " +
				"and `@library:key` addresses a private library.",
		},
		"values_yaml": {
			Type: schema.TypeMap, Elem: text, Optional: true, Sensitive: true,
			Description: "Data values parsed as YAML, as for `--data-value-yaml`: `\"3\"` is a number and `\"[a, b]\"` a list. " +
				"Keys are as in `values`.",
		},
		"file_marks": {
			Type: schema.TypeList, Elem: text, Optional: true,
			Description: "Changes to how files are treated, as for `--file-mark`, such as `app.json:type=yaml-plain` or `tests/**/*:exclude=true`.",
		},
		"allow_symlink_destinations": {
			Type: schema.TypeList, Elem: text, Optional: true,
			Description: "Paths that symbolic links in `files` and `values_files` may point into, as for `--allow-symlink-destination`. " +
				"Any other link is an error.",
		},
		// The defaults match v0.11's states, which would otherwise plan a change from false to null.
		"ignore_unknown_comments": {
			Type: schema.TypeBool, Optional: true, Default: false,
			Description: "Allow comments in templates that start with neither `#@` nor `#!`. Defaults to `false`.",
		},
		"debug_logs": {
			Type: schema.TypeBool, Optional: true, Default: false,
			Description: "Log each run's input names, output size and duration, but never content. `TF_LOG=INFO` shows the log. Defaults to `false`.",
		},
		"strict": {
			Type: schema.TypeBool, Optional: true,
			Description: "Accept only ytt's strict subset of YAML, which has no ambiguous scalars such as `no` or `0123`. Defaults to `false`.",
		},

		"result": {
			Type: schema.TypeString, Computed: true, Sensitive: true,
			Description: "All YAML output, exactly as the ytt program prints it.",
		},
		"documents": {
			Type: schema.TypeList, Elem: text, Computed: true, Sensitive: true,
			Description: "Each YAML document of `result`, in order.",
		},
		"manifests": {
			Type: schema.TypeMap, Elem: text, Computed: true, Sensitive: true,
			Description: "The YAML of each Kubernetes object in `result`, under `Kind/name`, or `Kind/namespace/name` if it gives a namespace. " +
				"Equal kinds of different API groups are told apart as `Kind.group`. A `List` gives its items; other documents are left out.",
		},
		"manifest_keys": {
			Type: schema.TypeList, Elem: text, Computed: true,
			Description: "The keys of `manifests`, in the order of `result`. They are not sensitive, so `for_each = toset(...)` can use them.",
		},
		"output_files": {
			Type: schema.TypeMap, Elem: text, Computed: true, Sensitive: true,
			Description: "Output by file name, as `--output-files` writes it. Text templates (`.txt`) appear only here.",
		},
	}
}
