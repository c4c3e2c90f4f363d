package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"sigs.k8s.io/yaml"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// Release is the settings of one use of a chart.
type Release struct {
	Name, Namespace     string
	Values              Values
	SkipCRDs, SkipHooks bool
	// KubeVersion replaces the cluster's, and APIVersions add to what it serves.
	KubeVersion string
	APIVersions []string
}

// Request is one render.
type Request struct {
	Release
	// Revision is 1 for an install, and higher for an upgrade.
	Revision int
	Cluster  Cluster
	// Generated holds what earlier renders made up. It is not changed.
	Generated Generated
	// StandIn is 0 to make what Generated lacks. Any other number selects fixed values in its place.
	StandIn int
	// SkipSchema is for values that only stand in for the real ones.
	SkipSchema bool
	// RenewBy drops from Generated the certificates that were due for renewal by then.
	RenewBy time.Time
}

// Output is what a render produced.
type Output struct {
	// Manifests has a file for each template, without tests and notes.
	Manifests []source.File
	CRDs      []source.File
	// Generated is that of the request, with what this render made or stood in for.
	Generated Generated
	// Made reports whether the render needed a value that the request's Generated lacked.
	Made bool
	// RenewAt is when the first certificate in use is due for renewal, or zero.
	RenewAt time.Time
	// Sensitive holds the values that were given, made up or looked up.
	Sensitive []string

	// used holds the calls that the render made.
	used map[Site]bool
}

// render is the state of one run of the engine.
type render struct {
	Request
	ctx         context.Context
	chart       *Chart
	sites       *sites
	generator   *generator
	inTemplates bool
	// missedIn holds the templates in which a lookup found nothing.
	missedIn map[string]bool
	found    []object.Object
}

// Render runs a chart's templates. A fault in them is an *Error.
func (c *Chart) Render(ctx context.Context, req Request) (*Output, error) {
	if err := chartutil.ValidateReleaseName(req.Name); err != nil {
		return nil, fmt.Errorf("%q is not a release's name, which has at most 53 lower-case letters, digits, hyphens and dots", req.Name)
	}
	r := c.newRender(ctx, req)
	out, err := r.run(func(served *common.Capabilities) any { return served })
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if usable := req.Generated.withoutKeyless(); r.generator.lacksKey && len(usable) < len(req.Generated) {
		req.Generated = usable
		return c.Render(ctx, req)
	}
	fault, isFault := errors.AsType[*Error](err)
	if !isFault {
		return out, err
	}
	fault.Message = r.hide(fault.Message)
	// A fault that stays with every API served, and that follows no lookup that missed, is the chart's own.
	if r.inTemplates {
		req.StandIn = 1
		_, again := c.newRender(ctx, req).run(withEveryAPI)
		other, _ := errors.AsType[*Error](again)
		fault.DependsOnCluster = r.missedIn[r.sites.rootFile()] || other == nil || other.Place != fault.Place
	}
	return nil, fault
}

func (c *Chart) newRender(ctx context.Context, req Request) *render {
	r := &render{Request: req, ctx: ctx, chart: c, sites: &sites{}, missedIn: map[string]bool{}}
	r.generator = newGenerator(req, r.sites)
	return r
}

func (r *render) run(present func(*common.Capabilities) any) (*Output, error) {
	given, err := r.Values.Merge()
	if err != nil {
		return nil, err
	}
	chart := r.chart.workingCopy(r.chart.root)
	if err := chartutil.ProcessDependencies(chart, given); err != nil {
		return nil, &Error{Place: "values", Message: err.Error()}
	}
	r.generator.templates = templateNames(chart)
	crds, err := r.crds(chart)
	if err != nil {
		return nil, err
	}
	capabilities, err := r.capabilities(crds)
	if err != nil {
		return nil, err
	}
	if needed := chart.Metadata.KubeVersion; needed != "" && !chartutil.IsCompatibleRange(needed, capabilities.KubeVersion.String()) {
		return nil, &Error{
			Place:            fmt.Sprintf("the chart needs Kubernetes %s, and not %s", needed, capabilities.KubeVersion.Version),
			DependsOnCluster: r.KubeVersion == "",
		}
	}

	options := common.ReleaseOptions{Name: r.Name, Namespace: r.Namespace, Revision: r.Revision, IsInstall: r.Revision == 1, IsUpgrade: r.Revision > 1}
	values, err := util.ToRenderValuesWithSchemaValidation(chart, given, options, capabilities, r.SkipSchema)
	if err != nil {
		return nil, valuesError(err)
	}
	values["Capabilities"], r.inTemplates = present(capabilities), true
	rendered, err := engine.Engine{CustomTemplateFuncs: r.functions()}.RenderWithContext(r.ctx, chart, values)
	if err != nil {
		return nil, templateError(err)
	}

	out := &Output{
		Manifests: r.manifests(rendered), Generated: r.generator.values, Made: r.generator.made, RenewAt: r.generator.renewAt, Sensitive: r.sensitive(),
		used: r.generator.used,
	}
	for _, crd := range crds {
		out.CRDs = append(out.CRDs, crd.File)
	}
	return out, nil
}

func (r *render) functions() map[string]any {
	functions := r.generator.functions()
	maps.Copy(functions, r.sites.functions(r.ctx))
	functions["lookup"], functions[textMarker] = r.lookup, guardText
	return functions
}

func (r *render) crds(chart *chartv2.Chart) (files []crdFile, _ error) {
	if r.SkipCRDs {
		return nil, nil
	}
	for _, crd := range chart.CRDObjects() {
		name := filepath.ToSlash(crd.Filename)
		text, err := source.Text(name, crd.File.Data)
		if err != nil {
			return nil, err
		}
		files = append(files, crdFile{crd.File, source.File{Name: name, Origin: name, Data: text}})
	}
	return files, nil
}

// manifests cuts the output into documents as Helm does, which is not quite as YAML does.
func (r *render) manifests(rendered map[string]string) (files []source.File) {
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		if strings.HasSuffix(name, "NOTES.txt") {
			continue
		}
		documents := releaseutil.SplitManifests(rendered[name])
		inOrder := func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) }
		var kept []string
		for _, key := range slices.SortedFunc(maps.Keys(documents), inOrder) {
			if !r.skips(documents[key]) {
				kept = append(kept, strings.TrimSuffix(documents[key], "\n")+"\n")
			}
		}
		if len(kept) > 0 {
			files = append(files, source.File{Name: name, Origin: name + " (rendered)", Data: []byte(strings.Join(kept, "---\n"))})
		}
	}
	return files
}

// skips leaves a document that is not YAML to the reader of manifests, which can say what is wrong with it.
func (r *render) skips(document string) bool {
	var head object.Object
	if !strings.Contains(document, object.HelmHook) || yaml.Unmarshal([]byte(document), &head) != nil || !head.Annotations().Has(object.HelmHook) {
		return false
	}
	for event := range strings.SplitSeq(head.Annotations().Text(object.HelmHook), ",") {
		if !strings.HasPrefix(strings.TrimSpace(event), "test") {
			return r.SkipHooks
		}
	}
	return true
}
