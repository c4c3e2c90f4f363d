package manifest

import (
	"fmt"
	"regexp"
)

// Copying from a page or a merge leaves marks that are hard to see, or that a parser's message does not name.
var likelyCauses = []struct {
	mark *regexp.Regexp
	says string
}{
	{regexp.MustCompile("(?m)^```"), "is a Markdown code fence"},
	{regexp.MustCompile(`(?m)^<{7} `), "begins a merge conflict"},
	{regexp.MustCompile(`(?m)^[ -]*(?:[\w./-]+:)?\x{a0}`), "has a no-break space where YAML needs a plain one"},
	{regexp.MustCompile(`(?m)^\t[ \t]*[^\s"{}\[\]]`), "is indented with a tab, which YAML does not allow"},
}

// withLikelyCause adds to a document's error the first such mark that the document has.
func (r *reader) withLikelyCause(err error) error {
	for _, cause := range likelyCauses {
		if at := cause.mark.FindIndex(r.document.Data); at != nil {
			return fmt.Errorf("%w (%s %s)", err, r.document.place(r.document.lineAt(at[0])), cause.says)
		}
	}
	return err
}
