package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

func TestObjectReadsAndAwaitsLiveObjects(t *testing.T) {
	underBothPrograms(t, func(t *testing.T, cli harness.CLI) {
		a := newAppOn(t, harness.SharedCluster(t), cli, service("web", "type: LoadBalancer,"))
		a.Write("main.tf", a.resource("web", "web", `files = ["app.yml"]`))
		for _, name := range []string{"data-sources/carvel_object/data-source.tf", "ephemeral-resources/carvel_object/ephemeral-resource.tf"} {
			text, err := os.ReadFile(filepath.Join(exampleRoot, name))
			require.NoError(t, err)
			a.Write(filepath.Base(name), strings.NewReplacer(`"shop"`, `"`+a.ns+`"`, `"default"`, `"`+a.ns+`"`).Replace(string(text)))
		}
		a.Write("late.tf", a.yaml(`
data "carvel_object" "widget" {
  kind      = "Widget.NS.example.com"
  name      = "w"
  namespace = "NS"
  wait_for { condition = "Ready" }
  wait_for {}
  depends_on = [carvel_kapp.web]
}
output "widget" { value = nonsensitive(data.carvel_object.widget.object) }`))

		apply := a.Start("apply", "-auto-approve")
		a.eventually("the apply is under way", func() bool { return a.get("service/web") != nil })
		a.kubectlApply(crd("Widget", "Namespaced"))
		a.kubectl("wait", "crd/widgets."+a.ns+".example.com", "--for=condition=Established")
		a.kubectlApply(custom("Widget", "w", `size: 3, ratio: 0.5, text: "007", mixed: [1, a, {b: true}], none: []`))
		a.patchCustom("Widget", "w", `{"status":{"conditions":[{"type":"Ready","status":"True"}]}}`, "status")
		out, err := apply.Wait()
		require.NoError(t, err, out)

		state := a.State()
		assert.Equal(t, a.field("service/web", ".spec.clusterIP"), state.Outputs["cluster_ip"])
		widget := state.Outputs["widget"].(map[string]any)
		assert.Equal(t, map[string]any{"size": 3.0, "ratio": 0.5, "text": "007", "mixed": []any{1.0, "a", map[string]any{"b": true}}, "none": []any{}}, widget["spec"])
		assert.NotNil(t, widget["status"])
		assert.NotRegexp(t, "last-applied|kapp.k14s.io/original|managedFields", state.Text)
		token := a.field("secret/robot-token", ".data.token")
		require.NotEmpty(t, token)
		assert.Equal(t, token, a.field("secret/robot-login", ".data.token"))
		assert.NotContains(t, out+state.Text, token)
		a.RequireEmptyPlan()
	})
}

func TestObjectSaysWhatIsMissingAndHidesASecret(t *testing.T) {
	a := newApp(t)
	a.kubectlApply("{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}")
	read := func(label, kind, name, body string) string {
		return fmt.Sprintf("data \"carvel_object\" %q {\nkind = %q\nname = %q\nnamespace = %q\n%s\n}\n", label, kind, name, a.ns, body)
	}
	a.Write("main.tf", read("absent", "ConfigMap", "absent", "")+read("kind", "Unserved", "g", "")+
		read("slow", "Secret", "login", "wait_for {\npath = \"data.password\"\nvalue = \"hunter3\"\n}\ntimeouts { read = \"5s\" }")+
		read("login", "Secret", "login", "")+`output "password" { value = data.carvel_object.login.object.data.password }`)
	out := a.Fail("plan")
	assert.Contains(t, out, "there is no ConfigMap/"+a.ns+"/absent")
	assert.Contains(t, out, "does not serve the kind Unserved")
	assert.Contains(t, out, "the read timeout of 5s ran out: waiting for data.password")
	assert.Contains(t, out, "Output refers to sensitive values")
	assert.NotRegexp(t, "hunter2|aHVudGVyMg", out)
}

func TestObjectReadsNoClusterWhileTheProvidersIsUnknown(t *testing.T) {
	a := newApp(t)
	bystander := newTap(t, a.cluster)
	a.Setenv("KUBECONFIG", bystander.Kubeconfig)
	const arguments = "\"carvel_object\" \"system\" {\nkind = \"Namespace\"\nname = \"kube-system\"\n}\n"
	a.Write("main.tf", "data "+arguments+"ephemeral "+arguments)
	a.Write("provider.tf", `
resource "terraform_data" "cluster" { input = "kubeconfig" }
provider "carvel" {
  kapp {
    kubeconfig { config_path = terraform_data.cluster.output }
  }
}`)
	out := a.Fail("plan")
	assert.Contains(t, out, "not known until apply. Add depends_on")
	assert.Contains(t, out, "not known until apply. Take one of its arguments")
	assert.Empty(t, bystander.take())
}
