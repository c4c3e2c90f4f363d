package provider

import (
	"testing"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/go-cty/cty/msgpack"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestBulkReplacesItsAttributesAndKeepsTheOthers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		attributes := map[string]cty.Value{
			"text": cty.StringVal("old"), "list": cty.NullVal(cty.List(cty.String)), "map": cty.NullVal(cty.Map(cty.String)),
			"kept": rapid.SampledFrom([]cty.Value{
				cty.NullVal(cty.String), cty.UnknownVal(cty.Bool), cty.StringVal(""), cty.NumberIntVal(-3), cty.ListValEmpty(cty.String),
				cty.ListVal([]cty.Value{cty.ObjectVal(map[string]cty.Value{"a": cty.UnknownVal(cty.String), "b": cty.NullVal(cty.Bool)})}),
			}).Draw(t, "kept"),
		}
		valueType := cty.ObjectVal(attributes).Type()
		encoded, err := msgpack.Marshal(cty.ObjectVal(attributes), valueType)
		require.NoError(t, err)

		text := rapid.String().Draw(t, "text")
		state, err := bulk{"text": text, "list": []string{}, "map": map[string]string{"a.b/c": text}}.into(&tfprotov5.DynamicValue{MsgPack: encoded})
		require.NoError(t, err)
		got, err := msgpack.Unmarshal(state.MsgPack, valueType)
		require.NoError(t, err)

		attributes["text"], attributes["list"] = cty.StringVal(text), cty.ListValEmpty(cty.String)
		attributes["map"] = cty.MapVal(map[string]cty.Value{"a.b/c": cty.StringVal(text)})
		assert.True(t, cty.ObjectVal(attributes).RawEquals(got), "%#v", got)
	})
}

func TestUpgradeGivesWhatTheSDKAloneWould(t *testing.T) {
	p := newSDKProvider()
	sdk := schema.NewGRPCProviderServer(p)
	for typeName, states := range map[string][]string{
		kappType: {
			`{"id": "a/b", "config_yaml": "a: \u00e9\n", "objects": {"ConfigMap/a.b": "r1"}, "diff_context": 3, "removed": true}`,
			`{"config_yaml": "", "objects": {}}`, `{"config_yaml": null, "objects": null}`, `{"id": "a/b"}`,
			`{"config_yaml": 12, "objects": {"a": true}}`, `{"objects": {"a": null}}`, `null`,
		},
		yttType: {
			`{"id": "ytt", "result": "a: 1", "documents": ["a: 1"], "manifests": {"A/b.c": ""}, "manifest_keys": [], "output_files": {}}`,
			`{"id": "ytt", "result": "a: 1"}`, `{"documents": [1, null], "manifests": null}`,
		},
	} {
		valueType := p.ResourcesMap[typeName].CoreConfigSchema().ImpliedType()
		for _, state := range states {
			var values []cty.Value
			for _, s := range []tfprotov5.ProviderServer{sdk, bulkServer{sdk}} {
				resp, err := s.UpgradeResourceState(t.Context(), &tfprotov5.UpgradeResourceStateRequest{
					TypeName: typeName, RawState: &tfprotov5.RawState{JSON: []byte(state)},
				})
				require.NoError(t, err)
				value, err := msgpack.Unmarshal(resp.UpgradedState.MsgPack, valueType)
				require.NoError(t, err, state)
				values = append(values, value)
			}
			assert.True(t, values[0].RawEquals(values[1]), state)
		}
	}
}
