// Package render turns an app's charts, kustomizations and ytt templates into manifests.
//
// A chart reads the cluster and makes things up, but Terraform needs the same plan twice. So a refresh records the
// cluster's answers in a Memory, a plan renders from those, and only an apply asks the cluster and makes values.
package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/helm"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kustomize"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/parallel"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/ytt"
)

const parallelReads = 8

// Sources are the parts of an app that have to be rendered.
type Sources struct {
	Releases       []Release
	Kustomizations []string
	// Ytt runs last, over all the rest.
	Ytt *ytt.Request
	// UnknownYttValues are keys of Ytt.Values that are not known until apply.
	UnknownYttValues []string
}

// Release is a chart and its settings.
type Release struct {
	Chart source.Chart
	helm.Release
	// DefaultName says that the name is only for a release that has none yet.
	DefaultName bool
	// UnknownSet and UnknownSetString are paths whose values are not known until apply.
	UnknownSet, UnknownSetString []string
}

// Empty reports whether there is nothing to render.
func (s Sources) Empty() bool {
	return len(s.Releases) == 0 && len(s.Kustomizations) == 0 && s.Ytt == nil
}

// Inputs are the sources as read at one moment.
type Inputs struct {
	Sources
	// Contents is all that was read, or digests of it.
	Contents [][]byte

	charts     []*helm.Chart
	kustomized []source.File
	// yttTexts holds the templates and values files of Ytt.
	yttTexts [][]byte
	// keepRevisions is set in one of the variants.
	keepRevisions bool
}

// Read fetches and reads every source. The error for a file of ytt's that does not exist wraps fs.ErrNotExist.
func (s Sources) Read(ctx context.Context) (*Inputs, error) {
	in := &Inputs{Sources: s, charts: make([]*helm.Chart, len(s.Releases)), kustomized: make([]source.File, len(s.Kustomizations))}
	var tasks []func() error
	for i, release := range s.Releases {
		tasks = append(tasks, func() (err error) {
			in.charts[i], err = helm.Load(ctx, release.Chart)
			return inBlock("helm", i, certain(err))
		})
	}
	for i, dir := range s.Kustomizations {
		tasks = append(tasks, func() (err error) {
			in.kustomized[i], err = kustomize.Build(ctx, dir)
			return inBlock("kustomize", i, certain(err))
		})
	}
	if s.Ytt != nil {
		in.Ytt = new(*s.Ytt)
		tasks = append(tasks, func() (err error) {
			in.yttTexts, err = in.Ytt.ReadFiles(ctx)
			return inBlock("ytt", 0, err)
		})
	}
	if err := cmp.Or(parallel.All(ctx, parallelReads, len(tasks), func(i int) error { return tasks[i]() })...); err != nil {
		return nil, err
	}

	for _, chart := range in.charts {
		in.Contents = append(in.Contents, chart.Digest)
	}
	for _, file := range in.kustomized {
		in.Contents = append(in.Contents, file.Data)
	}
	in.Contents = append(in.Contents, in.yttTexts...)
	return in, nil
}

// certain keeps a missing chart or kustomization from passing for a file that the same apply is about to write.
func certain(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New(err.Error())
	}
	return err
}

func inBlock(kind string, index int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s[%d]: %w", kind, index, err)
}
