package helm

import (
	"errors"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"text/template/parse"
)

// Helm limits how deep include goes, but not tpl, and Go ends a process whose stack overflows. The engine lets nobody
// replace tpl, so each text passes through this marker on its way there.
const textMarker = "carvelText"

// maxFrames is some hundred levels of tpl.
const maxFrames = 4000

// markedText matches the marker where an error quotes an action, which it may cut short.
var markedText = regexp.MustCompile(`\(?` + textMarker + ` ([^\s()>]*)\)?`)

// guardText is the marker's function.
func guardText(text string) (string, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return "", errors.New("tpl goes on without end: look for a value that holds a tpl of itself")
	}
	if !strings.Contains(text, "tpl") {
		return text, nil
	}
	var insertions []insertion
	for _, tree := range parseTrees("", text) {
		insertions = append(insertions, textMarkers(text, tree.Root)...)
	}
	return insert(text, insertions), nil
}

// textMarkers puts the marker around the first argument of each tpl under a node.
func textMarkers(text string, node parse.Node) (insertions []insertion) {
	var children []parse.Node
	switch node := node.(type) {
	case *parse.ListNode:
		if node != nil {
			children = node.Nodes
		}
	case *parse.ActionNode:
		children = []parse.Node{node.Pipe}
	case *parse.TemplateNode:
		children = []parse.Node{node.Pipe}
	case *parse.IfNode:
		children = []parse.Node{node.Pipe, node.List, node.ElseList}
	case *parse.WithNode:
		children = []parse.Node{node.Pipe, node.List, node.ElseList}
	case *parse.RangeNode:
		children = []parse.Node{node.Pipe, node.List, node.ElseList}
	case *parse.ChainNode:
		children = []parse.Node{node.Node}
	case *parse.PipeNode:
		for i := 0; node != nil && i < len(node.Cmds); i++ {
			children = append(children, node.Cmds[i])
		}
	case *parse.CommandNode:
		children = node.Args
		if function, isFunction := node.Args[0].(*parse.IdentifierNode); isFunction && function.Ident == "tpl" && len(node.Args) > 1 {
			start := int(function.Pos) + len(function.Ident)
			insertions = []insertion{{start, " (" + textMarker}, {operandEnd(text, start), ")"}}
		}
	}
	for _, child := range children {
		insertions = append(insertions, textMarkers(text, child)...)
	}
	return insertions
}

// operandEnd returns where the next operand of a well-formed action ends, which the parser does not tell.
func operandEnd(text string, at int) int {
	const space = " \t\r\n"
	at = len(text) - len(strings.TrimLeft(text[at:], space))
	for depth := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '"' || c == '`' || c == '\'':
			quoted, _ := strconv.QuotedPrefix(text[at:]) // The parser has accepted it.
			at += max(len(quoted), 1) - 1
		case c == '(':
			depth++
		case c == ')' && depth > 0:
			depth--
		case depth == 0 && strings.IndexByte(space+"|)}", c) >= 0:
			return at
		}
	}
	return at
}
