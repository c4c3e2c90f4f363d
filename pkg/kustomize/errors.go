package kustomize

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/scrub"
)

var (
	// assignment is a line of a generator's env file.
	assignment = regexp.MustCompile(`(?m)^[\w.-]+=(.*)$`)
	// login is that in the URL of a remote base. The library also prints the URL as a path, with one slash.
	login = regexp.MustCompile(`(https?:[/\\]+)[^/\s]+@`)
)

// explain hides the data in the library's message, which can quote whole objects, patches and generators.
func (d *disk) explain(err error) error {
	message := login.ReplaceAllString(err.Error(), "$1")
	if strings.Contains(message, "--enable-helm") {
		return errors.New("helmCharts needs the helm program, which is not run: give each chart in a helm block")
	}
	secrets := scrub.NewSet(scrub.Shortest{Value: 3, Line: 3, InWord: 8})
	for _, data := range d.read {
		learn(secrets, data)
		for _, match := range assignment.FindAllSubmatch(data, -1) {
			secrets.AddWhole(string(match[1]))
		}
	}
	return errors.New(secrets.Hide(message))
}

// learn takes all of a text that is not YAML for secret, as nothing tells its parts apart.
func learn(secrets *scrub.Set, text []byte) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			secrets.AddWhole(string(text))
			return
		}
		learnNode(secrets, &document, "")
	}
}

// learnNode is given the outermost key above the node that marks it as data.
func learnNode(secrets *scrub.Set, node *yaml.Node, under string) {
	switch {
	case node.Kind != yaml.ScalarNode || under == "":
	case under == "patch" || under == "patchesStrategicMerge":
		learn(secrets, []byte(node.Value))
	case under == "literals":
		secrets.AddWhole(node.Value[strings.Index(node.Value, "=")+1:])
	default:
		secrets.AddWhole(node.Value)
	}
	for i, child := range node.Content {
		switch {
		case node.Kind != yaml.MappingNode:
			learnNode(secrets, child, under)
		case i%2 == 1:
			learnNode(secrets, child, cmp.Or(under, dataKey(node.Content[i-1].Value)))
		}
	}
}

func dataKey(key string) string {
	if slices.Contains([]string{"data", "stringData", "value", "literals", "patch", "patchesStrategicMerge"}, key) {
		return key
	}
	return ""
}
