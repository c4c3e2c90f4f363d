package provider

import (
	"context"
	"encoding/json"
	"errors"
	"math/big"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/ytt"
)

// yttFunction reads no file or URL, as Terraform requires equal arguments to give equal results.
type yttFunction struct{}

func (yttFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "ytt"
}

func (yttFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Render ytt templates",
		MarkdownDescription: "Renders templates with data values, and returns what the ytt program would print. " +
			"The result is sensitive if an argument is. A function cannot give warnings: for those, and for paths, URLs and " +
			"ytt's options, use the `carvel_ytt` data source.",
		Parameters: []function.Parameter{
			function.MapParameter{
				Name: "files", ElementType: types.StringType,
				MarkdownDescription: "The text of each file by its name, such as `{ \"app.yml\" = file(\"app.yml\") }`. Overlays apply in name order.",
			},
			// Null is refused: OpenTofu would skip the call for a bare null, and give null.
			function.DynamicParameter{
				Name:                "values",
				MarkdownDescription: "Data values, as an object or map of any depth. Use `{}` for none.",
			},
		},
		Return: function.StringReturn{},
	}
}

func (yttFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var (
		files  map[string]string
		values types.Dynamic
	)
	if resp.Error = req.Arguments.Get(ctx, &files, &values); resp.Error != nil {
		return
	}
	err := parallel.Safely(func() error {
		text, err := dataValuesJSON(ctx, values)
		if err != nil {
			resp.Error = function.NewArgumentFuncError(1, err.Error())
			return nil
		}
		result, err := ytt.Render(ctx, ytt.Request{InlineFiles: files, DataValues: []string{text}})
		if err == nil {
			resp.Error = resp.Result.Set(ctx, result.YAML)
		}
		return err
	})
	if err != nil {
		resp.Error = function.NewFuncError(err.Error())
	}
}

func dataValuesJSON(ctx context.Context, values types.Dynamic) (string, error) {
	value, err := values.ToTerraformValue(ctx)
	if err != nil {
		return "", err
	}
	plain, err := plainValue(value)
	if err != nil {
		return "", err
	}
	if _, ok := plain.(map[string]any); !ok {
		return "", errors.New("values must be an object or a map")
	}
	text, err := json.Marshal(plain)
	return string(text), err
}

// plainValue converts a Terraform value to the types of encoding/json.
func plainValue(value tftypes.Value) (any, error) {
	if value.IsNull() {
		return nil, nil
	}
	var err error
	switch value.Type().(type) {
	case tftypes.Object, tftypes.Map:
		var fields map[string]tftypes.Value
		err = value.As(&fields)
		plain := make(map[string]any, len(fields))
		for key, field := range fields {
			if plain[key], err = plainValue(field); err != nil {
				break
			}
		}
		return plain, err
	case tftypes.List, tftypes.Set, tftypes.Tuple:
		var items []tftypes.Value
		err = value.As(&items)
		plain := make([]any, len(items))
		for i, item := range items {
			if plain[i], err = plainValue(item); err != nil {
				break
			}
		}
		return plain, err
	}
	switch {
	case value.Type().Is(tftypes.Number):
		var number big.Float
		err = value.As(&number)
		// As text, so that an integer above 2^53 stays exact.
		if number.IsInt() {
			return json.Number(number.Text('f', 0)), err
		}
		return json.Number(number.Text('f', -1)), err
	case value.Type().Is(tftypes.Bool):
		var truth bool
		err = value.As(&truth)
		return truth, err
	default:
		var text string
		err = value.As(&text)
		return text, err
	}
}
