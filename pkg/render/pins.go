package render

import (
	"context"
	"reflect"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/helm"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/manifest"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// pins holds, by workload, pod annotations as Helm left them. A time, or the checksum of a password that Helm made up
// and threw away, cannot be rendered again, and another would restart the pods. They last until the next upgrade.
type pins map[string]map[string]string

func podAnnotations(obj object.Object) object.Object {
	return obj.Map("spec", "template").Annotations()
}

// findPins returns none unless they are all that tells a render from what Helm deployed. With any other
// difference, a checksum may have changed for a reason.
func (c *charts) findPins(ctx context.Context, r *release) (pins, error) {
	installed, err := helm.FindRevision(ctx, c.Cluster, r.before.Namespace, r.before.Name, r.before.Revision)
	if err != nil {
		return nil, err
	}
	deployed := objectsIn(ctx, []source.File{{Data: []byte(installed.Manifest)}})
	rendered := objectsIn(ctx, r.output.Manifests)
	var variants [2]map[string]object.Object
	for i := range variants {
		req := r.request
		req.Cluster, req.Generated, req.StandIn = (&answers{capabilities: r.questions.capabilities}).ask(), nil, i+1
		if out, err := r.chart.Render(ctx, req); err == nil {
			variants[i] = objectsIn(ctx, out.Manifests)
		}
	}

	found := pins{}
	for key, obj := range rendered {
		for name, value := range podAnnotations(obj) {
			madeUp := !reflect.DeepEqual(podAnnotations(variants[0][key])[name], podAnnotations(variants[1][key])[name])
			if theirs := podAnnotations(deployed[key]).Text(name); madeUp && value != theirs {
				found.add(key, name, theirs)
				podAnnotations(obj)[name] = theirs
			}
		}
	}
	if !reflect.DeepEqual(rendered, deployed) {
		return nil, nil
	}
	return found, nil
}

func (p pins) add(workload, name, value string) {
	if p[workload] == nil {
		p[workload] = map[string]string{}
	}
	p[workload][name] = value
}

// objectsIn leaves out hooks, and returns nothing for text that cannot be read, which others report.
func objectsIn(ctx context.Context, files []source.File) map[string]object.Object {
	parsed, _, _ := manifest.Parse(ctx, files)
	objects := map[string]object.Object{}
	for _, p := range parsed {
		if !bundle.IsHook(p.Content) {
			objects[p.Content.ID().String()] = p.Content
		}
	}
	return objects
}

// apply changes an object in place, and reports whether it did.
func (p pins) apply(obj object.Object) bool {
	annotations := p[obj.ID().String()]
	for name, value := range annotations {
		obj.Ensure("spec", "template", "metadata", "annotations")[name] = value
	}
	return len(annotations) > 0
}
