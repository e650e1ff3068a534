package lower

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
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

// safePacking returns the polyfill that the target needs for a packing function, or "".
func (w *writer) safePacking(function string) string {
	switch halves, folded := w.lacks&HalfPacking != 0, w.lacks&FoldedPacking != 0; {
	case function == "pack2x16float" && halves:
		return "pack_rounded_halves"
	case function == "unpack2x16float" && halves:
		return "unpack_2_f16"
	case function == "unpack2x16float" && folded:
		return "unpack_each_half"
	case function == "pack4x8snorm" && folded:
		return "pack_signed_bytes"
	}
	return ""
}

var placeholders = map[string]*types.Type{"FLOAT": types.F32Type, "BITS": types.U32Type, "INT": types.I32Type}

// isNeededAsIs says that generated code or the runtime may need a name's other meaning.
func (m *Module) isNeededAsIs(n *syntax.Name) bool {
	if m.Predeclared(n) == nil {
		return true
	}
	f := m.Predeclared(n).Function
	return f == nil || f.Fold == nil || strings.Contains(polyfillSource, n.Text+"(") || strings.HasSuffix(n.Text, "Bits")
}

// polyfill names a function of polyfills.wgsl, for vectors of a width if it is generic.
func (w *writer) polyfill(function string, width int) string {
	return w.helper(function, strconv.Itoa(width), func(name string) {
		text := polyfills()[function]
		for placeholder, scalar := range placeholders {
			text = strings.ReplaceAll(text, placeholder, types.VectorOf(scalar, width).String())
		}
		w.print("fn ", name)
		// Each call of another polyfill brings that in, under its own new name.
		for piece := range strings.SplitAfterSeq(text, "(") {
			start := strings.LastIndexAny(strings.TrimSuffix(piece, "("), " ,") + 1
			callee := strings.TrimSuffix(piece[start:], "(")
			if safe := w.safePacking(callee); safe != "" && safe != function {
				callee = safe
			}
			if polyfills()[callee] != "" {
				piece = piece[:start] + w.polyfill(callee, 1) + "("
			}
			w.write(piece)
		}
	})
}

// callPolyfills replaces the built-in functions that the driver lacks.
func callPolyfills(w *writer, target Target) rule {
	return func(n *syntax.Node) bool {
		if n.Kind != syntax.CallExpr || w.BuiltinOf(n) == nil || functionFeature(w.BuiltinOf(n))&target.Lacks == 0 {
			return false
		}
		function, width := w.BuiltinOf(n).Name, 1
		switch functionFeature(w.BuiltinOf(n)) {
		case QuantizeToF16:
			function, width = "round_to_f16", max(w.TypeOf(n).Width(), 1)
		case FoldedPacking, HalfPacking, FoldedPacking | HalfPacking:
			function = w.safePacking(function)
		case TextureBarrier:
			return w.replaceTextureBarrier()
		}
		if w.IsConstant(n) {
			w.write(w.literal(w.ValueOf(n)))
		} else {
			w.print(w.polyfill(function, width), "(", listOf(n.Second()), ")")
		}
		return true
	}
}

// replaceTextureBarrier writes another barrier, unless there is a texture whose stores it must order.
func (w *writer) replaceTextureBarrier() bool {
	isOrdered := func(s *check.Symbol) bool {
		return s.Binding != nil && s.Type.Kind == types.Texture && s.Type.Access == types.ReadWrite
	}
	if slices.ContainsFunc(w.kept, isOrdered) {
		return false
	}
	w.write("workgroupBarrier()")
	return true
}
