package provider

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/helm"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kustomize"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/render"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// inputs are the manifests as read at one moment.
type inputs struct {
	files   []source.File
	sources *render.Inputs
	// planned is how a plan rendered the sources, or nil.
	planned *rendering
	// contents are those of the files and the sources. Terraform compares all else that a plan depends on.
	contents [][]byte
}

func (c *kappConfig) readInputs(ctx context.Context) (inputs, error) {
	files, err := source.Load(ctx, c.files, source.Options{Manifests: true})
	if err == nil {
		err = cmp.Or(kustomize.Refuse(files), helm.Refuse(files))
	}
	if err != nil {
		return inputs{}, fmt.Errorf("files: %w", err)
	}
	in := inputs{files: files}
	for _, file := range files {
		in.contents = append(in.contents, file.Data)
	}
	if in.sources, err = c.sources.Read(ctx); err != nil {
		return inputs{}, err
	}
	in.contents = append(in.contents, in.sources.Contents...)
	return in, nil
}

// manifests returns the plain manifests, in their order.
func (c *kappConfig) manifests(in inputs) ([]source.File, error) {
	if c.text == "" {
		return in.files, nil
	}
	name := "config_yaml"
	if c.spec.WriteOnly {
		name = "config_yaml_wo"
	}
	inline, err := source.Inline(name, c.text)
	return slices.Insert(slices.Clip(in.files), 0, inline), err
}

// load reads an app that has nothing to render.
func (c *kappConfig) load(ctx context.Context, in inputs) (*bundle.Bundle, error) {
	files, err := c.manifests(in)
	if err != nil {
		return nil, err
	}
	return c.parse(ctx, bundle.Spec{Files: files})
}

func (c *kappConfig) parse(ctx context.Context, spec bundle.Spec) (*bundle.Bundle, error) {
	spec.Namespace, spec.Options, spec.Ignore = c.app.Namespace, c.deploy, c.ignore
	b, err := bundle.Load(ctx, spec)
	if err != nil {
		return nil, err
	}
	for _, wait := range c.spec.WaitFor {
		if err := wait.Check(b); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// handover is a parsed bundle and what it was parsed from.
type handover struct {
	config *kappConfig
	in     inputs
	bundle *bundle.Bundle
}

func (r *kappRun) keep(c *kappConfig, in inputs, b *bundle.Bundle) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.plans[c.key()] = &handover{config: c, in: in, bundle: b}
}

// take returns the inputs that the plan just before this apply was made from, so that the apply deploys
// exactly those. Without such a plan it reads them, and leaves to the apply what has to be rendered.
func (r *kappRun) take(ctx context.Context, c *kappConfig) (inputs, *bundle.Bundle, error) {
	r.mu.Lock()
	planned := r.plans[c.key()]
	delete(r.plans, c.key())
	r.mu.Unlock()
	if planned != nil && planned.config.text == c.text && slices.Equal(planned.config.files, c.files) && reflect.DeepEqual(planned.config.sources, c.sources) {
		return planned.in, planned.bundle, nil
	}
	in, err := c.readInputs(ctx)
	if err != nil || !c.sources.Empty() {
		return in, nil, err
	}
	b, err := c.load(ctx, in)
	return in, b, err
}
