package provider

import (
	"errors"
	"fmt"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

// block reads a planned or stored value, in which ignore_changes has had its effect. Null and unknown
// attributes read as empty.
type block struct{ cty.Value }

// argumentsOf finds the arguments in whatever Terraform sent: an apply has a plan, a data source has
// only its configuration, and a refresh only its state.
func argumentsOf(d *schema.ResourceData) block {
	if plan := d.GetRawPlan(); !plan.IsNull() {
		return block{plan}
	}
	if config := d.GetRawConfig(); !config.IsNull() {
		return block{config}
	}
	return block{d.GetRawState()}
}

func (b block) get(name string) (_ cty.Value, set bool) {
	if b.Value == cty.NilVal || b.IsNull() || !b.IsKnown() {
		return cty.NilVal, false
	}
	value := b.GetAttr(name)
	return value, value.IsKnown() && !value.IsNull()
}

func textOf(value cty.Value) string {
	if !value.IsKnown() || value.IsNull() {
		return ""
	}
	return value.AsString()
}

func (b block) text(name string) string {
	if value, set := b.get(name); set {
		return value.AsString()
	}
	return ""
}

func (b block) flag(name string) bool {
	value, set := b.get(name)
	return set && value.True()
}

func (b block) blocks(name string) (blocks []block) {
	if value, set := b.get(name); set {
		for _, element := range value.AsValueSlice() {
			blocks = append(blocks, block{element})
		}
	}
	return blocks
}

// single returns a block that may be given once, or an empty one.
func (b block) single(name string) block {
	if blocks := b.blocks(name); len(blocks) > 0 {
		return blocks[0]
	}
	return block{}
}

func (b block) texts(name string) (texts []string) {
	for _, element := range b.blocks(name) {
		texts = append(texts, textOf(element.Value))
	}
	return texts
}

func (b block) textMap(name string) map[string]string {
	texts := map[string]string{}
	if value, set := b.get(name); set {
		for key, element := range value.AsValueMap() {
			texts[key] = textOf(element)
		}
	}
	return texts
}

// givenTexts is textMap without the keys whose value is null, for maps in which null means "not set".
func (b block) givenTexts(name string) map[string]string {
	texts := b.textMap(name)
	for key := range texts {
		if b.GetAttr(name).Index(cty.StringVal(key)).IsNull() {
			delete(texts, key)
		}
	}
	return texts
}

func (b block) refuseEmptyItems(lists ...string) error {
	var errs []error
	for _, name := range lists {
		for i, text := range b.texts(name) {
			if text == "" {
				errs = append(errs, fmt.Errorf("%s[%d] is empty: compact() leaves such items out", name, i))
			}
		}
	}
	return errors.Join(errs...)
}
