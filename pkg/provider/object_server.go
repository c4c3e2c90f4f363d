package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/go-cty/cty/msgpack"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
)

// objectServer adds carvel_object to the SDK's server. The SDK has no attribute of any type and no ephemeral
// resource, and the framework would need two more copies of the kubeconfig block's schema.
type objectServer struct {
	tfprotov5.ProviderServer
	provider *schema.Provider
}

func (s objectServer) GetMetadata(ctx context.Context, req *tfprotov5.GetMetadataRequest) (*tfprotov5.GetMetadataResponse, error) {
	resp, err := s.ProviderServer.GetMetadata(ctx, req)
	if err == nil {
		resp.DataSources = append(resp.DataSources, tfprotov5.DataSourceMetadata{TypeName: objectType})
		resp.EphemeralResources = append(resp.EphemeralResources, tfprotov5.EphemeralResourceMetadata{TypeName: objectType})
	}
	return resp, err
}

func (s objectServer) GetProviderSchema(ctx context.Context, req *tfprotov5.GetProviderSchemaRequest) (*tfprotov5.GetProviderSchemaResponse, error) {
	resp, err := s.ProviderServer.GetProviderSchema(ctx, req)
	if err == nil {
		resp.DataSourceSchemas[objectType] = objectSchema(ctx, "State holds the whole object. For a Secret, prefer the ephemeral resource.")
		resp.EphemeralResourceSchemas[objectType] = objectSchema(ctx, "Nothing of it reaches the plan or the state.")
	}
	return resp, err
}

func objectSchema(ctx context.Context, note string) *tfprotov5.Schema {
	result := objectArguments().ProtoSchema(ctx)()
	b := result.Block
	b.Description, b.DescriptionKind = "Reads any live object as a Terraform value, and can wait for it. "+note, tfprotov5.StringKindMarkdown
	b.Attributes = slices.DeleteFunc(b.Attributes, func(a *tfprotov5.SchemaAttribute) bool { return a.Name == "id" })
	// Only a schema can make a value sensitive, so what a Secret needs holds for every kind.
	b.Attributes = append(b.Attributes, &tfprotov5.SchemaAttribute{
		Name: "object", Type: tftypes.DynamicPseudoType, Computed: true, Sensitive: true, DescriptionKind: tfprotov5.StringKindMarkdown,
		Description: "The object, without `managedFields` and the last-applied annotations of kubectl and kapp. " +
			"It is sensitive, as it may be a Secret: use `nonsensitive()` on a field to show it.",
	})
	return result
}

// objectValueType is the type that objectSchema implies.
func objectValueType() cty.Type {
	types := maps.Clone(objectArguments().CoreConfigSchema().ImpliedType().AttributeTypes())
	delete(types, "id")
	types["object"] = cty.DynamicPseudoType
	return cty.Object(types)
}

func (s objectServer) ValidateDataSourceConfig(ctx context.Context, req *tfprotov5.ValidateDataSourceConfigRequest) (*tfprotov5.ValidateDataSourceConfigResponse, error) {
	if req.TypeName != objectType {
		return s.ProviderServer.ValidateDataSourceConfig(ctx, req)
	}
	return &tfprotov5.ValidateDataSourceConfigResponse{Diagnostics: validateObject(req.Config)}, nil
}

func (objectServer) ValidateEphemeralResourceConfig(_ context.Context, req *tfprotov5.ValidateEphemeralResourceConfigRequest) (*tfprotov5.ValidateEphemeralResourceConfigResponse, error) {
	return &tfprotov5.ValidateEphemeralResourceConfigResponse{Diagnostics: validateObject(req.Config)}, nil
}

func (s objectServer) ReadDataSource(ctx context.Context, req *tfprotov5.ReadDataSourceRequest) (*tfprotov5.ReadDataSourceResponse, error) {
	if req.TypeName != objectType {
		return s.ProviderServer.ReadDataSource(ctx, req)
	}
	state, diags := s.read(ctx, req.Config, "Add depends_on with the cluster's resource")
	return &tfprotov5.ReadDataSourceResponse{State: state, Diagnostics: diags}, nil
}

func (s objectServer) OpenEphemeralResource(ctx context.Context, req *tfprotov5.OpenEphemeralResourceRequest) (*tfprotov5.OpenEphemeralResourceResponse, error) {
	result, diags := s.read(ctx, req.Config, "Take one of its arguments from a value that is not known until then")
	return &tfprotov5.OpenEphemeralResourceResponse{Result: result, Diagnostics: diags}, nil
}

func (objectServer) CloseEphemeralResource(context.Context, *tfprotov5.CloseEphemeralResourceRequest) (*tfprotov5.CloseEphemeralResourceResponse, error) {
	return &tfprotov5.CloseEphemeralResourceResponse{}, nil
}

func decodeObjectConfig(encoded *tfprotov5.DynamicValue) (cty.Value, objectConfig, error) {
	arguments, err := msgpack.Unmarshal(encoded.MsgPack, objectValueType())
	if err != nil {
		return arguments, objectConfig{}, err
	}
	config, err := readObjectConfig(block{arguments})
	return arguments, config, err
}

func validateObject(encoded *tfprotov5.DynamicValue) []*tfprotov5.Diagnostic {
	return protocolError("Invalid carvel_object", parallel.Safely(func() error {
		_, _, err := decodeObjectConfig(encoded)
		return err
	}))
}

// read returns the arguments with the object filled in. deferral says how a user puts the read off: the provider
// cannot, as OpenTofu takes no unknown result.
func (s objectServer) read(ctx context.Context, encoded *tfprotov5.DynamicValue, deferral string) (result *tfprotov5.DynamicValue, _ []*tfprotov5.Diagnostic) {
	subject := objectType
	err := parallel.Safely(func() error {
		arguments, config, err := decodeObjectConfig(encoded)
		if err != nil {
			return err
		}
		subject = config.lookup.String()
		live, err := config.read(ctx, configOf(s.provider.Meta()))
		if errors.Is(err, errUnknownCluster) {
			return fmt.Errorf("%w. %s, so that it is read during apply", err, deferral)
		}
		if err != nil {
			return err
		}
		attributes := arguments.AsValueMap()
		attributes["object"] = live
		packed, err := msgpack.Marshal(cty.ObjectVal(attributes), objectValueType())
		result = &tfprotov5.DynamicValue{MsgPack: packed}
		return err
	})
	return result, protocolError("Cannot read "+subject, err)
}

func protocolError(summary string, err error) []*tfprotov5.Diagnostic {
	if err == nil {
		return nil
	}
	return []*tfprotov5.Diagnostic{{Severity: tfprotov5.DiagnosticSeverityError, Summary: summary, Detail: err.Error() + "."}}
}
