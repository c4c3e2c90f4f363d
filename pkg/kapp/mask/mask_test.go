package mask_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"testing"

	ctlconf "carvel.dev/kapp/pkg/kapp/config"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/fieldpath"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/mask"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

func parse(t require.TestingT, text string) object.Object {
	var obj map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(text), &obj))
	return obj
}

// maskingWidgets has one rule, for a path in every Widget.
func maskingWidgets(t *testing.T, path string) mask.Fields {
	var rule ctlconf.DiffMaskRule
	text := "path: " + path + "\nresourceMatchers: [{apiVersionKindMatcher: {apiVersion: example.com/v1, kind: Widget}}]"
	require.NoError(t, yaml.Unmarshal([]byte(text), &rule))
	return mask.NewFields([]ctlconf.DiffMaskRule{rule})
}

func widget(t *testing.T, spec string) object.Object {
	return parse(t, "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: "+spec+"}")
}

func TestFieldsHideWhatARuleNamesAndFailClosed(t *testing.T) {
	for name, c := range map[string]struct{ path, spec, want string }{
		"a scalar":             {"[spec, a]", "{a: canary, b: open}", "{a: X, b: open}"},
		"a map keeps its keys": {"[spec, a]", "{a: {k: {deep: canary}}}", "{a: {k: X}}"},
		"a list":               {"[spec, a]", "{a: [canary]}", "{a: X}"},
		"every element":        {"[spec, {allIndexes: true}, a]", "[{a: canary, b: open}]", "[{a: X, b: open}]"},
		"one element":          {"[spec, {index: 1}]", "[open, canary]", "[open, X]"},
		"keys by pattern":      {"[spec, {regex: ^pass}]", "{password: canary, b: open}", "{password: X, b: open}"},
		"a broken pattern":     {"[spec, {regex: '('}]", "{a: canary}", "{a: X}"},
		"a list for a map":     {"[spec, a, b]", "{a: [{b: canary}]}", "{a: X}"},
		"a map for a list":     {"[spec, a, {allIndexes: true}]", "{a: {b: canary}}", "{a: X}"},
		"a text for a map":     {"[spec, a, b]", "{a: 'b: canary'}", "{a: X}"},
	} {
		t.Run(name, func(t *testing.T) {
			obj := widget(t, c.spec)
			for _, secret := range maskingWidgets(t, c.path).In(obj) {
				secret.Replace("X")
			}
			assert.Equal(t, widget(t, c.want), obj)
		})
	}
}

func TestFieldsKnowASecretByItsKindAlone(t *testing.T) {
	obj := parse(t, "{apiVersion: core/v1, kind: Secret, metadata: {annotations: {a: one}}, data: {b: two}, stringData: [three], type: Opaque}")
	var values []any
	for _, secret := range mask.NewFields(nil).In(obj) {
		values = append(values, secret.Value)
	}
	assert.ElementsMatch(t, []any{"one", "two", []any{"three"}}, values)
}

func TestShortenHidesTheStructureOfASecretValue(t *testing.T) {
	obj := widget(t, "{users: {admins: {alice: a, bob: b}}, size: 1}")
	paths := fieldpath.Changed(map[string]any(widget(t, "{users: {admins: {}}}")), map[string]any(obj))
	assert.Equal(t, "[spec.size spec.users.admins]", fmt.Sprint(maskingWidgets(t, "[spec, users]").Shorten(obj, paths)))
}

func TestNoFormOfASecretSurvivesInAMessage(t *testing.T) {
	around := rapid.StringOfN(rapid.RuneFrom([]rune("ab1 \n\t\"\\<&é")), 0, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		value := around.Draw(t, "before") + "c4n4ry" + around.Draw(t, "after")
		encoded := base64.StdEncoding.EncodeToString([]byte(value))
		secret := object.Object{"apiVersion": "v1", "kind": "Secret"}
		switch rapid.IntRange(0, 2).Draw(t, "place") {
		case 0:
			secret.Ensure("data")["key"] = encoded
		case 1:
			secret.Ensure("stringData")["key"] = value
		default:
			secret.Ensure("metadata", "annotations")["key"] = value
		}
		asJSON, err := json.Marshal(value)
		require.NoError(t, err)

		masker := mask.NewText(rapid.Bool().Draw(t, "show values"))
		require.Equal(t, "nothing known yet", masker.Clean("nothing known yet"))
		masker.Learn(secret)
		for _, form := range []string{value, encoded, strconv.Quote(value), string(asJSON)} {
			message := "refused: " + form + "."
			for _, cleaned := range []string{masker.Clean(message), masker.About(secret, message)} {
				require.Regexp(t, `^refused: "?\(sensitive\)"?\.$`, cleaned)
			}
		}
	})
}

func TestAboutHidesWhatTheServerEchoes(t *testing.T) {
	pod := parse(t, "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{image: nginx-image, env: [{value: setting}]}]}}")
	for message, want := range map[string]string{
		`spec: Invalid value: {"a":"}: x"}: field is immutable`:        "spec: Invalid value: (sensitive): field is immutable",
		`[a: Duplicate value: "x", b: Unsupported value: 7: no]`:       "[a: Duplicate value: (sensitive), b: Unsupported value: (sensitive): no]",
		`spec: Invalid value: {"never closed: x`:                       "spec: Invalid value: (sensitive)",
		"pod updates may not change fields other than image\n- a\n+ b": "pod updates may not change fields other than image",
		"web may not run nginx-image with setting":                     "web may not run nginx-image with (sensitive)",
	} {
		assert.Equal(t, want, mask.NewText(false).About(pod, message))
		assert.Equal(t, message, mask.NewText(true).About(pod, message))
	}
}

func TestAShortSecretIsHiddenOnlyWhereItIsQuoted(t *testing.T) {
	secret := parse(t, "{apiVersion: v1, kind: Secret, stringData: {pin: ab}}")
	masker := mask.NewText(true)
	masker.Learn(secret)
	assert.Equal(t, "unable to use (sensitive)", masker.About(secret, `unable to use "ab"`))
}

func TestAboutHidesPiecesOfASecretAndKeepsNames(t *testing.T) {
	secret := parse(t, `{apiVersion: v1, kind: Secret, metadata: {name: orders-db2},
  stringData: {url: "postgres://app:Qz/7+Zq9x@orders-db2/app", password: ab,cd!}}`)
	masker := mask.NewText(true)
	masker.Learn(secret)
	for message, want := range map[string]string{
		`denied: invalid port ":Qz" after host`:             `denied: invalid port "(sensitive)" after host`,
		`denied: Qz%2F7%2BZq9x is weak`:                     `denied: (sensitive) is weak`,
		`data[cd!]: Invalid value: "cd!": not a key`:        `data[(sensitive)]: Invalid value: (sensitive): not a key`,
		`Secret/orders-db2: secrets "orders-db2" is locked`: `Secret/orders-db2: secrets "orders-db2" is locked`,
	} {
		assert.Equal(t, want, masker.About(secret, message))
	}
}
