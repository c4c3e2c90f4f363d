package helm

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
)

// A template function is not told where it was called. So each template gains calls of these markers,
// which print nothing and add no line.
const (
	enterMarker  = "carvelEnter"
	leaveMarker  = "carvelLeave"
	actionMarker = "carvelAt"
)

// jobName labels an action in the name of a Job.
const jobName = "Job.name"

var (
	yamlKey  = regexp.MustCompile(`(?m)^[ \t-]*["']?([\w./-]+)["']?[ \t]*[:=]`)
	yamlKind = regexp.MustCompile(`(?m)^kind: *["']?(\w+)`)
	// A template's text may begin in the middle of a line, after an action that prints nothing.
	yamlSeparator = regexp.MustCompile(`(?m)^---\s`)
)

func markAll(root *chartv2.Chart) map[*common.File]*common.File {
	marked := map[*common.File]*common.File{}
	walk(root, func(chart *chartv2.Chart) {
		for _, file := range chart.Templates {
			marked[file] = &common.File{Name: file.Name, Data: []byte(mark(file.Name, string(file.Data)))}
		}
	})
	return marked
}

// parseTrees returns none for a template that does not parse, which the engine reports.
func parseTrees(name, text string) map[string]*parse.Tree {
	file, trees := parse.New(name), map[string]*parse.Tree{}
	file.Mode = parse.SkipFuncCheck
	if _, err := file.Parse(text, "", "", trees); err != nil {
		return nil
	}
	return trees
}

func mark(name, text string) string {
	var insertions []insertion
	for treeName, tree := range parseTrees(name, text) {
		m := &marker{text: text}
		if treeName != name {
			m.define = treeName
		}
		m.list(tree.Root, scope{})
		insertions = slices.Concat(insertions, m.insertions, textMarkers(text, tree.Root))
	}
	if len(insertions) == 0 {
		return text
	}
	marked := insert(text, insertions)
	if strings.HasPrefix(path.Base(name), "_") {
		return marked
	}
	// The space keeps a last "{" from joining the marker, and would be trimmed with any others.
	leave := "{{" + leaveMarker + "}}"
	if strings.HasSuffix(text, "{") {
		leave = " {{- " + leaveMarker + "}}"
	}
	return fmt.Sprintf("{{%s %q $}}%s%s", enterMarker, name, marked, leave)
}

type insertion struct {
	offset int
	text   string
}

func insert(text string, insertions []insertion) string {
	slices.SortFunc(insertions, func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) })
	var out strings.Builder
	done := 0
	for _, next := range insertions {
		out.WriteString(text[done:next.offset] + next.text)
		done = next.offset
	}
	return out.String() + text[done:]
}

// marker walks one template in the order of its text.
type marker struct {
	text string
	// define is empty for the body of a file.
	define     string
	insertions []insertion
	// key and kind are the last that the YAML around the actions had.
	key, kind string
	// document counts the YAML documents so far, and uses holds each label once for each that has it.
	document int
	uses     []labelUse
}

type labelUse struct {
	document int
	label    string
}

// scope holds the expressions that give the key and the element of each enclosing range.
type scope struct {
	ranges []string
	// dotIsElement is true in a range that declares no variable.
	dotIsElement bool
}

func (m *marker) list(list *parse.ListNode, in scope) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.TextNode:
			m.key, m.kind = cmp.Or(lastMatch(yamlKey, node.Text), m.key), cmp.Or(lastMatch(yamlKind, node.Text), m.kind)
			if yamlSeparator.Match(node.Text) {
				m.document++
			}
		case *parse.ActionNode:
			m.action(node.Pos, node.Pipe, generates(node.Pipe), in)
		case *parse.TemplateNode:
			m.action(node.Pos, nil, true, in)
		case *parse.IfNode:
			m.branch(&node.BranchNode, in, in)
		case *parse.WithNode:
			m.branch(&node.BranchNode, in, scope{ranges: in.ranges})
		case *parse.RangeNode:
			m.branch(&node.BranchNode, in, in.enter(node.Pipe))
		}
	}
}

func (m *marker) branch(node *parse.BranchNode, outer, inner scope) {
	m.action(node.Pos, node.Pipe, generates(node.Pipe), outer)
	document, uses := m.document, len(m.uses)
	m.list(node.List, inner)
	if node.ElseList != nil {
		// Two forms of one object share their values.
		m.document, m.uses = document, m.uses[:uses]
	}
	m.list(node.ElseList, outer)
}

func (s scope) enter(pipe *parse.PipeNode) scope {
	switch len(pipe.Decl) {
	case 1:
		return scope{ranges: slices.Concat(s.ranges, []string{"0", pipe.Decl[0].String()})}
	case 2:
		return scope{ranges: slices.Concat(s.ranges, []string{pipe.Decl[0].String(), pipe.Decl[1].String()})}
	}
	return scope{ranges: s.ranges, dotIsElement: true}
}

// action labels an action by the variable that it sets, or else by the YAML key that it stands under.
func (m *marker) action(at parse.Pos, pipe *parse.PipeNode, generates bool, in scope) {
	if !generates {
		return
	}
	label := m.key
	if pipe != nil && len(pipe.Decl) > 0 {
		label = pipe.Decl[0].String()
	} else if m.kind == "Job" && m.key == "name" {
		label = jobName
	}
	label = m.numbered(label)
	ranges := in.ranges
	if in.dotIsElement {
		ranges = slices.Concat(ranges, []string{"0", "."})
	}
	offset, open := strings.LastIndex(m.text[:at], "{{"), "{{"
	if m.text[offset+len(open)] == '-' && strings.ContainsRune(" \t\r\n", rune(m.text[offset+len(open)+1])) {
		open = "{{- "
	}
	m.insertions = append(m.insertions, insertion{offset, fmt.Sprintf("%s%s %q %q %s}}", open, actionMarker, m.define, label, strings.Join(ranges, " "))})
}

// numbered tells a label from the same one in earlier documents of the template. It goes by the text, and not by what
// is rendered, so that a document that is turned on does not take the password of the one after it.
func (m *marker) numbered(label string) string {
	if use := (labelUse{m.document, label}); !slices.Contains(m.uses, use) {
		m.uses = append(m.uses, use)
	}
	documents := 0
	for _, use := range m.uses {
		if use.label == label {
			documents++
		}
	}
	if documents == 1 {
		return label
	}
	return fmt.Sprintf("%s#%d", label, documents)
}

// generates reports whether a node can make up a value or look one up, by itself or through another template.
func generates(node parse.Node) bool {
	switch node := node.(type) {
	case *parse.PipeNode:
		return slices.ContainsFunc(node.Cmds, func(command *parse.CommandNode) bool { return slices.ContainsFunc(command.Args, generates) })
	case *parse.ChainNode:
		return generates(node.Node)
	case *parse.IdentifierNode:
		_, random := standIns[node.Ident]
		return random || node.Ident == "include" || node.Ident == "tpl" || node.Ident == "lookup"
	}
	return false
}

// lastMatch reads only the end of the text, which can be megabytes long.
func lastMatch(pattern *regexp.Regexp, text []byte) string {
	const reach = 2 << 10
	matches := pattern.FindAllSubmatch(text[max(0, len(text)-reach):], -1)
	if len(matches) == 0 {
		return ""
	}
	return string(matches[len(matches)-1][1])
}
