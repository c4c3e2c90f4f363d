package provider

import (
	"testing"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/go-cty/cty/msgpack"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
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
