package main

import "slices"

type suite string

const (
	suiteMain    suite = "main"
	suiteHeldOut suite = "held-out" // Never profiled or tuned to.
	suiteScale   suite = "scale"
	suiteCrowded suite = "crowded"
	suiteRender  suite = "ytt"
)

var allSuites = []suite{suiteMain, suiteHeldOut, suiteScale, suiteCrowded, suiteRender}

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

// comparesPeers reports whether the speed targets are about this suite.
func (s suite) comparesPeers() bool { return s == suiteMain || s == suiteHeldOut }

func (s suite) tools() []tool {
	switch {
	case s.comparesPeers():
		return deployers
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

var workloads = []workload{
	{name: "guestbook", suite: suiteMain, apps: published("guestbook", 1)},
	{name: "cert-manager", suite: suiteMain, apps: published("cert-manager", 1)},
	{name: "kube-prometheus", suite: suiteMain, apps: published("kube-prometheus", 1)},
	{name: "20-guestbooks", suite: suiteMain, apps: published("guestbook", 20)},
	{name: "1000-configmaps", suite: suiteMain, apps: configMaps(1000)},

	{name: "microservices-demo", suite: suiteHeldOut, apps: published("microservices-demo", 1)},
	{name: "crossplane", suite: suiteHeldOut, apps: published("crossplane", 1)},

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

func workloadsOf(s suite) []string {
	var names []string
	for _, w := range workloads {
		if w.suite == s {
			names = append(names, w.name)
		}
	}
	return names
}
