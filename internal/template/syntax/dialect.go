package syntax

import (
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
)

// This file says what to write in place of the directives of naga_oil, which Bevy used, and of GLSL.

// foreignAdvice returns what to do about an unknown directive that another dialect has, or "".
func foreignAdvice(name, argument string) string {
	switch name {
	case "import":
		return `write #include "` + diag.Clip(includePath(argument)) + `", which brings in all of a file, or move to a .wesl file and its import statement`
	case "define_import_path":
		return "delete it, since #include finds a file by its path"
	case "version":
		return "delete it, since WGSL has no versions"
	case "extension":
		return "write enable NAME; as WGSL does"
	}
	return ""
}

// includePath guesses the file that the argument of an #import stands for.
func includePath(argument string) string {
	if quoted, ok := strings.CutPrefix(argument, `"`); ok {
		path, _, _ := strings.Cut(quoted, `"`)
		return path
	}
	module := strings.TrimRight(argument[:strings.IndexAny(argument+" ", " \t{;")], ":")
	if module == "" {
		return "FILE"
	}
	return strings.ReplaceAll(module, "::", "/") + ".wgsl"
}

// SubstitutionMessage explains the #{NAME} or #NAME that starts text. It is "" if there is neither.
func SubstitutionMessage(text string) string {
	rest, ok := strings.CutPrefix(text, "#")
	inner, braced := strings.CutPrefix(rest, "{")
	name := inner[:IdentifierEnd(inner, 0)]
	switch {
	case !ok || name == "":
		return ""
	case braced:
		return diag.Clip("#{"+name+"}") + " is not how a macro is used here: write " + diag.Clip(name) + " alone"
	case KindOf(name) != Unknown:
		return "#" + name + " must start its line"
	}
	return diag.Clip("#"+name) + " is not how a macro is used here: write " + diag.Clip(name) + " alone"
}

// ElseIfMessage explains an #else that goes on with if, ifdef or ifndef. It is "" for any other node.
func (f *File) ElseIfMessage(n *Node) string {
	if n.Kind != Else {
		return ""
	}
	argument := f.Argument(n)
	word := argument[:WordEnd(argument, 0)]
	condition := diag.Clip(strings.Join(strings.Fields(argument[len(word):]), " "))
	switch KindOf(word) {
	case If:
	case Ifdef:
		condition = "defined(" + condition + ")"
	case Ifndef:
		condition = "!defined(" + condition + ")"
	default:
		return ""
	}
	return "unknown directive #else " + word + ": write #elif " + condition
}
