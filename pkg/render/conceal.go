package render

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	ctlconf "carvel.dev/kapp/pkg/kapp/config"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/helm"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/mask"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/rules"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/manifest"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// contrast renders again with other secrets. Whatever differs then derives from one, however a template
// has encoded it. It returns nil if that render fails, and then everything differs.
func (in *Inputs) contrast(ctx context.Context, plain []source.File, c *charts) []bundle.Part {
	var outputs []*helm.Output
	for _, r := range c.releases {
		req, cluster := r.request, r.questions.ask()
		req.Cluster, req.Generated, req.StandIn, cluster.scramble = cluster, nil, 2, true
		out, err := r.chart.Render(ctx, req)
		if err != nil {
			return nil
		}
		outputs = append(outputs, out)
	}
	parts, _, _ := in.overlay(ctx, in.combine(plain, outputs))
	return parts
}

// masks are kapp's diffMaskRules, each as JSON.
type masks []string

// findMasks returns a rule for each field that differs in the contrast. The rules go by kind alone, as flags
// can still change an object's namespace.
func findMasks(ctx context.Context, parts, contrast []bundle.Part) (found masks, _ error) {
	for i, part := range parts {
		var other bundle.Part
		if i < len(contrast) {
			other = contrast[i]
		}
		objects, _, err := manifest.Parse(ctx, filesNotIn(part.Files, other.Files))
		if err != nil {
			return nil, err
		}
		counterparts, _, _ := manifest.Parse(ctx, filesNotIn(other.Files, part.Files))
		for j, parsed := range objects {
			obj := parsed.Content
			if obj.GroupKind() == object.Secret {
				continue
			}
			matcher := map[string]any{"apiGroupKindMatcher": map[string]any{"apiGroup": obj.GroupKind().Group, "kind": obj.Kind()}}
			for _, path := range differing(nil, map[string]any(obj), counterpart(objects, counterparts, j)) {
				rule, _ := json.Marshal(map[string]any{"path": path, "resourceMatchers": []any{matcher}}) // It holds JSON types only.
				found = append(found, string(rule))
			}
		}
	}
	return found.with(nil), nil
}

func filesNotIn(files, others []source.File) []source.File {
	data := map[string][]byte{}
	for _, other := range others {
		data[other.Origin] = other.Data
	}
	return slices.DeleteFunc(slices.Clone(files), func(file source.File) bool { return bytes.Equal(file.Data, data[file.Origin]) })
}

func (m masks) with(more masks) masks {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(m, more))))
}

func (m masks) list() string { return "[" + strings.Join(m, ",") + "]" }

// config returns the rules as a kapp Config.
func (m masks) config() bundle.Part {
	if len(m) == 0 {
		return bundle.Part{}
	}
	text := fmt.Appendf(nil, `{"apiVersion": "kapp.k14s.io/v1alpha1", "kind": "Config", "metadata": {"name": %q}, "diffMaskRules": %s}`, rules.Derived, m.list())
	return bundle.Part{Files: []source.File{{Origin: "the masks of made-up values", Data: text}}}
}

func (m masks) fields() (mask.Fields, error) {
	var parsed []ctlconf.DiffMaskRule
	err := json.Unmarshal([]byte(m.list()), &parsed)
	return mask.NewFields(parsed), err
}

// counterpart goes by position if it can, as a name may be made up too.
func counterpart(objects, others []manifest.Object, i int) map[string]any {
	if len(objects) == len(others) {
		return others[i].Content
	}
	for _, other := range others {
		if other.Content.ID() == objects[i].Content.ID() {
			return other.Content
		}
	}
	return nil
}

// differing returns kapp's paths of the scalars in value that other lacks. An object's identity is never among them.
func differing(at []any, value, other any) (paths [][]any) {
	below := func(step any) []any { return append(slices.Clip(at), step) }
	// One rule does for all of a part that the other lacks. The vault has no room for one for each field of a CRD.
	if isMetadata := len(at) == 1 && at[0] == "metadata"; len(at) > 0 && !isMetadata && value != nil && other == nil {
		return [][]any{at}
	}
	switch value := value.(type) {
	case map[string]any:
		fields, _ := other.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			identifies := len(at) == 0 && (key == "apiVersion" || key == "kind") || len(at) == 1 && at[0] == "metadata" && (key == "name" || key == "namespace")
			if !identifies {
				paths = append(paths, differing(below(key), value[key], fields[key])...)
			}
		}
	case []any:
		elements, _ := other.([]any)
		elements = append(slices.Clip(elements), make([]any, max(0, len(value)-len(elements)))...)
		for i, element := range value {
			paths = append(paths, differing(below(map[string]any{"index": i}), element, elements[i])...)
		}
	default:
		if value != other {
			paths = append(paths, at)
		}
	}
	return paths
}
