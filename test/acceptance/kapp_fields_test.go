package acceptance

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// crdWithFields is Widget's CRD with a closed schema, whose spec has these strings.
func crdWithFields(fields ...string) string {
	return strings.Replace(crd("Widget", "Namespaced"), "x-kubernetes-preserve-unknown-fields: true",
		"properties: {spec: {type: object, properties: {"+strings.Join(fields, ": {type: string}, ")+": {type: string}}}}", 1)
}

func TestKappRefusesAnUnknownFieldUnlessAllowed(t *testing.T) {
	a := newApp(t)
	// The plan knows the second for a slip. Only the server can refuse the first.
	for _, field := range []string{"origin", "form"} {
		a.manifests(`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: closed},
  spec: {podSelector: {}, ingress: [{` + field + `: [{podSelector: {}}]}]}}`)
		assert.Regexp(t, `Error: .*spec.ingress\[0\].`+field, a.failApply())
	}
	assert.Nil(t, a.get("networkpolicy/closed"))

	a.configure("allow_unknown_fields = true")
	assert.Regexp(t, `Warning: .*spec.ingress\[0\].form`, a.converge())
	assert.NotNil(t, a.get("networkpolicy/closed"))
}

func TestKappStoresAFieldThatItsCRDGainsInTheSameApply(t *testing.T) {
	a := newApp(t, crdWithFields("a"), custom("Widget", "w", "a: x"))
	// With this the server would drop the field, where it would otherwise refuse it.
	a.configure("allow_unknown_fields = true")
	a.Apply()
	for _, field := range []string{"b", "c", "d", "e"} {
		a.manifests(crdWithFields(field), custom("Widget", "w", field+": x"))
		a.Apply()
		assert.Equal(t, map[string]any{field: "x"}, a.getCustom("Widget", "w")["spec"])
	}
}
