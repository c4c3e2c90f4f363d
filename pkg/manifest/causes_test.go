package manifest

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

func TestAnErrorNamesWhatCopyingLeftInTheFile(t *testing.T) {
	const head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n"
	parse := func(text string) error {
		_, _, err := Parse(t.Context(), []source.File{{Name: "a.yml", Origin: "a.yml", Data: []byte(text)}})
		return err
	}
	for text, cause := range map[string]string{
		"```yaml\n" + head + "  name: a\n```\n":                           "a.yml:1 is a Markdown code fence",
		head + "<<<<<<< HEAD\n  name: a\n=======\n  name: b\n>>>>>>> b\n": "a.yml:4 begins a merge conflict",
		head + "\u00a0\u00a0name: a\n":                                    "a.yml:4 has a no-break space",
		head + "  name:\u00a0a\n":                                         "a.yml:4 has a no-break space",
		head + "  name: a\n---\n" + head + "\tname: b\n":                  "a.yml:9 is indented with a tab",
	} {
		assert.ErrorContains(t, parse(text), cause)
	}
	assert.NoError(t, parse(head+"  name: a\ndata:\n  Makefile: |\n    all:\n    \techo\n"))
	assert.NotContains(t, parse(head+"  name: [\ndata:\n  Makefile: |\n    all:\n    \techo\n").Error(), "tab", "a tab in a text is not to blame")
}
