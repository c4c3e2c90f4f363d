package helm

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// Generated is what a chart has made up: passwords, keys, certificates and times. It is stored as JSON, and is secret.
// A value stays when it is no longer asked for, as a setting that is turned on again must find its old password.
type Generated []Value

// Value is the result of one call.
type Value struct {
	Site
	// Arguments is a digest. Other arguments, such as another host name for a certificate, need a new value.
	// It is empty for a value that was recovered or is from another chart, until its next use.
	Arguments string          `json:"arguments"`
	Result    json.RawMessage `json:"result"`
	// Places are the fields in which it was last deployed.
	Places []string `json:"places,omitempty"`
	// RenewAt is set for a certificate.
	RenewAt time.Time `json:"renewAt,omitzero"`
	// Previous is the value that this one replaced. The objects still hold it if that deploy failed.
	Previous *Value `json:"previous,omitempty"`
}

// ForAnotherChart returns the values with passwords that fit a call of any length. An upgrade that makes longer
// ones must not replace those that a database has been set up with.
func (g Generated) ForAnotherChart() Generated {
	kept := slices.Clone(g)
	for i, value := range kept {
		if value.isRandomText() && value.function() != "shuffle" && !strings.Contains(value.Call, jobName) {
			kept[i].Arguments = ""
		}
	}
	return kept
}

func (v Value) replacedBy(next Value) Value {
	if v.Result != nil {
		v.Previous = nil
		next.Previous = &v
	}
	return next
}

// Texts returns the values, and those that they replaced, as a template would print them.
func (g Generated) Texts() (texts []string) {
	for _, value := range g {
		texts = append(texts, value.texts()...)
		if value.Previous != nil {
			texts = append(texts, value.Previous.texts()...)
		}
	}
	return texts
}

func (v Value) texts() []string {
	var text string
	if json.Unmarshal(v.Result, &text) == nil {
		return []string{text}
	}
	if pair := v.certificate(); pair.Cert != "" {
		return []string{pair.Cert, pair.Key}
	}
	return nil
}

func (g Generated) index(site Site) int {
	return slices.IndexFunc(g, func(v Value) bool { return v.Site == site })
}

func (g Generated) without(site Site) Generated {
	return slices.DeleteFunc(slices.Clone(g), func(v Value) bool { return v.Site == site })
}
