package bundle

import (
	"context"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/manifest"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// OriginKind is a kind of source. Its values are stored.
type OriginKind string

// The kinds of source.
const (
	FromManifests     OriginKind = ""
	FromChart         OriginKind = "chart"
	FromChartCRDs     OriginKind = "crds"
	FromKustomization OriginKind = "kustomization"
)

// Origin says where an item came from. The zero value stands for plain manifests.
type Origin struct {
	Kind OriginKind
	// Release and Namespace name a chart's release. Objects that give no namespace go to the release's.
	Release, Namespace string
}

// KeepsSelectors reports whether the objects were written for a tool that adds no label to selectors.
func (o Origin) KeepsSelectors() bool { return o.Kind != FromManifests }

// Part is the manifests of one origin.
type Part struct {
	Origin Origin
	Files  []source.File
}

// parse returns the objects of all parts, and the origin of each.
func parse(ctx context.Context, parts []Part) (objects []manifest.Object, origins []Origin, warnings []string, err error) {
	for _, part := range parts {
		parsed, noted, err := manifest.Parse(ctx, part.Files)
		if err != nil {
			return nil, nil, nil, err
		}
		objects, warnings = append(objects, parsed...), append(warnings, noted...)
		for range parsed {
			origins = append(origins, part.Origin)
		}
	}
	return objects, origins, warnings, nil
}
