package main

import (
	"slices"
	"strings"
)

type suite string

const (
	suiteMain        suite = "main"
	suiteHeldOut     suite = "held-out" // Never profiled or tuned to.
	suiteCharts      suite = "charts"
	suiteOtherCharts suite = "other-charts" // Those of the -charts flag.
	suiteFleet       suite = "fleet"
	suiteKustomize   suite = "kustomize"
	suiteRollback    suite = "rollback" // Its change step is an update that fails and is undone.
	suiteScale       suite = "scale"
	suiteCrowded     suite = "crowded"
	suiteRender      suite = "ytt"
)

var allSuites = []suite{suiteMain, suiteHeldOut, suiteCharts, suiteOtherCharts, suiteFleet, suiteKustomize, suiteRollback, suiteScale, suiteCrowded, suiteRender}

type step string

const (
	stepCreate  step = "create"
	stepPlan    step = "plan"
	stepChange  step = "change"
	stepDestroy step = "destroy"
)

var allSteps = []step{stepCreate, stepPlan, stepChange, stepDestroy}

type tool string

const (
	toolCarvel tool = "carvel"
	// toolFiles is carvel with the manifests in files. The targets are judged on config_yaml.
	toolFiles      tool = "carvel_files"
	toolKapp       tool = "kapp"
	toolHelm       tool = "helm_release"
	toolKubectl    tool = "kubectl_manifest"
	toolKubernetes tool = "kubernetes_manifest"
	toolYtt        tool = "ytt"
	// toolIdle is a run that starts the provider and renders nothing.
	toolIdle tool = "idle"
)

var (
	peers     = []tool{toolHelm, toolKubectl, toolKubernetes}
	deployers = slices.Concat([]tool{toolCarvel, toolFiles, toolKapp}, peers)
	allTools  = slices.Concat(deployers, []tool{toolYtt, toolIdle})
)

// isManifests reports whether every tool deploys the suite.
func (s suite) isManifests() bool { return s == suiteMain || s == suiteHeldOut }

func (s suite) isCharts() bool { return s == suiteCharts || s == suiteOtherCharts }

// clusters is how many clusters each app of the suite is deployed to.
func (s suite) clusters() int {
	if s == suiteFleet {
		return 2
	}
	return 1
}

func (s suite) tools() []tool {
	switch {
	case s.isManifests():
		return deployers
	case s.isCharts():
		return []tool{toolCarvel, toolHelm}
	case s == suiteRender:
		return []tool{toolCarvel, toolIdle, toolYtt}
	default:
		return []tool{toolCarvel}
	}
}

type workload struct {
	name  string
	suite suite
	apps  func() ([]app, error)
	// crowded adds unrelated CRDs and objects to the cluster.
	crowded bool
}

// manyConfigMaps costs the peers minutes, and so weighs heavily in a mean.
const manyConfigMaps = "1000-configmaps"

var workloads = []workload{
	{name: "guestbook", suite: suiteMain, apps: published("guestbook", 1)},
	{name: "cert-manager", suite: suiteMain, apps: published("cert-manager", 1)},
	{name: "kube-prometheus", suite: suiteMain, apps: published("kube-prometheus", 1)},
	{name: "20-guestbooks", suite: suiteMain, apps: published("guestbook", 20)},
	{name: manyConfigMaps, suite: suiteMain, apps: configMaps(1000)},

	{name: "microservices-demo", suite: suiteHeldOut, apps: published("microservices-demo", 1)},
	{name: "crossplane", suite: suiteHeldOut, apps: published("crossplane", 1)},

	{name: "web-chart", suite: suiteCharts, apps: release(ownCharts, "charts/web")},
	{name: "add-on-chart", suite: suiteCharts, apps: release(ownCharts, "charts/add-on")},

	{name: "20-apps-2-clusters", suite: suiteFleet, apps: published("guestbook", 20)},

	{name: "10-overlays", suite: suiteKustomize, apps: kustomization(10)},
	{name: "100-overlays", suite: suiteKustomize, apps: kustomization(100)},

	{name: "50-rolled-back", suite: suiteRollback, apps: failingUpdate(50)},
	{name: "500-rolled-back", suite: suiteRollback, apps: failingUpdate(500)},

	{name: "500-objects", suite: suiteScale, apps: configMaps(500)},
	{name: "5000-objects", suite: suiteScale, apps: configMaps(5000)},
	{name: "20-apps", suite: suiteScale, apps: published("guestbook", 20)},
	{name: "200-apps", suite: suiteScale, apps: published("guestbook", 200)},

	{name: "empty-cluster", suite: suiteCrowded, apps: published("guestbook", 1)},
	{name: "crowded-cluster", suite: suiteCrowded, apps: published("guestbook", 1), crowded: true},

	// Each app is one render.
	{name: "small-render", suite: suiteRender, apps: published("guestbook", 1)},
	{name: "large-render", suite: suiteRender, apps: published("kube-prometheus", 1)},
	{name: "50-renders", suite: suiteRender, apps: published("guestbook", 50)},
}

func (r *results) workloadsOf(s suite) []string {
	var names []string
	for _, run := range r.Samples {
		if s == suiteOtherCharts && strings.HasPrefix(run.Workload, otherChart) && !slices.Contains(names, run.Workload) {
			names = append(names, run.Workload)
		}
	}
	for _, w := range workloads {
		if w.suite == s {
			names = append(names, w.name)
		}
	}
	return names
}
