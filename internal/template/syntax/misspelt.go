package syntax

import (
	"fmt"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// A dead branch skips unknown directives. That is harmless unless one of them was meant to start or
// end a branch, since the expansion would then silently take the wrong lines. This file tells the two apart.

// otherSpellings holds what other preprocessors have for the directives that shape branches.
var otherSpellings = map[string]string{
	"elseif": "#elif", "elsif": "#elif", "orif": "#elif",
	"elifdef": "#elif defined(NAME)", "elseifdef": "#elif defined(NAME)", "elsifdef": "#elif defined(NAME)",
	"elifndef": "#elif !defined(NAME)", "elseifndef": "#elif !defined(NAME)", "elsifndef": "#elif !defined(NAME)",
	"otherwise": "#else", "default": "#else", "end": "#endif", "fi": "#endif",
}

// unknownName returns the word after the # of an unknown directive.
func (f *File) unknownName(n *Node) string {
	arg := f.Text[n.Start:n.End]
	return arg[:max(WordEnd(arg, 0), 1)]
}

// meantBranching returns the directive of a branch or a loop that an unknown one probably stands for, or "".
func (f *File) meantBranching(n *Node) string {
	written := f.unknownName(n)
	name := strings.ToLower(strings.ReplaceAll(written, "_", ""))
	if meant := otherSpellings[name]; meant != "" {
		return meant
	}
	if kind := KindOf(name); kind != Unknown {
		name = written // so that Nearest, which ignores case, does not take it for the right spelling
	}
	switch near := KindOf(diag.Nearest(name, directiveNames[If:Unknown])); {
	case near <= Endfor:
		return near.String()
	case near != Unknown:
		return ""
	}
	// What is left of #else and #elif after two slips, or after a lost space as in #elifX, is still like no other directive.
	if !strings.HasPrefix(name, "el") && !diag.IsNear(name, "else") && !diag.IsNear(name, "elif") && !diag.IsNear(name, "elseif") {
		return ""
	}
	if hasCondition := len(written) < int(n.End-n.Start); hasCondition || strings.HasPrefix(name, "elif") {
		return Elif.String()
	}
	return Else.String()
}

// UnknownMessage says that a directive is unknown, and what to write.
func (f *File) UnknownMessage(n *Node) string {
	name := f.unknownName(n)
	message := "unknown directive #" + diag.Clip(name)
	if advice := foreignAdvice(name, strings.TrimSpace(strings.TrimPrefix(f.Argument(n), name))); advice != "" {
		return message + ": " + advice
	}
	if substitution := SubstitutionMessage(f.Text[n.At:]); name == "{" && substitution != "" {
		return substitution
	}
	meant := f.meantBranching(n)
	if otherSpellings[name] != "" {
		return message + ": write " + meant
	}
	if near := diag.Nearest(name, directiveNames[If:Unknown]); meant == "" && near != "" {
		meant = "#" + near
	}
	if meant == "" {
		return message
	}
	return message + " (did you mean " + meant + "?)"
}

// noteUnknown remembers the newest node if it looks like a directive of a branch or a loop.
func (s *scanner) noteUnknown() {
	index := len(s.Nodes) - 1
	if s.meantBranching(&s.Nodes[index]) == "" {
		return
	}
	branch := outsideBranches
	if len(s.open) > 0 {
		branch = s.open[len(s.open)-1].latest
	}
	if s.Misspelt == nil {
		s.Misspelt = map[int]int{}
	}
	if _, has := s.Misspelt[branch]; !has {
		s.Misspelt[branch] = index
	}
}

const outsideBranches = -1

// unbalanced returns the error for directives that do not pair up. An earlier one that is misspelt
// is the likely cause, so it is reported in place of the symptom.
func (s *scanner) unbalanced(at Place, format string, args ...any) *diag.Diagnostic {
	symptom, first := at.Errorf(format, args...), len(s.Nodes)
	for _, index := range s.Misspelt {
		first = min(first, index)
	}
	if first == len(s.Nodes) {
		return symptom
	}
	n := &s.Nodes[first]
	cause := Place{s.File, int(n.At)}.Errorf("%s", s.UnknownMessage(n))
	cause.Notes = []string{fmt.Sprintf("%s: %s", symptom.Position, symptom.Message)}
	return cause
}
