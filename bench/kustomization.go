package main

import (
	"fmt"
	"strings"
)

// kustomization makes an app of overlays over one base of five objects. Its change scales one Deployment.
func kustomization(overlays int) func() ([]app, error) {
	return func() ([]app, error) {
		base, err := configs.ReadFile("config/part.yaml")
		if err != nil {
			return nil, err
		}
		objects, err := parseObjects(base)
		if err != nil {
			return nil, err
		}
		a := app{name: appName(0), sources: files{
			"kustomization/base/part.yaml":          base,
			"kustomization/base/kustomization.yaml": []byte("resources: [part.yaml]\n"),
		}}
		var parts []string
		for i := range overlays {
			part := fmt.Sprint("part-", i)
			parts = append(parts, part)
			a.sources[overlayPath(part)] = overlay(part, 1)
			for _, o := range objects {
				o = o.DeepCopy()
				o.SetName(part + "-" + o.GetName())
				o.SetNamespace(a.name)
				a.objects = append(a.objects, o)
			}
		}
		a.sources["kustomization/kustomization.yaml"] = fmt.Appendf(nil, "namespace: %s\nresources: [%s]\n", a.name, strings.Join(parts, ", "))
		a.edits = files{overlayPath(parts[0]): overlay(parts[0], 2)}
		return []app{a}, nil
	}
}

func overlayPath(part string) string { return "kustomization/" + part + "/kustomization.yaml" }

func overlay(part string, replicas int) []byte {
	return fmt.Appendf(nil, `resources: [../base]
namePrefix: %[1]s-
labels: [{pairs: {part: %[1]s}, includeSelectors: true}]
replicas: [{name: web, count: %[2]d}]
`, part, replicas)
}
