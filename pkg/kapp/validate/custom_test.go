package validate_test

import (
	"strings"
	"testing"
)

func widgetCRD(spec string) string {
	return manifestOf("apiextensions.k8s.io/v1 CustomResourceDefinition", "name: widgets.a.io", `spec:
  group: a.io
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - {name: v0, served: false, storage: false}
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, required: [phase], properties: {phase: {type: string}}}
          spec: `+spec)
}

var widgets = widgetCRD(`{type: object, properties: {
            size: {type: integer, minimum: 1, maximum: 10000000, exclusiveMaximum: true, multipleOf: 2},
            color: {type: string, enum: [red, blue]},
            code: {type: string, pattern: '^[a-z]*$', minLength: 2, maxLength: 4},
            id: {type: string, format: uuid},
            shape: {type: string, format: polygon},
            port: {x-kubernetes-int-or-string: true},
            note: {type: string, nullable: true},
            tags: {type: array, minItems: 1, maxItems: 2, x-kubernetes-list-type: set, items: {type: string}},
            limits: {type: object, maxProperties: 1, additionalProperties: {type: object, properties: {cpu: {type: number}}}},
            free: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {known: {type: boolean}}},
            inner: {type: object, x-kubernetes-embedded-resource: true, properties: {data: {type: string}}},
            source: {type: object, properties: {git: {type: string}, url: {type: string}}, oneOf: [{required: [git]}, {required: [url]}]},
            ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name, protocol], items: {
              type: object, required: [name, protocol], properties: {
                name: {type: string}, number: {type: integer}, protocol: {type: string, default: TCP}}}}}}`)

func widget(spec string) string { return manifestOf("a.io/v1 Widget", "name: w", "spec:", "  "+spec) }

func annotated(text, annotation string) string {
	return strings.Replace(text, "metadata: {", "metadata: {annotations: {"+annotation+"}, ", 1)
}

