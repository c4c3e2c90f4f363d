package main

import (
	"bytes"
	"embed"
	"fmt"
	"maps"
	"path"
	"slices"
)

//go:embed config
var configs embed.FS

// files maps a path in a working directory to its content.
type files map[string][]byte

// inputs returns what t needs on disk to deploy or render apps.
func inputs(s suite, t tool, apps []app) (files, error) {
	in := files{}
	var err error
	for _, a := range apps {
		switch {
		case a.sources != nil:
			maps.Copy(in, a.sources)
		case t == toolHelm:
			err = in.addChart(a)
		case t == toolKubectl:
			err = in.addEachObject(a, func(o object) ([]byte, error) { return toYAML(o) })
		case t == toolKubernetes:
			err = in.addEachObject(a, object.MarshalJSON)
		default:
			in[manifestPath(a)], err = toYAML(a.objects...)
		}
		if err != nil {
			return nil, err
		}
	}
	var names []string
	switch {
	case s == suiteRender:
		names = []string{"render.tf", "overlay.yml"}
	case s.isCharts():
		names = []string{"chart_" + string(t) + ".tf"}
	case s == suiteFleet, s == suiteKustomize, s == suiteRollback:
		names = []string{string(s) + ".tf"}
	case t != toolKapp:
		names = []string{string(t) + ".tf"}
	}
	if (t == toolCarvel || t == toolFiles) && s != suiteRender && s != suiteFleet {
		names = append(names, "provider.tf")
	}
	for _, name := range names {
		if in[name], err = configs.ReadFile("config/" + name); err != nil {
			return nil, err
		}
	}
	return in, nil
}

func manifestPath(a app) string { return "apps/" + a.name + ".yaml" }

// addChart makes CRDs templates, so that Helm deletes them as the other tools
// do, unless the app needs them first: only crds/ gives that order.
func (in files) addChart(a app) error {
	dir := "charts/" + a.name
	in[dir+"/Chart.yaml"] = fmt.Appendf(nil, "apiVersion: v2\nname: %s\nversion: 1.0.0\n", a.name)

	crdsFirst := a.hasOwnKinds()
	var templates []object
	for _, o := range a.objects {
		if !crdsFirst || o.GetKind() != kindCRD {
			templates = append(templates, o)
			continue
		}
		text, err := toYAML(o)
		if err != nil {
			return err
		}
		in[dir+"/crds/"+o.GetName()+".yaml"] = text
	}
	text, err := toYAML(templates...)
	in[dir+"/templates/all.yaml"] = bytes.ReplaceAll(text, []byte("{{"), []byte(`{{"{{"}}`))
	return err
}

// addEachObject sorts objects into the tiers that a configuration orders with depends_on.
func (in files) addEachObject(a app, encode func(object) ([]byte, error)) error {
	for i, o := range a.objects {
		tier := "plain"
		switch kind := o.GetKind(); {
		case kind == kindCRD || kind == "Namespace":
			tier = "definitions"
		case slices.Contains([]string{"Deployment", "DaemonSet", "StatefulSet"}, kind):
			tier = "workloads"
		}
		text, err := encode(o)
		if err != nil {
			return err
		}
		in[path.Join(tier, fmt.Sprintf("%s-%d-%s", a.name, i, o.GetKind()))] = text
	}
	return nil
}
