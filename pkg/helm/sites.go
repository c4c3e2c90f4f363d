package helm

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
)

// sites follows the markers through a render, to name each call that makes up a value. A name holds no line
// number and no count of other calls, so it survives edits elsewhere in the chart and in its values.
type sites struct {
	// files has more than one while a template includes another file, as one does for a checksum.
	files []*visit
}

// visit is one run of a template file. Every visit names its calls alike, so a checksum is of the real content.
type visit struct {
	file   string
	frames []frame
	calls  map[string]int
}

// frame is the action that a file or a define is at.
type frame struct{ define, label string }

// Site names a call.
type Site struct {
	// File is the template's path without the name of the top chart.
	File string `json:"file"`
	// Call is the labels of the actions that led to the call, the function, and a count among calls of the same name.
	Call string `json:"call"`
}

func (s Site) function() string {
	call := s.Call[:max(0, strings.LastIndex(s.Call, " "))]
	return call[strings.LastIndex(call, " ")+1:]
}

func (s Site) isRandomText() bool {
	return slices.Contains([]string{"randAlphaNum", "randAlpha", "randAscii", "randNumeric", "randBytes", "uuidv4", "shuffle"}, s.function())
}

func (s *sites) functions(ctx context.Context) map[string]any {
	return map[string]any{
		enterMarker: func(name string, data any) string {
			s.files = append(s.files, &visit{file: path.Join(subchartOf(data), name), calls: map[string]int{}})
			return ""
		},
		leaveMarker: func() string {
			s.files = s.files[:len(s.files)-1]
			return ""
		},
		// The engine does not look at its context, so a cancelled render ends here.
		actionMarker: func(define, label string, ranges ...any) (string, error) {
			for pair := range slices.Chunk(ranges, 2) {
				label += identity(pair[0], pair[1])
			}
			s.current().move(frame{define, label})
			return "", ctx.Err()
		},
	}
}

func (s *sites) current() *visit {
	if len(s.files) == 0 {
		s.files = []*visit{{calls: map[string]int{}}}
	}
	return s.files[len(s.files)-1]
}

// rootFile returns the file that the engine is running, or was when it failed.
func (s *sites) rootFile() string {
	if len(s.files) == 0 {
		return ""
	}
	return s.files[0].file
}

// move ends the frames of the defines that have returned.
func (v *visit) move(to frame) {
	if i := slices.IndexFunc(v.frames, func(f frame) bool { return f.define == to.define }); i >= 0 {
		v.frames = v.frames[:i]
	}
	v.frames = append(v.frames, to)
}

// next names a call, and reports whether it is for the name of a Job.
func (s *sites) next(function string) (_ Site, namesJob bool) {
	v := s.current()
	var call string
	for _, f := range v.frames {
		call, namesJob = call+f.label+" ", namesJob || strings.HasPrefix(f.label, jobName)
	}
	call += function
	v.calls[call]++
	return Site{File: v.file, Call: call + " " + strconv.Itoa(v.calls[call])}, namesJob
}

// identity tells an element of a range from the others by its key or its name, so that it keeps its
// password when another is added before it.
func identity(key, element any) string {
	fields, _ := element.(map[string]any)
	for _, candidate := range []any{key, element, fields["name"], fields["username"], fields["user"]} {
		if text, isText := candidate.(string); isText {
			return "[" + text + "]"
		}
	}
	return ""
}

// subchartOf returns the path of the subchart whose values a template was given, under its alias.
func subchartOf(data any) string {
	top, isPlain := data.(map[string]any)
	if !isPlain {
		top, _ = data.(common.Values)
	}
	template, _ := top["Template"].(common.Values)
	base, _ := template["BasePath"].(string)
	return belowTop(path.Dir(base))
}

func belowTop(chartPath string) string {
	_, below, _ := strings.Cut(chartPath, "/")
	return below
}

// templateNames returns each template's name as a Site has it.
func templateNames(root *chartv2.Chart) map[string]bool {
	names := map[string]bool{}
	walk(root, func(chart *chartv2.Chart) {
		for _, file := range chart.Templates {
			names[path.Join(belowTop(chart.ChartFullPath()), file.Name)] = true
		}
	})
	return names
}
