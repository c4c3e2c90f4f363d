package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/carvel-dev/terraform-provider-carvel/test/checkout"
)

const kindCRD = "CustomResourceDefinition"

type object = *unstructured.Unstructured

// app is one kapp app or Helm release. Its record goes in a namespace of the
// same name, which exists before the clock starts.
type app struct {
	name    string
	objects []object
	// sources, if any, are what the objects are rendered from. Tools are given these in place of manifests.
	sources files
	// edits, if any, are the files that the change step writes, in place of its usual change.
	edits files
}

func appName(i int) string { return fmt.Sprintf("bench-%d", i) }

// published makes copies of a set in the corpus. A set that names no namespace
// is put in each app's own, as kubernetes_manifest has no default.
func published(set string, copies int) func() ([]app, error) {
	return func() ([]app, error) {
		objects, err := readCorpus(set)
		if err != nil {
			return nil, err
		}
		placed := slices.ContainsFunc(objects, func(o object) bool { return o.GetNamespace() != "" })
		apps := make([]app, copies)
		for i := range apps {
			apps[i].name = appName(i)
			for _, o := range objects {
				o = o.DeepCopy()
				if !placed && o.GetKind() != kindCRD {
					o.SetNamespace(apps[i].name)
				}
				apps[i].objects = append(apps[i].objects, o)
			}
		}
		return apps, nil
	}
}

func readCorpus(set string) ([]object, error) {
	dir, err := checkout.Corpus(set)
	if err != nil {
		return nil, err
	}
	var objects []object
	err = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".yaml" {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		read, err := parseObjects(text)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		objects = append(objects, read...)
		return nil
	})
	// Simulated pods cannot serve an aggregated API.
	return slices.DeleteFunc(objects, func(o object) bool { return o.GetKind() == "APIService" }), err
}

func parseObjects(text []byte) ([]object, error) {
	var objects []object
	add := func(item runtime.Object) error {
		o := item.(object)
		delete(o.Object, "status") // kubernetes_manifest refuses it.
		// Only some tools honour this, and would have less to destroy.
		unstructured.RemoveNestedField(o.Object, "metadata", "annotations", "helm.sh/resource-policy")
		objects = append(objects, o)
		return nil
	}
	decoder := utilyaml.NewYAMLToJSONDecoder(bytes.NewReader(text))
	for {
		document := &unstructured.Unstructured{}
		err := decoder.Decode(&document.Object)
		switch {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil, document.Object == nil:
		case document.IsList():
			err = document.EachListItem(add)
		default:
			err = add(document)
		}
		if err != nil {
			return nil, err
		}
	}
}

func configMaps(count int) func() ([]app, error) {
	return func() ([]app, error) {
		a := app{name: appName(0)}
		for i := range count {
			a.objects = append(a.objects, &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "v1",
				"kind":       "ConfigMap",
				"metadata":   map[string]any{"name": fmt.Sprintf("settings-%d", i), "namespace": a.name},
				"data":       map[string]any{"index": fmt.Sprint(i), "text": strings.Repeat("setting ", 12)},
			}})
		}
		return []app{a}, nil
	}
}

// withOneChange returns apps with one object changed: the first Deployment is
// scaled up or, if there is none, the first object gets a label. A rollout would
// do as well, but kubernetes_manifest fails on the new revision annotation.
func withOneChange(apps []app) ([]app, error) {
	apps = slices.Clone(apps)
	objects := slices.Clone(apps[0].objects)
	apps[0].objects = objects

	if i := slices.IndexFunc(objects, func(o object) bool { return o.GetKind() == "Deployment" }); i >= 0 {
		const moreThanAnySetHas = int64(4)
		objects[i] = objects[i].DeepCopy()
		return apps, unstructured.SetNestedField(objects[i].Object, moreThanAnySetHas, "spec", "replicas")
	}
	objects[0] = objects[0].DeepCopy()
	return apps, unstructured.SetNestedField(objects[0].Object, "once", "metadata", "labels", "changed")
}

// hasOwnKinds reports whether the app holds a CRD together with objects of its kind.
func (a app) hasOwnKinds() bool {
	defined := map[string]bool{}
	for _, o := range a.objects {
		if o.GetKind() == kindCRD {
			_, group, _ := strings.Cut(o.GetName(), ".")
			defined[group] = true
		}
	}
	return slices.ContainsFunc(a.objects, func(o object) bool { return defined[o.GroupVersionKind().Group] })
}

func toYAML(objects ...object) ([]byte, error) {
	var text []byte
	for _, o := range objects {
		document, err := yaml.Marshal(o.Object)
		if err != nil {
			return nil, err
		}
		text = append(append(text, "---\n"...), document...)
	}
	return text, nil
}
