package instrument

import (
	"fmt"
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/lower"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// checkTexels moves each textureLoad and textureStore into a function that first compares its
// arguments with the texture's size. Sampling has no bounds, since a sampler says what lies outside.
func (p *pass) checkTexels(n *syntax.Node) bool {
	builtin := p.BuiltinOf(n)
	if !p.options.Bounds || builtin == nil || builtin.Name != "textureLoad" && builtin.Name != "textureStore" || p.isWaived(n, "bounds") {
		return false
	}
	var arguments, names, parameters, checks []any
	for argument := range n.Second().Onwards() {
		name := p.Local(fmt.Sprint("argument", len(names)))
		arguments, names = append(arguments, argument), append(names, name)
		parameters = append(parameters, []any{name, ": ", p.Concrete(argument)})
	}
	compare := func(what string, index, length any) {
		number := p.addSite(n, site{kind: indexSite, text: "the " + what + " of " + p.Excerpt(n.Second())})
		checks = append(checks, "    ", p.call("index", []any{"u32(", index, ")"}, length, number), ";\n")
	}
	ask := func(function string, more ...any) []any { return []any{function, "(", names[0], more, ")"} }

	texture, size := p.TypeOf(n.Second()).Texture(), ask("textureDimensions")
	switch last := names[len(names)-1]; {
	case texture.Multisampled:
		compare("samples", last, ask("textureNumSamples"))
	case texture.Format == "" && !texture.External:
		compare("levels", last, ask("textureNumLevels"))
		size = ask("textureDimensions", ", i32(", last, ")")
	}
	if strings.HasSuffix(texture.Dimension, "-array") {
		compare("layers", names[2], ask("textureNumLayers"))
	}
	if width := p.TypeOf(n.Second().Next).Width(); width == 1 {
		compare("width", names[1], size)
	} else {
		for axis, what := range []string{"width", "height", "depth"}[:width] {
			compare(what, []any{names[1], "[", axis, "]"}, []any{size, "[", axis, "]"})
		}
	}

	name := p.Helper("checked_texel", fmt.Sprint(n.ID), func(name string) {
		result, lead := p.result(n)
		p.Print("fn ", name, "(", lower.Separated(parameters...), ")", result, " {\n", checks,
			"    ", lead, builtin.Name, "(", lower.Separated(names...), ");\n}\n")
	})
	p.Print(name, "(", lower.Separated(arguments...), ")")
	return true
}

// result returns the result clause of a function that stands for a node, and the word that returns it.
func (p *pass) result(n *syntax.Node) (clause []any, lead string) {
	if p.TypeOf(n) == nil {
		return nil, ""
	}
	return []any{" -> ", p.TypeOf(n)}, "return "
}
