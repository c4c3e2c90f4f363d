package acceptance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnUpdateAddsMapsAndListsWithUnknownElements(t *testing.T) {
	a := newApp(t)
	a.chart("", map[string]string{"all": configMap("chart", `set: "{{ .Values.a }} {{ .Values.b }}", text: "{{ .Values.c }} {{ .Values.d }}"`)})
	a.Write("ytt/values.yml", "#@data/values\n---\n{a: none, b: none}")
	a.Write("ytt/all.yml", "#@ load(\"@ytt:data\", \"data\")\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: ytt}\ndata: #@ data.values")
	configure := func(values, texts, documents, paths string) {
		a.Write("main.tf", fmt.Sprintf(`
resource "carvel_kapp" "app" {
  app              = "app"
  namespace        = %[1]q
  restart_triggers = %[2]s
  helm {
    chart      = "./chart"
    set        = %[2]s
    set_string = %[3]s
    values     = %[4]s
  }
  dynamic "kustomize" {
    for_each = %[5]s
    content { path = kustomize.value }
  }
  ytt {
    files  = ["ytt"]
    values = %[2]s
  }
}
resource "carvel_ytt" "text" {
  files  = ["ytt"]
  values = %[2]s
}`, a.ns, values, texts, documents, paths))
	}
	configure("null", "{}", "null", "[]")
	a.Apply()

	a.Write("late/kustomization.yaml", "resources: [all.yaml]")
	a.Write("late/all.yaml", configMap("built", "a: b"))
	a.Write("later.tf", `resource "terraform_data" "later" { input = "late" }`)
	configure(`{ a = terraform_data.later.output, b = "early" }`, `{ c = terraform_data.later.output }`,
		`["d: early", "d: ${terraform_data.later.output}"]`, `split(",", terraform_data.later.output)`)
	assert.Contains(t, a.converge(), ` set = { + "a" = (known after apply) + "b" = "early" }`)
	assert.Equal(t, `{"set":"late early","text":"late late"}`, a.field("configmap/chart", ".data"))
	assert.Equal(t, `{"a":"late","b":"early"}`, a.field("configmap/ytt", ".data"))
	assert.NotNil(t, a.get("configmap/built"))
	assert.Contains(t, a.State().Resources["carvel_ytt.text"].Attributes["result"], "a: late")
}
