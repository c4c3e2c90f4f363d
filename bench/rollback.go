package main

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/carvel-dev/terraform-provider-carvel/test/cluster"
)

// failingUpdate makes an app of ConfigMaps and a web server. Its change labels every object, and gives
// the Deployment an image that can never start.
func failingUpdate(count int) func() ([]app, error) {
	return func() ([]app, error) {
		apps, err := configMaps(count)()
		if err != nil {
			return nil, err
		}
		text, err := configs.ReadFile("config/part.yaml")
		if err != nil {
			return nil, err
		}
		server, err := parseObjects(text)
		if err != nil {
			return nil, err
		}
		a := &apps[0]
		a.objects = append(a.objects, server...)
		var changed []object
		for _, o := range a.objects {
			o.SetNamespace(a.name)
			o = o.DeepCopy()
			o.SetLabels(map[string]string{"changed": "once"})
			if o.GetKind() == "Deployment" {
				containers := []any{map[string]any{"name": "web", "image": cluster.ImageInvalid}}
				if err := unstructured.SetNestedSlice(o.Object, containers, "spec", "template", "spec", "containers"); err != nil {
					return nil, err
				}
			}
			changed = append(changed, o)
		}
		text, err = toYAML(changed...)
		a.edits = files{manifestPath(*a): text}
		return apps, err
	}
}

// expectRollback takes the outcome of an apply, and accepts only a failure that was wholly undone.
func expectRollback(err error) error {
	if err == nil {
		return errors.New("the update did not fail")
	}
	if failure, ok := errors.AsType[*programError](err); ok && strings.Contains(failure.said, "rolled back, and the old release is ready") {
		return nil
	}
	return err
}
