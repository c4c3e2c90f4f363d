package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	ephemeralschema "github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

// yttEphemeral is the data source under another lifecycle: it takes that schema, and runs that code.
type yttEphemeral struct{}

func (yttEphemeral) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = "carvel_ytt"
}

func (yttEphemeral) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	dataSource := yttDataSource()
	resp.Schema.MarkdownDescription = dataSource.Description + "\n\nNeither arguments nor outputs reach the plan or the state. " +
		"Pass `result` to `config_yaml_wo` of `carvel_kapp`, which needs Terraform or OpenTofu 1.11."
	resp.Schema.Attributes = map[string]ephemeralschema.Attribute{}
	for name, s := range dataSource.Schema {
		resp.Schema.Attributes[name] = ephemeralAttribute(s)
	}
}

// ephemeralAttribute covers the types in yttSchema: booleans, strings, and lists and maps of strings.
func ephemeralAttribute(s *schema.Schema) ephemeralschema.Attribute {
	switch s.Type {
	case schema.TypeBool:
		return ephemeralschema.BoolAttribute{Optional: s.Optional, Computed: s.Computed, Sensitive: s.Sensitive, MarkdownDescription: s.Description}
	case schema.TypeList:
		return ephemeralschema.ListAttribute{ElementType: types.StringType, Optional: s.Optional, Computed: s.Computed, Sensitive: s.Sensitive, MarkdownDescription: s.Description}
	case schema.TypeMap:
		return ephemeralschema.MapAttribute{ElementType: types.StringType, Optional: s.Optional, Computed: s.Computed, Sensitive: s.Sensitive, MarkdownDescription: s.Description}
	default:
		return ephemeralschema.StringAttribute{Optional: s.Optional, Computed: s.Computed, Sensitive: s.Sensitive, MarkdownDescription: s.Description}
	}
}

func (yttEphemeral) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	result, diags, err := readYttDataSource(ctx, req.Config.Raw)
	for _, d := range diags {
		if d.Severity == tfprotov5.DiagnosticSeverityWarning {
			resp.Diagnostics.AddWarning(d.Summary, d.Detail)
		} else {
			resp.Diagnostics.AddError(d.Summary, d.Detail)
		}
	}
	if err != nil {
		resp.Diagnostics.AddError("Reading carvel_ytt", err.Error())
	}
	if !resp.Diagnostics.HasError() {
		resp.Result.Raw = result
	}
}

// readYttDataSource returns config with its outputs filled in. The arguments stay as they were
// written, without the data source's defaults, as Terraform demands.
func readYttDataSource(ctx context.Context, config tftypes.Value) (tftypes.Value, []*tfprotov5.Diagnostic, error) {
	dataSource := yttDataSource()
	containPanics(dataSource)
	server := schema.NewGRPCProviderServer(&schema.Provider{DataSourcesMap: map[string]*schema.Resource{"carvel_ytt": dataSource}})

	var given, read map[string]tftypes.Value
	if err := config.As(&given); err != nil {
		return config, nil, err
	}
	// The SDK adds an id to every schema.
	attributes := maps.Clone(given)
	attributes["id"] = tftypes.NewValue(tftypes.String, nil)
	withID := tftypes.Object{AttributeTypes: maps.Clone(config.Type().(tftypes.Object).AttributeTypes)}
	withID.AttributeTypes["id"] = tftypes.String
	encoded, err := tfprotov5.NewDynamicValue(withID, tftypes.NewValue(withID, attributes))
	if err != nil {
		return config, nil, err
	}

	resp, err := bulkServer{server}.ReadDataSource(ctx, &tfprotov5.ReadDataSourceRequest{TypeName: "carvel_ytt", Config: &encoded})
	if err != nil {
		return config, nil, err
	}
	if resp.State == nil {
		return config, resp.Diagnostics, nil
	}
	state, err := resp.State.Unmarshal(withID)
	if err == nil {
		err = state.As(&read)
	}
	if err != nil {
		return config, resp.Diagnostics, err
	}
	delete(attributes, "id")
	for name, s := range dataSource.Schema {
		if s.Computed {
			attributes[name] = read[name]
		}
	}
	return tftypes.NewValue(config.Type(), attributes), resp.Diagnostics, nil
}
