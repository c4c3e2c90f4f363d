package kbld

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	"sigs.k8s.io/yaml"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/manifest"
	"github.com/carvel-dev/terraform-provider-carvel/pkg/object"
)

const (
	configAPIVersion  = "kbld.k14s.io/v1alpha1"
	lockAPIVersion    = "imgpkg.carvel.dev/v1alpha1"
	idAnnotation      = "kbld.carvel.dev/id"
	originsAnnotation = "kbld.carvel.dev/origins"
)

// The kinds after Config are its older, single-purpose forms.
var configKinds = []string{"Config", "ImageOverrides", "ImageKeys", "Sources", "ImageDestinations"}

// input sorts documents into kbld's configuration and the rest.
type input struct {
	config    config
	documents []*document
	warnings  []string
}

func (in *input) add(value any, place string) error {
	content, ok := value.(map[string]any)
	if value != nil && !ok {
		return fmt.Errorf("%s: expected a map, such as a Kubernetes object", place)
	}
	if items, isList := manifest.Items(content); isList {
		for _, item := range items {
			if err := in.add(item, place); err != nil {
				return err
			}
		}
		return nil
	}

	var err error
	obj := object.Object(content)
	switch {
	case obj.APIVersion() == configAPIVersion && slices.Contains(configKinds, obj.Kind()):
		err = in.addConfig(content, place)
	case obj.APIVersion() == lockAPIVersion && obj.Kind() == "ImagesLock":
		err = in.addLock(content, place)
	case len(content) > 0:
		in.documents = append(in.documents, &document{content: content, place: place})
	}
	if err != nil {
		return fmt.Errorf("%s: invalid %s: %w", place, obj.Kind(), err)
	}
	return nil
}

func (in *input) addConfig(content map[string]any, place string) error {
	var parsed struct {
		config
		// These have no bearing on the result.
		APIVersion, Kind, Metadata, MinimumRequiredVersion any
	}
	if err := in.decode(content, place, &parsed); err != nil {
		return err
	}
	if err := parsed.validate(); err != nil {
		return err
	}
	in.config.merge(parsed.config)
	return nil
}

// addLock makes an override of each image that names the reference it pins.
func (in *input) addLock(content map[string]any, place string) error {
	var lock struct {
		APIVersion, Kind, Metadata any
		Images                     []struct {
			Image       string
			Annotations map[string]string
		}
	}
	if err := in.decode(content, place, &lock); err != nil {
		return err
	}
	for i, locked := range lock.Images {
		digest, err := name.NewDigest(locked.Image)
		if err != nil {
			return fmt.Errorf("images[%d].image must be a reference with a digest", i)
		}
		entry := override{matcher: matcher{Image: locked.Annotations[idAnnotation]}, NewImage: digest.Name(), Preresolved: true}
		if entry.Image == "" {
			in.warnf(place, "images[%d] pins nothing, as it has no %s annotation", i, idAnnotation)
			continue
		}
		if yaml.Unmarshal([]byte(locked.Annotations[originsAnnotation]), &entry.Origins) != nil {
			return fmt.Errorf("images[%d]: the annotation %s must hold a YAML list of origins", i, originsAnnotation)
		}
		in.config.Overrides = append(in.config.Overrides, entry)
	}
	return nil
}

// decode accepts unknown fields, as kbld does, but warns: a misspelt override
// would otherwise deploy the wrong image in silence.
func (in *input) decode(content map[string]any, place string, into any) error {
	text, err := json.Marshal(content)
	if err != nil {
		return err
	}
	strict := json.NewDecoder(bytes.NewReader(text))
	strict.DisallowUnknownFields()
	unknown := strict.Decode(into)
	if unknown == nil {
		return nil
	}
	if err := json.Unmarshal(text, into); err != nil {
		return err
	}
	in.warnf(place, "ignored: %v", unknown)
	return nil
}

func (in *input) warnf(place, format string, args ...any) {
	in.warnings = append(in.warnings, place+": "+fmt.Sprintf(format, args...))
}
