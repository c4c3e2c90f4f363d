package helm

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/manifest"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// Capabilities is what a cluster serves.
type Capabilities struct {
	KubeVersion string `json:"kubeVersion"`
	// APIVersions holds each "group/version" and "group/version/Kind", in order.
	APIVersions []string `json:"apiVersions"`
}

// APIVersions returns the names under which a chart asks for the types.
func APIVersions(types []object.Type) []string {
	var names []string
	for _, t := range types {
		names = append(names, t.APIVersion(), t.APIVersion()+"/"+t.Kind)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// DefaultCapabilities stands for a cluster that cannot be asked. Helm's own list has no kinds, and has
// beta versions that no cluster still serves, so a forecast from it would often be wrong.
var DefaultCapabilities = sync.OnceValue(func() Capabilities {
	types := []object.Type{{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}}
	for gvk := range scheme.Scheme.AllKnownTypes() {
		stable := !strings.ContainsAny(gvk.Version, "ab_") // Not alpha, beta or __internal.
		if stable && object.BuiltIn(gvk.GroupKind()) && scheme.Scheme.Recognizes(gvk.GroupVersion().WithKind(gvk.Kind+"List")) {
			types = append(types, object.Type{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind})
		}
	}
	return Capabilities{KubeVersion: common.DefaultCapabilities.KubeVersion.Version, APIVersions: APIVersions(types)}
})

// capabilities adds the release's own settings, and the kinds in crds/, which Helm installs before it renders.
func (r *render) capabilities(crds []crdFile) (*common.Capabilities, error) {
	served, err := r.Cluster.Capabilities(r.ctx)
	if err != nil {
		return nil, err
	}
	if r.KubeVersion != "" {
		served.KubeVersion = r.KubeVersion
	}
	version, err := common.ParseKubeVersion(served.KubeVersion)
	if err != nil {
		return nil, fmt.Errorf("%q is not a version of Kubernetes", served.KubeVersion)
	}
	names := slices.Concat(served.APIVersions, r.APIVersions)
	for _, crd := range crds {
		defined, err := r.chart.definedBy(r.ctx, crd)
		if err != nil {
			return nil, err
		}
		names = append(names, defined...)
	}
	slices.Sort(names)
	return &common.Capabilities{KubeVersion: *version, APIVersions: slices.Compact(names), HelmVersion: common.DefaultCapabilities.HelmVersion}, nil
}

// crdFile is a file of crds/, as loaded and as text.
type crdFile struct {
	loaded *common.File
	source.File
}

func (c *Chart) definedBy(ctx context.Context, crd crdFile) ([]string, error) {
	if names, known := c.crdAPIs.Load(crd.loaded); known {
		return names.([]string), nil
	}
	parsed, _, err := manifest.Parse(ctx, []source.File{crd.File})
	if err != nil {
		return nil, err
	}
	var types []object.Type
	for _, p := range parsed {
		types = append(types, object.DefinedBy(p.Content)...)
	}
	names := APIVersions(types)
	c.crdAPIs.Store(crd.loaded, names)
	return names, nil
}

// everyAPI is the APIVersions of a cluster that serves whatever a chart asks for.
type everyAPI []string

func (everyAPI) Has(string) bool { return true }

func withEveryAPI(c *common.Capabilities) any {
	return &struct {
		*common.Capabilities
		APIVersions everyAPI
	}{c, everyAPI(c.APIVersions)}
}
