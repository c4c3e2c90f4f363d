package helm

import (
	"io"
	"log"
	"regexp"
	"sync"
)

// mergeWarning matches what Helm logs when a value is a map in one place and not in another. It quotes the value.
var mergeWarning = regexp.MustCompile(`(?s)(warning: (?:cannot overwrite table with non table for|destination for) [^(]*)\(.*\)`)

// hideValuesInLog filters the standard logger, which Helm writes to and Terraform keeps.
var hideValuesInLog = sync.OnceFunc(func() { log.SetOutput(logFilter{log.Writer()}) })

type logFilter struct{ io.Writer }

func (f logFilter) Write(line []byte) (int, error) {
	_, err := f.Writer.Write(mergeWarning.ReplaceAll(line, []byte("$1")))
	return len(line), err
}
