package kustomize

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// Refuse returns an error if one of the files is a kustomization, whose bases and patches are no manifests by themselves.
func Refuse(files []source.File) error {
	for _, file := range files {
		if isKustomization(file) {
			return fmt.Errorf("%s is a kustomization, which is not built here: replace it with the block kustomize { path = %q }",
				file.Origin, file.Folder())
		}
	}
	return nil
}

// isKustomization goes by content too, as a file of that name often holds Flux's kind of the same name.
func isKustomization(file source.File) bool {
	if !slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(file.Name)) {
		return false
	}
	var head map[string]any
	if yaml.Unmarshal(file.Data, &head) != nil || len(head) == 0 {
		return false
	}
	version, _ := head["apiVersion"].(string)
	return version == "" || strings.HasPrefix(version, "kustomize.config.k8s.io/")
}
