package acceptance

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/test/harness"
)

// corpusSet joins a set's files, without the APIService that simulated pods cannot serve.
func corpusSet(t *testing.T, name string) string {
	var documents []string
	require.NoError(t, filepath.WalkDir(harness.Corpus(t, name), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".yaml" {
			return err
		}
		text, err := os.ReadFile(path)
		for document := range strings.SplitSeq(string(text), "\n---\n") {
			if !strings.Contains(document, "\nkind: APIService\n") {
				documents = append(documents, document)
			}
		}
		return err
	}))
	return strings.Join(documents, "\n---\n")
}

func TestKappHasAnEmptySecondPlanForPublishedAddOns(t *testing.T) {
	convergeAddOns(t, "guestbook", "microservices-demo", "metrics-server", "crossplane", "crossplane-provider-terraform", "ingress-nginx", "cert-manager")
}

// It takes as long as all the others together, and after them it would keep the suite waiting.
func TestKappHasAnEmptySecondPlanForKubePrometheus(t *testing.T) {
	convergeAddOns(t, "kube-prometheus")
}

func convergeAddOns(t *testing.T, names ...string) {
	t.Parallel()
	harness.Corpus(t)
	c := harness.PrivateCluster(t)
	// One at a time: they install webhooks that nothing serves.
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			a := newAppOn(t, c, harness.Terraform)
			yaml := corpusSet(t, name)
			a.Write("app.yml", yaml)
			configure := func(showValues bool) {
				a.Write("main.tf", a.resource("app", "app", fmt.Sprintf("config_yaml = file(\"app.yml\")\nshow_values = %t", showValues)))
			}
			for _, showValues := range []bool{true, false} {
				configure(showValues)
				a.converge()
				if name == "kube-prometheus" {
					assert.Less(t, float64(len(a.State().Text)), 1.3*float64(len(yaml)))
					a.Write("app.yml", strings.Replace(yaml, "replicas: 3\n", "replicas: 4\n", 1))
					plan := a.Plan()
					assert.Contains(t, plan.Text, "Alertmanager/monitoring/main")
					assert.Less(t, strings.Count(plan.Text, "\n"), 50, plan.Text)
					a.Write("app.yml", yaml)
				}
			}
			a.RequireEmptyPlan("-refresh-only")
			for namespace := range strings.FieldsSeq(c.Kubectl(t, "get", "namespaces", "-l", "kapp.k14s.io/app", "-o", "jsonpath={.items[*].metadata.name}")) {
				operatorLeftovers(t, c, namespace)
			}
			assert.NotContains(t, a.Destroy(), "Warning")
			assert.Empty(t, c.Kubectl(t, "get", "namespaces,crds,clusterroles,pods,configmaps", "-A", "-l", "kapp.k14s.io/app", "-o", "name"))
		})
	}
}

func TestKappTakesOverPublishedAddOnsFromTheKappProgram(t *testing.T) {
	t.Parallel()
	yaml := corpusSet(t, "cert-manager") + "\n---\n" + corpusSet(t, "kube-prometheus")
	a := newAppOn(t, harness.PrivateCluster(t), harness.Terraform)
	a.Write("app.yml", yaml)
	a.cluster.Kapp(t, yaml, "deploy", "-a", "app", "-n", a.ns, "-f", "-", "--wait-check-interval=200ms", "--diff-anchored")
	a.Write("terraform.tfstate", v011State(a.ns, `"config_yaml": null, "files": ["app.yml"], "deploy": [], "diff_changes": null`))
	a.RequireEmptyPlan()
}
