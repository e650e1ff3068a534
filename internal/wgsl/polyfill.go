package wgsl

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
)

//go:embed polyfills.wgsl
var polyfillSource string

// polyfills holds each function's text after its name.
var polyfills = sync.OnceValue(func() map[string]string {
	functions := map[string]string{}
	for paragraph := range strings.SplitSeq(strings.ReplaceAll(polyfillSource, "\r", ""), "\n\n") {
		if _, function, found := strings.Cut(paragraph, "fn "); found {
			open := strings.IndexByte(function, '(')
			functions[function[:open]] = strings.TrimSpace(function[open:]) + "\n"
		}
	}
	return functions
})

var placeholders = map[string]*Type{"FLOAT": f32Type, "BITS": u32Type, "INT": i32Type}

// isNeededAsIs says that generated code or the runtime may need a name's other meaning.
func isNeededAsIs(n *name) bool {
	if n.predeclared == nil {
		return true
	}
	f := n.predeclared.function
	return f == nil || f.fold == nil || strings.Contains(polyfillSource, n.text+"(") || strings.HasSuffix(n.text, "Bits")
}

// polyfill names a function of polyfills.wgsl, for vectors of a width if it is generic.
func (w *writer) polyfill(function string, width int) string {
	return w.helper(function, strconv.Itoa(width), func(name string) {
		text := polyfills()[function]
		for placeholder, scalar := range placeholders {
			text = strings.ReplaceAll(text, placeholder, vectorOf(scalar, width).String())
		}
		w.print("fn ", name)
		// Each call of another polyfill brings that in, under its own new name.
		for piece := range strings.SplitAfterSeq(text, "(") {
			start := strings.LastIndexAny(strings.TrimSuffix(piece, "("), " ,") + 1
			if callee := strings.TrimSuffix(piece[start:], "("); polyfills()[callee] != "" {
				piece = piece[:start] + w.polyfill(callee, 1) + "("
			}
			w.write(piece)
		}
	})
}

// callPolyfills replaces the built-in functions that the driver lacks.
func callPolyfills(w *writer, target Target) rule {
	return func(n *node) bool {
		if n.kind != nCall || n.builtin() == nil || n.builtin().feature&target.Lacks == 0 {
			return false
		}
		function, width := n.builtin().name, 1
		if n.builtin().feature == QuantizeToF16 {
			function, width = "round_to_f16", max(n.typ.width(), 1)
		}
		if n.isConstant() {
			w.write(w.literal(n.val))
		} else {
			w.print(w.polyfill(function, width), "(", listOf(n.second()), ")")
		}
		return true
	}
}
