package render

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/helm"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/bundle"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/kapp/mask"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/scrub"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// Mode says how much of the cluster a render may use.
type Mode int

// The modes.
const (
	// Plan takes the cluster's answers from the memory, and has stand-ins for values that are not made yet.
	Plan Mode = iota
	// Trial is Plan with live answers, to learn what an apply would do now.
	Trial
	// Apply has live answers, and makes values.
	Apply
)

// Request is one render of an app.
type Request struct {
	Mode Mode
	// Files are the app's plain manifests.
	Files  []source.File
	Memory Memory
	// Cluster is nil in the plan of a new app. In other plans, only what does not change between a plan
	// and its apply is read from it: the values that were made up.
	Cluster helm.Cluster
	// Vault is where the app's vault belongs, and Label is the app's, if it has one yet.
	Vault object.Ref
	Label object.Label
	// Conceal asks for a kapp Config that masks each field that a made-up value or a looked-up Secret reaches.
	Conceal bool
	// Earlier, if set, is a render of the same inputs. It spares running ytt again over the same text,
	// and says what the charts are likely to look up.
	Earlier *Result
}

// Result is the app's manifests.
type Result struct {
	Parts    []bundle.Part
	Warnings []string
	// Sensitive holds the values that went into the manifests.
	Sensitive []string
	// MadeUp holds all that the app's charts have ever made up, which objects in the cluster may still have.
	MadeUp []string
	// Masked holds the fields that a made-up value or a looked-up Secret has ever reached.
	Masked mask.Fields
	// Forecast says that the cluster was asked something that the memory could not answer.
	Forecast bool

	// The rest is set by an apply.
	Memory Memory
	// Vault is a Secret to store before any object, or nil if the stored one will do.
	Vault object.Object

	// sources are the parts before ytt, and overlaid those after it.
	sources, overlaid []bundle.Part
	// asked holds the charts' lookups.
	asked []helm.Query
}

// DependsOnCluster reports whether a render that failed may succeed once the cluster has other objects or APIs.
func DependsOnCluster(err error) bool {
	fault, isFault := errors.AsType[*helm.Error](err)
	return isFault && fault.DependsOnCluster
}

// Render returns the manifests of all sources.
func (in *Inputs) Render(ctx context.Context, req Request) (*Result, error) {
	in, before, err := in.identify(req.Memory.Releases)
	if err != nil {
		return nil, err
	}
	charts, err := in.renderCharts(ctx, req, before)
	if err != nil {
		return nil, err
	}
	result := &Result{}
	for _, kept := range charts.vault.Releases {
		result.MadeUp = slices.Concat(result.MadeUp, kept.Values.Texts(), kept.Substitutes.Texts())
	}
	outputs := make([]*helm.Output, len(charts.releases))
	for i, r := range charts.releases {
		outputs[i] = r.output
		result.Forecast = result.Forecast || r.questions.guessed
		result.asked = slices.AppendSeq(result.asked, maps.Keys(r.questions.asked))
		result.Sensitive = slices.Concat(result.Sensitive, r.output.Sensitive, r.substitutes.Texts())
	}
	if in.Ytt != nil {
		result.Sensitive = append(result.Sensitive, in.Ytt.Texts()...)
	}
	result.sources = in.combine(req.Files, outputs)
	if earlier := req.Earlier; earlier != nil && reflect.DeepEqual(earlier.sources, result.sources) {
		result.overlaid, result.Warnings = earlier.overlaid, earlier.Warnings
	} else if result.overlaid, result.Warnings, err = in.overlay(ctx, result.sources); err != nil {
		return nil, inBlock("ytt", 0, result.Hide(err))
	}
	result.Parts = slices.Clip(result.overlaid)
	var current masks
	// A later diff shows what this apply deploys, even if none is asked for now.
	if (req.Conceal || req.Mode == Apply) && charts.hasSecrets() {
		if current, err = findMasks(ctx, result.Parts, in.contrast(ctx, req.Files, charts)); err != nil {
			return nil, result.Hide(err)
		}
		if req.Conceal {
			result.Parts = append(result.Parts, current.config())
		}
	}
	if req.Mode == Apply {
		result.Memory, result.Vault = charts.remember(current)
	}
	result.Masked, err = charts.vault.Masks.fields()
	return result, err
}

// combine puts the sources in their order.
func (in *Inputs) combine(plain []source.File, outputs []*helm.Output) []bundle.Part {
	parts := []bundle.Part{{Files: plain}}
	for i, out := range outputs {
		origin := bundle.Origin{Kind: bundle.FromChart, Release: in.Releases[i].Name, Namespace: in.Releases[i].Namespace}
		crds := origin
		crds.Kind = bundle.FromChartCRDs
		parts = append(parts, bundle.Part{Origin: crds, Files: out.CRDs}, bundle.Part{Origin: origin, Files: out.Manifests})
	}
	return append(parts, bundle.Part{Origin: bundle.Origin{Kind: bundle.FromKustomization}, Files: in.kustomized})
}

// Hide returns an error about the manifests without the values that went into them.
func (r *Result) Hide(err error) error {
	secrets := scrub.NewSet(scrub.Shortest{Value: 4, Line: 8, InWord: 8})
	for _, value := range r.Sensitive {
		secrets.AddWhole(value)
	}
	var names []string
	for _, part := range slices.Concat(r.sources, r.Parts) {
		for _, file := range part.Files {
			names = append(names, file.Origin)
		}
	}
	return errors.New(secrets.Hide(err.Error(), names...))
}
