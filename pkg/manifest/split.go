package manifest

import (
	"bytes"
	"strconv"

	"github.com/carvel-dev/terraform-provider-carvel/pkg/source"
)

// document is the text between two "---" lines of a file. It may hold several
// objects: a List, or concatenated JSON.
type document struct {
	Origin string
	// Line is the line of the file, from 1, on which Data starts.
	Line int
	// Data shares the file's memory.
	Data []byte
}

// place names a line of Data, counted from 1, as "file:line".
func (d document) place(line int) string {
	return d.Origin + ":" + strconv.Itoa(d.Line+line-1)
}

// lineAt returns the line of Data, counted from 1, that holds a byte.
func (d document) lineAt(offset int) int {
	return 1 + bytes.Count(d.Data[:min(offset, len(d.Data))], []byte("\n"))
}

// split cuts files into documents without parsing them. It leaves out
// documents with no content, and the comments that lead a document.
func split(files []source.File) []document {
	var documents []document
	for _, file := range files {
		documents = appendDocuments(documents, file)
	}
	return documents
}

func appendDocuments(documents []document, file source.File) []document {
	data := file.Data
	var start, startLine int // startLine is 0 between documents
	finish := func(end int) {
		if startLine != 0 {
			documents = append(documents, document{Origin: file.Origin, Line: startLine, Data: data[start:end:end]})
			startLine = 0
		}
	}

	offset, number := 0, 0
	for line := range bytes.Lines(data) {
		number++
		content := line
		if rest, ok := cutSeparator(line); ok {
			finish(offset)
			content = rest
		}
		if startLine == 0 && hasContent(content) {
			start, startLine = offset, number
		}
		offset += len(line)
	}
	finish(offset)
	return documents
}

// cutSeparator returns what follows "---" on a line that starts a document.
// YAML forbids such a line inside any scalar, so no parsing is needed.
func cutSeparator(line []byte) (rest []byte, ok bool) {
	rest, ok = bytes.CutPrefix(line, []byte("---"))
	return rest, ok && (len(rest) == 0 || bytes.ContainsAny(rest[:1], " \t\r\n#"))
}

func hasContent(line []byte) bool {
	if bytes.HasPrefix(line, []byte("%YAML ")) {
		return false
	}
	line = bytes.TrimSpace(line)
	// YAML also ends a comment at a lone carriage return.
	if len(line) > 0 && line[0] == '#' {
		_, rest, found := bytes.Cut(line, []byte("\r"))
		return found && len(rest) > 0
	}
	return len(line) > 0 && string(line) != "..."
}
