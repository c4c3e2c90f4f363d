// Package kbld pins the images in YAML documents to digests. It follows the
// kbld program's rules and prints what that prints, but never builds or pushes.
package kbld

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/manifest"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

const parallelImages = 16

// Request is the input of Resolve.
type Request struct {
	// Files hold the documents, with kbld's Config and ImagesLock among them.
	Files []source.File
}

// Result is the outcome of Resolve.
type Result struct {
	// YAML holds the documents, less kbld's own, with their images pinned.
	YAML string
	// Images maps each reference, as written, to what replaced it.
	Images   map[string]string
	Warnings []string
}

// Resolve pins every image that the documents refer to.
func Resolve(ctx context.Context, req Request) (Result, error) {
	values, warnings, err := manifest.ParseValues(ctx, req.Files)
	if err != nil {
		return Result{}, err
	}
	in := input{warnings: warnings}
	for _, value := range values {
		if err := in.add(value.Content, value.Place); err != nil {
			return Result{}, err
		}
	}

	rules := in.config.rules()
	for _, d := range in.documents {
		d.found.search(ctx, d.content, nil, nil, rules)
		for _, path := range d.found.unreadable {
			in.warnf(d.place, "%s was not searched for images, as it is not in the format that its search rule expects", path)
		}
	}
	images, err := resolveAll(ctx, in.config, in.documents)
	if err != nil {
		return Result{}, err
	}

	texts := make([]string, len(in.documents))
	errs := parallel.All(ctx, parallel.Cores(), len(texts), func(i int) (err error) {
		texts[i], err = in.documents[i].render(images)
		return err
	})
	if err := cmp.Or(ctx.Err(), errors.Join(errs...)); err != nil {
		return Result{}, err
	}
	result := Result{YAML: strings.Join(texts, ""), Images: map[string]string{}, Warnings: append(in.warnings, in.config.unusedBuilds()...)}
	for ref, image := range images {
		result.Images[ref] = image.URL
	}
	return result, nil
}

// resolveAll reports every image that fails, at the first place that uses it.
func resolveAll(ctx context.Context, config config, documents []*document) (map[string]image, error) {
	places := map[string]string{}
	for _, d := range documents {
		for _, use := range d.found.uses {
			if _, seen := places[use.ref]; !seen {
				places[use.ref] = d.place + ": " + use.path.String()
			}
		}
	}
	registries, err := newRegistries()
	if err != nil {
		return nil, err
	}

	refs := slices.Sorted(maps.Keys(places))
	resolved := make([]image, len(refs))
	errs := parallel.All(ctx, parallelImages, len(refs), func(i int) (err error) {
		if resolved[i], err = pin(ctx, config, registries, refs[i]); err != nil {
			return fmt.Errorf("%s: %w", places[refs[i]], err)
		}
		return nil
	})
	if err := cmp.Or(ctx.Err(), errors.Join(errs...)); err != nil {
		return nil, err
	}
	images := make(map[string]image, len(refs))
	for i, ref := range refs {
		images[ref] = resolved[i]
	}
	return images, nil
}
