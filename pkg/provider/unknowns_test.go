package provider

import (
	"testing"

	"github.com/hashicorp/go-cty/cty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyCollectionsWithUnknownsAreTakenFromTheConfiguration(t *testing.T) {
	blocks := func(set, writeOnly cty.Value) cty.Value {
		return cty.ListVal([]cty.Value{cty.ObjectVal(map[string]cty.Value{"set": set, "values_wo": writeOnly})})
	}
	texts, unknown, null := cty.Map(cty.String), cty.UnknownVal(cty.String), cty.NullVal(cty.String)
	partly := cty.MapVal(map[string]cty.Value{"a": unknown, "b": cty.StringVal("known")})
	list, unknownBlocks := cty.ListVal([]cty.Value{cty.StringVal("known"), unknown}), cty.UnknownVal(blocks(partly, null).Type())
	for name, c := range map[string]struct{ planned, configured, want cty.Value }{
		"was null":       {blocks(cty.NullVal(texts), null), blocks(partly, unknown), blocks(partly, null)},
		"was hidden":     {blocks(cty.UnknownVal(texts), null), blocks(partly, null), blocks(partly, null)},
		"wholly unknown": {cty.MapValEmpty(cty.String), cty.UnknownVal(texts), cty.UnknownVal(texts)},
		"known":          {blocks(cty.MapValEmpty(cty.String), null), blocks(cty.NullVal(texts), unknown), blocks(cty.MapValEmpty(cty.String), null)},
		"unknown blocks": {cty.ListValEmpty(unknownBlocks.Type().ElementType()), unknownBlocks, unknownBlocks},
		"list":           {cty.ListValEmpty(cty.String), list, list},
	} {
		got, err := withUnknowns(c.planned, c.configured)
		require.NoError(t, err, name)
		assert.True(t, c.want.RawEquals(got), "%s: %#v", name, got)
	}
}
