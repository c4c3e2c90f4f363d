package provider

import (
	"testing"

	"github.com/hashicorp/go-cty/cty"
	"github.com/stretchr/testify/assert"
)

func TestANullInAMapIsNotAnEmptyText(t *testing.T) {
	values := cty.MapVal(map[string]cty.Value{"unset": cty.NullVal(cty.String), "empty": cty.StringVal("")})
	b := block{cty.ObjectVal(map[string]cty.Value{"values": values})}
	assert.Equal(t, map[string]string{"empty": ""}, b.givenTexts("values"))
	assert.Empty(t, block{}.single("absent").givenTexts("values"))
}
