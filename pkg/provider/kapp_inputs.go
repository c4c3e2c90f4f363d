package provider

import (
	"context"
	"fmt"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// inputs are the manifests as read at one moment.
type inputs struct {
	files []source.File
	// contents are those of the files alone. Terraform compares all else that a plan depends on.
	contents [][]byte
}

func (c *kappConfig) readInputs(ctx context.Context) (inputs, error) {
	files, err := source.Load(ctx, c.files, source.Options{Manifests: true})
	if err != nil {
		return inputs{}, fmt.Errorf("files: %w", err)
	}
	in := inputs{files: files}
	for _, file := range files {
		in.contents = append(in.contents, file.Data)
	}
	return in, nil
}

func (c *kappConfig) load(ctx context.Context, in inputs) (*bundle.Bundle, error) {
	files := in.files
	if c.text != "" {
		name := "config_yaml"
		if c.spec.WriteOnly {
			name = "config_yaml_wo"
		}
		inline, err := source.Inline(name, c.text)
		if err != nil {
			return nil, err
		}
		files = slices.Insert(slices.Clip(files), 0, inline)
	}
	b, err := bundle.Load(ctx, bundle.Spec{Namespace: c.app.Namespace, Files: files, Options: c.deploy, Ignore: c.ignore})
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
// exactly those. Without such a plan it reads them.
func (r *kappRun) take(ctx context.Context, c *kappConfig) (inputs, *bundle.Bundle, error) {
	r.mu.Lock()
	planned := r.plans[c.key()]
	delete(r.plans, c.key())
	r.mu.Unlock()
	if planned != nil && planned.config.text == c.text && slices.Equal(planned.config.files, c.files) {
		return planned.in, planned.bundle, nil
	}
	in, err := c.readInputs(ctx)
	if err != nil {
		return in, nil, err
	}
	b, err := c.load(ctx, in)
	return in, b, err
}