func TestCustomResources(t *testing.T) {
	assertVerdicts(t, map[string]verdict{
		"a near miss":        {text: widget("colour: red"), err: "a.yml:5: Widget/w: spec.colour is an unknown field; did you mean color?"},
		"any unknown field":  {text: widget("weight: 1"), err: "spec.weight is an unknown field; its CRD does not have it"},
		"under a dotted key": {text: widget("limits:\n    a.b:\n      gpu: 1"), err: `a.yml:7: Widget/w: spec.limits["a.b"].gpu is an unknown field`},
		"preserved fields":   {text: widget("free: {any: {thing: null}}")},
		"a type among them":  {text: widget("free: {known: 1}"), err: "spec.free.known must be true or false, found a number"},
		"an embedded object": {text: widget("inner: {apiVersion: v1, kind: A, metadata: {name: a}, data: b}")},

		"a type":             {text: widget(`size: "2"`), err: "a.yml:5: Widget/w: spec.size must be a whole number, found text"},
		"a map for text":     {text: widget("color: {a: b}"), err: "spec.color must be text, found a map"},
		"a number or text":   {text: widget("port: true"), err: "must be a whole number or text"},
		"an enum":            {text: widget("color: green"), err: `spec.color must be one of ["red","blue"]`},
		"a minimum":          {text: widget("size: 0"), err: "must be at least 1"},
		"a maximum":          {text: widget("size: 10000000"), err: "must be below 10000000"},
		"a multiple":         {text: widget("size: 3"), err: "must be a multiple of 2"},
		"a pattern":          {text: widget("code: AB"), err: "must match ^[a-z]*$"},
		"too short":          {text: widget("code: a"), err: "too short (the least is 2)"},
		"too long":           {text: widget("code: abcde"), err: "too long (the most is 4)"},
		"a format":           {text: widget("id: a"), err: "must have the format uuid"},
		"an unknown format":  {text: widget("shape: a")},
		"too many elements":  {text: widget("tags: [a, b, c]"), err: "too many elements (the most is 2)"},
		"too many entries":   {text: widget("limits: {a: {}, b: {}}"), err: "too many entries (the most is 1)"},
		"twice in a set":     {text: widget("tags: [a, a]"), err: "spec.tags has two elements with the same value"},
		"twice by a default": {text: widget("ports: [{name: a}, {name: a, protocol: TCP}]"), err: "the same name and protocol"},

		"a default":            {text: widget("ports: [{name: a}, {name: b, protocol: null}]")},
		"null for absent":      {text: widget("{color: null, note: null, limits: {a: null}}")},
		"null in a list":       {text: widget("tags: [null]"), err: "spec.tags[0] must be text, found null"},
		"a required field":     {text: widget("ports:\n  - number: 1"), warning: "a.yml:6: Widget/w: spec.ports[0].name is required"},
		"too few elements":     {text: widget("tags: []"), warning: "too few elements (the least is 1)"},
		"no alternative":       {text: widget("source: {}"), warning: "spec.source does not have one of the forms"},
		"one alternative":      {text: widget("source: {url: a}")},
		"a status that is cut": {text: widget("{}") + "status: {}"},

		"a patch":           {text: annotated(widget("{ports: [{number: 1}], tags: [null], source: {}}"), "terraform.carvel.dev/patch: ''")},
		"an awaited object": {text: annotated(widget("ports: [{}]"), "kapp.k14s.io/exists: ''")},
		"a noop":            {text: annotated(widget("ports: [{}]"), "kapp.k14s.io/noop: ''")},
		"a type in a patch": {text: annotated(widget("size: a"), "terraform.carvel.dev/patch: ''"), err: "must be a whole number"},

		"a name":               {text: manifestOf("a.io/v1 Widget", "name: My widget"), err: "metadata.name must be"},
		"an unserved version":  {text: manifestOf("a.io/v0 Widget", "name: w"), err: "a.yml:1: Widget/w: apiVersion is not served by its CRD, which has v1"},
		"a kind's case":        {text: manifestOf("a.io/v1 widget", "name: w"), err: "its CRD has Widget"},
		"perhaps another kind": {text: manifestOf("a.io/v1 Widgets", "name: w"), warning: "did you mean Widget?"},
		"another app's kind":   {text: manifestOf("a.io/v1 Gizmo", "name: w", "spec: {size: a}")},
	}, widgets)
}

func TestTheAppsOwnWebhookMayCorrectAValueButNotAField(t *testing.T) {
	webhook := func(resource string) string {
		return manifestOf("admissionregistration.k8s.io/v1 MutatingWebhookConfiguration", "name: m",
			"webhooks: [{rules: [{apiGroups: [a.io], resources: ['"+resource+"']}]}]")
	}
	for _, resource := range []string{"widgets", "*"} {
		assertVerdicts(t, map[string]verdict{
			"a value": {text: widget("color: ''"), warning: "must be one of"},
			"a field": {text: widget("colour: red"), err: "unknown field"},
		}, widgets, webhook(resource))
	}
	assertVerdicts(t, map[string]verdict{"another kind's": {text: widget("color: ''"), err: "must be one of"}}, widgets, webhook("gizmos"))
}

func TestACRDThatTheClusterMayNotHoldAsWrittenJudgesNothing(t *testing.T) {
	for name, crd := range map[string]string{
		"awaited":        annotated(widgets, "kapp.k14s.io/exists: ''"),
		"never updated":  annotated(widgets, "kapp.k14s.io/update-strategy: skip"),
		"not structural": widgetCRD("{properties: {size: {type: integer}}}"),
		"with no schema": strings.Replace(widgets, "served: false", "served: true", 1),
	} {
		text := widget("{size: a, weight: 1}")
		if name == "with no schema" {
			text = strings.Replace(text, "a.io/v1", "a.io/v0", 1)
		}
		assertVerdicts(t, map[string]verdict{name: {text: text}}, crd)
	}
}
