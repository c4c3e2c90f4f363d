package acceptance

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

func TestKappNamesAWaitRuleThatNeverEnds(t *testing.T) {
	rule := func(body string) string {
		return fmt.Sprintf(`{apiVersion: kapp.k14s.io/v1alpha1, kind: Config, waitRules: [
  {resourceMatchers: [{allMatcher: {}}], ytt: {funcContractV1: {resource.star: %q}}}]}`, "def is_done(resource):\n"+body+"\nend\n")
	}
	a := newApp(t, rule("while True:\nn = 1\nend"), configMap("one", ""), configMap("two", ""))
	a.configure(`timeouts { create = "20s" }`)
	assert.Contains(t, a.failApply(), "waitRules[0] of kapp's Config did not finish")

	a.configure("")
	a.manifests(rule(`return {"done": True, "successful": True, "message": ""}`), configMap("one", ""), configMap("two", ""))
	a.converge()
}

func TestYttReportsAListThatHoldsItself(t *testing.T) {
	t.Parallel()
	w := harness.NewWorkspace(t, harness.Terraform)
	w.Write("main.tf", `data "carvel_ytt" "endless" { config_yaml = "#@ items = []\n#@ items.append(items)\na: #@ items\n" }`)
	out := w.Fail("plan")
	assert.Contains(t, out, "with data.carvel_ytt.endless")
	assert.Contains(t, out, "ytt met a value that nests without end")
}
