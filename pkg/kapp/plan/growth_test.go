package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/plan"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/schedule"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/test/plantest"
)

// shapes give the manifests of one of an app's many parts. Another value changes each part.
var shapes = []struct {
	name string
	part func(name, value string) []string
}{
	{"plain", func(name, value string) []string {
		return []string{configMap(name, "k: "+value), secret(name, "k: secret-"+name+value), service(name), deployment(name, value)}
	}},
	{"versioned", func(name, value string) (manifests []string) {
		var references []string
		for i := range 4 {
			config := fmt.Sprint(name, "-", i)
			manifests = append(manifests, annotated(configMap(config, "k: "+value), object.Versioned, ""))
			references = append(references, "{configMapRef: {name: "+config+"}}")
		}
		return append(manifests, workload("Deployment", name, "", "envFrom: ["+strings.Join(references, ", ")+"],"))
	}},
	{"hooks", func(name, value string) []string {
		return []string{configMap(name, "k: "+value), hookFor("pre-install,pre-upgrade", job(name, "")), hookFor("pre-install,pre-upgrade", secret(name, ""))}
	}},
	{"tenants", func(name, value string) []string {
		access := strings.NewReplacer("apiVersion: v1", "apiVersion: rbac.authorization.k8s.io/v1").Replace
		return []string{
			namespace(name), in(name, claim("data")), in(name, deployment("web", value)), in(name, configMap("web", "")),
			in(name, access(manifest("Role", "web", ""))), in(name, access(manifest("RoleBinding", "web", ""))),
		}
	}},
	{"custom", func(name, value string) []string {
		own := strings.NewReplacer("example.com", name+".example.com")
		return []string{own.Replace(widgetCRD("size: {type: string}")), own.Replace(widget(name, "size: "+value))}
	}},
	// The names of these Namespaces and CRDs are too long for kapp's groups.
	{"long", func(name, value string) []string {
		long := name + strings.Repeat("x", 50)
		own := strings.NewReplacer("example.com", long+".example.com")
		manifests := []string{namespace(long), own.Replace(widgetCRD("size: {type: string}"))}
		for i := range 8 {
			manifests = append(manifests, in(long, own.Replace(widget(fmt.Sprint("w", i), "size: "+value))))
		}
		return manifests
	}},
}

// BenchmarkGrowth decides on each verb at two sizes. The time for one part should be about the same at both.
func BenchmarkGrowth(b *testing.B) {
	for _, shape := range shapes {
		for _, parts := range []int{50, 500} {
			b.Run(fmt.Sprintf("%s/%d", shape.name, parts), func(b *testing.B) {
				benchmarkVerbs(b, parts, func(value string) (all []string) {
					for i := range parts {
						all = append(all, shape.part(fmt.Sprint("part-", i), value)...)
					}
					return all
				})
			})
		}
	}
}

func benchmarkVerbs(b *testing.B, parts int, manifests func(value string) []string) {
	a := plantest.NewCluster(b).App("a", manifests("one")...)
	measure := func(verb string, decide func(plan.Spec, *plan.Snapshot) error) {
		b.Run(verb, func(b *testing.B) {
			spec := a.Spec
			spec.New, spec.Fresh = a.Prior == nil, plan.Fresh{Label: object.Label{Key: object.AppLabel, Value: "0"}, Salt: "salt", SealKey: "key"}
			snapshot := a.Cluster.Snapshot(spec)
			for b.Loop() {
				require.NoError(b, decide(spec, snapshot))
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*parts), "µs/part")
		})
	}
	deploy := func(spec plan.Spec, s *plan.Snapshot) error {
		cs, err := plan.Deploy(b.Context(), spec, s)
		if err != nil {
			return err
		}
		cs.Checker()
		return arrange(cs)
	}
	measure("create", deploy)
	a.Apply()
	measure("refresh", func(spec plan.Spec, s *plan.Snapshot) error {
		spec.Bundle = nil
		_, err := plan.Refresh(b.Context(), spec, s)
		return err
	})
	measure("destroy", func(spec plan.Spec, s *plan.Snapshot) error {
		spec.Bundle = nil
		cs, err := plan.Destroy(spec, s)
		if err != nil {
			return err
		}
		return arrange(cs)
	})
	a.Manifests()
	measure("prune", deploy)
	a.Manifests(manifests("two")...)
	measure("update", deploy)

	cs, err := a.Plan()
	require.NoError(b, err)
	var writes []plan.Write
	for _, c := range slices.Concat(cs.Upserts, cs.Removals) {
		writes = append(writes, plan.Write{Change: c, Stored: c.Manifest, Confirmed: true})
	}
	measure("rollback", func(plan.Spec, *plan.Snapshot) error {
		cs.Reverse(writes)
		return nil
	})
}

// arrange asks of a change set what an apply does between its requests.
func arrange(cs *plan.ChangeSet) error {
	var tasks []schedule.Task
	for _, c := range cs.Upserts {
		tasks = append(tasks, schedule.Task{Object: c.Subject(), Stage: c.Stage})
	}
	for _, c := range cs.Removals {
		cs.Spare(c, plan.Holdings{})
		tasks = append(tasks, schedule.Task{Object: c.Subject(), Stage: c.Stage, Delete: true})
	}
	_, err := schedule.Order(tasks, cs.Rules)
	return err
}
